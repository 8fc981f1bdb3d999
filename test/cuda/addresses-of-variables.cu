// A kernel chooses among the addresses of variables, and uses the functions
// that Clang's headers define beside libdevice's.
//
// REQUIRES: gpu, sm_90
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: for kernel in bySwitch byTable byChoice undefinedConstant copyAsync halfSine; do \
// RUN:   %compiler --variant program --function $kernel --block 1 --emit summary || exit 1; done
// RUN: %run ./program | FileCheck %s --implicit-check-not=fallback:
// CHECK-COUNT-6: report:

#include "Inputs/Gpu.h"

#include <algorithm>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>

__constant__ int First[2] = {1, 2}, Second[2] = {3, 4}, Third[2] = {5, 6};
__device__ int Fourth[2] = {7, 8};

__global__ JIT() void bySwitch(int Which, int *Out) {
  const int *Row = Fourth;
  switch (Which) {
  case 0:
    Row = First;
    break;
  case 1:
    Row = Second;
    break;
  case 2:
    Row = Third;
    break;
  default:
    break;
  }
  *Out = Row[1];
}

__global__ JIT() void byTable(int Which, int *Out) {
  const int *Rows[] = {First, Second, Third, Fourth};
  *Out = Rows[Which][1];
}

__global__ JIT() void byChoice(int Which, int *Out) {
  *Out = (Which ? Second : First)[*Out % 2];
}

struct Limits {
  static const int Most = 7;
};
__global__ JIT() void undefinedConstant(int *Out) {
  *Out = std::min(*Out, Limits::Most);
}

__global__ JIT() void copyAsync(const int *In, int *Out) {
  __shared__ int Staged;
  __pipeline_memcpy_async(&Staged, In, sizeof(int));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  *Out = Staged;
}

// The inline PTX of hsin has registers with these names.
__device__ float r, t, p; // NOLINT(readability-identifier-naming)
__global__ JIT() void halfSine(float *Angle) { *Angle = hsin(*Angle); }

int main() {
  int *Out = zeros(), Changed[] = {30, 40};
  OK(cudaMemcpyToSymbol(Second, Changed, sizeof Changed));
  int Which = 0;
  for (int Wanted : {2, 40, 6, 8}) {
    bySwitch<<<1, 1>>>(Which, Out);
    SAME(load(Out), Wanted);
    byTable<<<1, 1>>>(Which++, Out);
    SAME(load(Out), Wanted);
  }
  byChoice<<<1, 1>>>(1, Out);
  SAME(load(Out), 30);
  undefinedConstant<<<1, 1>>>(Out);
  SAME(load(Out), 7);
  copyAsync<<<1, 1>>>(holding({9}), Out);
  SAME(load(Out), 9);
  float *Angle = zeros<float>();
  halfSine<<<1, 1>>>(Angle);
  SAME(load(Angle), 0);
  return Failed;
}
