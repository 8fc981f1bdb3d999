// Background compiles of kernels, with a capture and a device reset while they
// are pending.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: PROTEUS_ASYNC_COMPILATION=1 %run ./program | FileCheck %s
// CHECK: report: add({{.*}} variants=2 compiled=2
// CHECK: fallback: add({{.*}} compile pending

#include "../cuda/Inputs/Graph.h"

#include <unistd.h>

__device__ int Step = 3;

__global__ JIT(1) void add(int N, int *Sum, int *Folded) {
  *Sum += N * Step;
  *Folded = FOLDED(N);
}

static void untilSpecialized(int N) {
  int *Sum = zeros(), *Folded = zeros(), Launches = 0;
  for (; !load(Folded); ++Launches)
    add<<<1, 1>>>(N, Sum, Folded);
  SAME(load(Sum), 3 * N * Launches);
}

int main() {
  alarm(120);
  int *Sum = zeros(), *Folded = zeros();
  add<<<1, 1>>>(1, Sum, Folded);
  SAME(load(Folded), 0);
  replay(instantiate(
      capture([&](cudaStream_t S) { add<<<1, 1, 0, S>>>(2, Sum, Folded); })));
  SAME(load(Sum), 9);
  OK(cudaDeviceReset());
  untilSpecialized(1);
  untilSpecialized(2);
  return Failed;
}
