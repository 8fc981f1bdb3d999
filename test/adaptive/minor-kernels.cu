// Short kernels that take little time beside a long one get neither a variant
// nor a record, until their time adds up. A fake driver stands in for the GPU.
//
// REQUIRES: cuda
// RUN: %cuda -O2 -mllvm -proteus-auto -c %s -o program.o
// RUN: %S/../runtime/Inputs/link-with-fake-cuda %prefix program.o
// RUN: export LD_LIBRARY_PATH=.:$LD_LIBRARY_PATH PROTEUS_TUNE=0 PROTEUS_ASYNC_COMPILATION=0
//
// RUN: %run ./program 400 | FileCheck %s --check-prefix=MINOR
// MINOR-DAG: interior{{.*}} calls=400 specialized={{3[0-9][0-9]}}
// MINOR-DAG: boundary{{.*}} calls=400 specialized=0
// RUN: grep -q interior .proteus/tuned/auto-*.json
// RUN: not grep -q boundary .proteus/tuned/*.json
//
// RUN: %run ./program 4000 | FileCheck %s --check-prefix=ADDS-UP
// ADDS-UP: boundary{{.*}} calls=4000 specialized={{[23][0-9][0-9][0-9]}}

#include <cstdlib>

extern "C" float LaunchMs;

__global__ void interior(int Count, float *Cells) { Cells[Count] += 1; }
__global__ void boundary(int Count, float *Cells) { Cells[0] = Cells[Count]; }

int main(int, char **Words) {
  int Count = 64;
  auto *Cells = reinterpret_cast<float *>(1 << 24);
  void *Args[] = {&Count, &Cells};
  for (long Left = strtol(Words[1], nullptr, 10); Left != 0; --Left) {
    LaunchMs = 1;
    cudaLaunchKernel(interior, 1, 64, Args);
    LaunchMs = 0.005F;
    cudaLaunchKernel(boundary, 1, 64, Args);
  }
}
