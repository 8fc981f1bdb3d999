// Kernels are launched and configured from other files than their own. Files
// keep their own static kernels and variables, though the names are the same.
//
// REQUIRES: gpu
// RUN: split-file %s parts && cd parts
// RUN: %cuda -O2 -I%S/Inputs first.cu second.cu main.cu %cuda_link -o program
// RUN: %run ./program | FileCheck %s
//
// CHECK: folded in own files: 1 1
// CHECK: report: staged({{.*}} calls=3 specialized=3
// CHECK: report: void twice<int>({{.*}} specialized={{[12]}}
// CHECK-NOT: fallback:

//--- Twice.h
#include "Gpu.h"

template <typename T> __global__ JIT(1) void twice(T N, T *Out) {
  *Out += 2 * N;
}

//--- first.cu
#include "Twice.h"

static __device__ int Private = 10;

static __global__ JIT(1) void own(int N, int *Out) {
  Out[0] = N + Private++;
  Out[1] = FOLDED(N);
}

__global__ JIT(1) void staged(int Words, int *Out) {
  extern __shared__ int Stage[];
  Stage[Words - 1 - threadIdx.x] = Words;
  __syncthreads();
  *Out = Stage[Words - 1];
}

void launchFirst(int *Out) {
  own<<<1, 1>>>(1, Out);
  twice<<<1, 1>>>(100, Out);
}

//--- second.cu
#include "Twice.h"

static __device__ int Private = 20;

static __global__ JIT(1) void own(int N, int *Out) {
  Out[0] = N - Private++;
  Out[1] = FOLDED(N);
}

void launchSecond(int *Out) {
  own<<<1, 1>>>(1, Out);
  twice<<<1, 1>>>(100, Out);
}

//--- main.cu
#include "Gpu.h"

// This file has no annotation at all.
__global__ void staged(int Words, int *Out);
void launchFirst(int *Out);
void launchSecond(int *Out);

int main() {
  int *First = zeros(2), *Second = zeros(2), *Out = zeros();
  launchFirst(First);
  launchSecond(Second);
  SAME(load(First), 211);
  SAME(load(Second), 181);
  printf("folded in own files: %d %d\n", load(First + 1), load(Second + 1));

  staged<<<1, 1, 1024>>>(256, Out);
  SAME(load(Out), 256);
  const int Bytes = 60 * 1024;
  OK(cudaFuncSetAttribute(staged, cudaFuncAttributeMaxDynamicSharedMemorySize,
                          Bytes));
  for (int Words : {256, Bytes / 4}) {
    staged<<<1, 1, Bytes>>>(Words, Out);
    SAME(load(Out), Words);
  }
  return Failed;
}
