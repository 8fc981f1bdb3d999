// printf, malloc and assert work in a variant, on the program's own heap.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: %run ./program | FileCheck %s
//
// Not under compute-sanitizer, to which a failed assertion is a finding.
// RUN: %gpu env PROTEUS_STRICT=1 PROTEUS_REPORT=report.json ./program fail 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ASSERT
// RUN: %gpu FileCheck %s --check-prefix=REPORT < report.json
// REPORT: "specialized_calls":{{ *}}2

#include "Inputs/Gpu.h"

#include <cassert>
#include <new>

// CHECK: variant says 7, 2.50, -9000000000, text
// CHECK: variant says 8, 2.50, -9000000000, text
__global__ JIT(1, 2) void say(int N, float F, long L) {
  printf("variant says %d, %.2f, %ld, %s\n", N, F, L, N ? "text" : "nothing");
}

// CHECK: report: allocate({{.*}} calls=1 specialized=1
__global__ JIT(1) void allocate(int Count, int **Slots) {
  Slots[0] = static_cast<int *>(malloc(Count * sizeof(int)));
  memset(Slots[0], 0, Count * sizeof(int));
  Slots[0][Count - 1] = Count;
}

__global__ void exchange(int Count, int **Slots) {
  Slots[1] = new int(Slots[0][0] + Slots[0][Count - 1] + 1);
  free(Slots[0]);
}

// CHECK: report: release({{.*}} calls=1 specialized=1
// CHECK: report: say({{.*}} calls=2 specialized=2
__global__ JIT(1) void release(int Slot, int **Slots, int *Out) {
  *Out = *Slots[Slot];
  delete Slots[Slot];
}

__global__ JIT(1) void positive(int N) {
  // ASSERT: device-library.cu:[[@LINE+1]]: {{.*}}positive(int){{.*}} `N > 0` failed
  assert(N > 0);
}

static int failAnAssertion() {
  positive<<<1, 1>>>(1);
  OK(cudaDeviceSynchronize());
  positive<<<1, 1>>>(-1);
  SAME(cudaDeviceSynchronize(), cudaErrorAssert);
  // The error stays, for a known value and for one that is new.
  for (int N : {1, 2}) {
    void *Args[] = {&N};
    SAME(cudaLaunchKernel(positive, 1, 1, Args), cudaErrorAssert);
  }
  return Failed;
}

int main(int Count, char **) {
  if (Count > 1)
    return failAnAssertion();
  int **Slots = zeros<int *>(2), *Out = zeros();
  allocate<<<1, 1>>>(100, Slots);
  exchange<<<1, 1>>>(100, Slots);
  release<<<1, 1>>>(1, Slots, Out);
  SAME(load(Out), 101);
  for (int N : {7, 8}) {
    say<<<1, 1>>>(N, 2.5f, -9000000000);
    OK(cudaDeviceSynchronize());
  }
  return Failed;
}
