// A specialized host function launches kernels, annotated or not.
//
// REQUIRES: gpu
// RUN: %cuda %opt %s %cuda_link -o program
// RUN: %compiler --print-ir program | FileCheck %s --check-prefix=IR
// RUN: %run ./program | FileCheck %s

// IR-DAG: define {{.*}}@_Z3addiPi(
// IR-DAG: define {{.*}}@_Z5stepsiiPi

#include "Expect.h"

// CHECK-DAG: report: add({{.*}} calls=5 specialized=5 variants=2
__global__ __attribute__((annotate("jit", 1))) void add(int Amount,
                                                        int *Total) {
  *Total += Amount;
}

__global__ void negate(int *Total) { *Total = -*Total; }

// CHECK-DAG: report: steps({{.*}} calls=2 specialized=2 variants=2
[[clang::annotate("jit", 1)]] void steps(int Count, int Amount, int *Total) {
  for (int I = 0; I < Count; ++I)
    add<<<1, 1>>>(Amount, Total);
  negate<<<1, 1>>>(Total);
}

int main() {
  int *Total;
  EXPECT(cudaMallocManaged(&Total, sizeof *Total) == cudaSuccess);
  *Total = 0;
  steps(3, 10, Total);
  steps(2, 1, Total);
  EXPECT(cudaGetLastError() == cudaSuccess);
  EXPECT(cudaDeviceSynchronize() == cudaSuccess && *Total == 28);
}
