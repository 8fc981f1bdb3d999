// Short kernels that take little time beside a long one get a variant and a
// record only after many launches, and are tuned only once their time adds up.
// A fake driver stands in for the GPU.
//
// REQUIRES: cuda
// RUN: %cuda -O2 -mllvm -proteus-auto -c %s -o program.o
// RUN: %S/../runtime/Inputs/link-with-fake-cuda %prefix program.o
// RUN: export LD_LIBRARY_PATH=.:$LD_LIBRARY_PATH PROTEUS_ASYNC_COMPILATION=0
//
// RUN: %run ./program 190 | FileCheck %s --check-prefix=MINOR
// MINOR-DAG: interior{{.*}} calls=190 specialized={{1[0-9][0-9]}}
// MINOR-DAG: boundary{{.*}} calls=190 specialized=0
// RUN: grep -q interior .proteus/tuned/auto-*.json
// RUN: not grep -q boundary .proteus/tuned/*.json
//
// RUN: %run ./program 450 | FileCheck %s --check-prefix=OFTEN
// OFTEN: boundary{{.*}} calls=450 specialized={{2[45][0-9]}}
// RUN: not grep -q boundary .proteus/tuned/tuning-*.json
//
// RUN: %run ./program 4000
// RUN: grep -q boundary .proteus/tuned/tuning-*.json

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
    LaunchMs = 0.01F;
    cudaLaunchKernel(boundary, 1, 64, Args);
  }
}
