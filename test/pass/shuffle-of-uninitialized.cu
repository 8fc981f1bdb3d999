// A thread may pass an uninitialized value to a shuffle that reads another's.
// Clang alone concludes that every thread does the atomic.
//
// REQUIRES: cuda
// RUN: %cuda -O3 -S --cuda-device-only %s -o - | FileCheck %s
// RUN: %cuda -O3 -c %s -o kernel.o
// RUN: %compiler --variant kernel.o --block 64 --emit ptx | FileCheck %s
// CHECK:      .entry
// CHECK:      @%p{{[0-9]+}} bra
// CHECK:      atom.global.add
// CHECK:      shfl.sync

#include <cuda_runtime.h>

__device__ unsigned broadcast(unsigned Value) {
  return __shfl_sync(~0U, Value, 0);
}

__global__ __attribute__((annotate("jit"))) void allocate(unsigned *Next,
                                                          unsigned *Out) {
  unsigned Slot;
  if (threadIdx.x % 32 == 0)
    Slot = atomicAdd(Next, 1);
  // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage)
  Out[threadIdx.x] = broadcast(Slot);
}
