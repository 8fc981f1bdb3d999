// While a compile is pending, short launches reuse their plan and few are
// timed. The variant still serves the first launch after the compile. A fake
// driver stands in for the GPU.
//
// REQUIRES: cuda
// RUN: %cuda -O2 -mllvm -proteus-auto -c %s -o program.o
// RUN: %S/../runtime/Inputs/link-with-fake-cuda %prefix program.o
// RUN: PROTEUS_TUNE=0 LD_LIBRARY_PATH=.:$LD_LIBRARY_PATH %run ./program | FileCheck %s
// CHECK: fallback: step({{.*}} compile pending

#include "Expect.h"

#include <unistd.h>

extern "C" float LaunchMs;
extern "C" int Loads, Records;

__global__ void step(int Count, float *Cells) {
  Cells[threadIdx.x % Count] += 1;
}

static void launch(int Times) {
  int Count = 7;
  auto *Cells = reinterpret_cast<float *>(1 << 24);
  void *Args[] = {&Count, &Cells};
  while (Times-- != 0)
    cudaLaunchKernel(step, 1, 64, Args);
}

int main() {
  LaunchMs = 0.008F;
  launch(205);
  // A plan is kept for more launches than these.
  for (int Left = 40; Left != 0 && Loads == 0; --Left) {
    usleep(500000);
    launch(1);
  }
  EXPECT(Loads == 1);

  Records = 0;
  launch(700);
  EXPECT(Records < 70);
}
