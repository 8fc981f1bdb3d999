// A recursion fits the stack that its original fits: the table of the leaf does
// not move into the frame of each level.
//
// REQUIRES: gpu
// RUN: %cuda -O3 %s %cuda_link -o program
// RUN: %compiler --variant program --function run --set Scale=2 --block 32 --emit ptx > variant.ptx
// RUN: ptxas -v -arch=%arch variant.ptx 2>&1 | FileCheck %s --check-prefix=FRAME
// FRAME: Function properties for {{.*}}descend
// FRAME-NEXT: {{ [0-3]?[0-9]}} bytes stack frame
//
// RUN: %run ./program | FileCheck %s
// CHECK: report: run({{.*}} calls=1 specialized=1

#include "Inputs/Gpu.h"

__device__ float leaf(const int *Index, float X) {
  float Table[128];
#pragma nounroll
  for (int I = 0; I < 128; ++I) {
    float Y = X * float(I);
    Table[I] = sinf(Y) + cosf(Y) + tanf(Y) + asinf(Y) + powf(Y + 1, X) +
               tgammaf(Y + 1) + lgammaf(Y + 1) + j0f(Y);
  }
  return Table[Index[0]] + Table[Index[1]];
}

__device__ float descend(const int *Index, int Depth, float X) {
  if (Depth == 0)
    return leaf(Index, X);
  float Below = descend(Index, Depth - 1, X / 2);
  return Below < 0 ? X : Below + 1;
}

__global__ JIT(1) void run(int Scale, int Depth, const int *Index, float *Out) {
  *Out = float(Scale) * descend(Index, Depth, *Out);
}

int main() {
  OK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  float *Out = zeros<float>();
  run<<<1, 1>>>(2, 50, zeros(2), Out);
  SAME(lroundf(load(Out)), 2 * (8 + 50));
  return Failed;
}
