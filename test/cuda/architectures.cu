// Of several architectures, a variant is built from the one that the driver
// chose for the ordinary kernels.
//
// REQUIRES: gpu, sm_90
// RUN: %cuda -O2 --offload-arch=sm_80 %s %cuda_link -o both
// RUN: %cuda -O2 --no-offload-arch=all --offload-arch=sm_90a %s %cuda_link -o exact
// RUN: %cuda -O2 --no-offload-arch=all --offload-arch=sm_80 \
// RUN:   --cuda-include-ptx=all %s %cuda_link -o older
// RUN: %run ./both | FileCheck %s -DCODE=900
// RUN: %run ./exact | FileCheck %s -DCODE=901
// RUN: %run ./older | FileCheck %s -DCODE=800
//
// CHECK: code: [[CODE]]
// CHECK: report: identify({{.*}} calls=1 specialized=1 variants=1 compiled=1

#include "Inputs/Gpu.h"

__device__ int code() {
#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
  return __CUDA_ARCH__ + 1;
#elif defined(__CUDA_ARCH__)
  return __CUDA_ARCH__;
#else
  return 0;
#endif
}

__global__ JIT(1) void identify(int N, int *Out) {
  Out[threadIdx.x] = N * code();
}
__global__ void identifyTwin(int *Out) { Out[threadIdx.x] = code(); }

int main() {
  int *Out = zeros(128), *Twin = zeros(128);
  identify<<<1, 128>>>(1, Out);
  identifyTwin<<<1, 128>>>(Twin);
  SAME(load(Out), load(Twin));
  printf("code: %d\n", load(Out));
  return Failed;
}
