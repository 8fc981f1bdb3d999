// A kernel's attributes hold for its variants, whenever they are set.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: %run ./program | FileCheck %s

#include "Inputs/Gpu.h"

constexpr auto SharedLimit = cudaFuncAttributeMaxDynamicSharedMemorySize;
constexpr int Large = 60 * 1024;

template <int Case> __global__ JIT(1) void stage(int N, int *Out) {
  extern __shared__ int Dynamic[];
  __shared__ int Static[32];
  unsigned Bytes;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(Bytes));
  Dynamic[Bytes / 4 - 1 - threadIdx.x] = Bytes;
  Static[threadIdx.x] = N;
  __syncthreads();
  Out[threadIdx.x] =
      Dynamic[Bytes / 4 - 32 + threadIdx.x] + Static[31 - threadIdx.x];
}

template <int Case> bool launches(int N, int Bytes) {
  int *Out = zeros(32);
  stage<Case><<<1, 32, Bytes>>>(N, Out);
  if (cudaGetLastError() != cudaSuccess)
    return false;
  SAME(load(Out), Bytes + N);
  return true;
}

// CHECK-DAG: report: void stage<0>({{.*}} calls=2 specialized=2
static void setBeforeTheFirstLaunch() {
  OK(cudaFuncSetAttribute(stage<0>, SharedLimit, Large));
  SAME(launches<0>(1, Large), true);
  SAME(launches<0>(2, Large), true);
}

// CHECK-DAG: report: void stage<1>({{.*}} calls=7 specialized=5
static void raisedAndLoweredLater() {
  SAME(launches<1>(1, 1024), true);
  SAME(launches<1>(2, 1024), true);
  SAME(launches<1>(1, Large), false);
  OK(cudaFuncSetAttribute(stage<1>, SharedLimit, Large));
  SAME(launches<1>(1, Large), true);
  SAME(launches<1>(2, Large), true);
  OK(cudaFuncSetAttribute(stage<1>, SharedLimit, 2048));
  SAME(launches<1>(1, 4096), false);
  SAME(launches<1>(1, 2048), true);
}

// CHECK-DAG: report: void stage<2>({{.*}} calls=3 specialized=3
static void preferencesAndQueries() {
  cudaFuncAttributes Before{}, After{};
  OK(cudaFuncGetAttributes(&Before, stage<2>));
  OK(cudaFuncSetCacheConfig(stage<2>, cudaFuncCachePreferL1));
  SAME(launches<2>(1, 1024), true);
  OK(cudaFuncSetCacheConfig(stage<2>, cudaFuncCachePreferShared));
  SAME(launches<2>(1, 1024), true);
  OK(cudaFuncSetAttribute(stage<2>,
                          cudaFuncAttributePreferredSharedMemoryCarveout, 50));
  SAME(cudaFuncSetAttribute(stage<2>, SharedLimit, 1 << 24),
       cudaErrorInvalidValue);
  SAME(cudaGetLastError(), cudaErrorInvalidValue);
  SAME(launches<2>(2, 1024), true);

  OK(cudaFuncGetAttributes(&After, stage<2>));
  SAME(After.preferredShmemCarveout, 50);
  SAME(After.numRegs, Before.numRegs);
  SAME(After.maxThreadsPerBlock, Before.maxThreadsPerBlock);
}

int main() {
  setBeforeTheFirstLaunch();
  raisedAndLoweredLater();
  preferencesAndQueries();
  return Failed;
}
