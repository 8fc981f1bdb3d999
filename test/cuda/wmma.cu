// Tensor-core products with a fixed depth and strides.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: %run ./program | FileCheck %s

#include "Inputs/Gpu.h"

#include <mma.h>

using namespace nvcuda::wmma;

__global__ JIT(1) void number(int Depth, half *A, half *B) {
  for (int K = 0; K < Depth; ++K) {
    A[threadIdx.x * Depth + K] = __int2half_rn(threadIdx.x);
    B[K * 16 + threadIdx.x] = __int2half_rn(K % 2 + threadIdx.x);
  }
}

// The fragment is stored by an intrinsic and read back by an ordinary load.
// CHECK: report: multiply({{.*}} calls=2 specialized=2 variants=2
// CHECK: report: number({{.*}} calls=2 specialized=2 variants=2
__global__ JIT(1) void multiply(int Depth, const half *A, const half *B,
                                float *C, float *Change) {
  fragment<matrix_a, 16, 16, 16, half, row_major> Left;
  fragment<matrix_b, 16, 16, 16, half, row_major> Right;
  fragment<accumulator, 16, 16, 16, float> Sum;
  float Before = C[threadIdx.x];
  __syncwarp();
  fill_fragment(Sum, 0);
  for (int K = 0; K < Depth; K += 16) {
    load_matrix_sync(Left, A + K, Depth);
    load_matrix_sync(Right, B + K * 16, 16);
    mma_sync(Sum, Left, Right, Sum);
  }
  store_matrix_sync(C, Sum, 16, mem_row_major);
  __syncwarp();
  Change[threadIdx.x] = C[threadIdx.x] - Before;
}

int main() {
  for (int Depth : {16, 64}) {
    half *A = zeros<half>(16 * Depth), *B = zeros<half>(16 * Depth);
    float *C = zeros<float>(256), *Change = zeros<float>(32);
    number<<<1, 16>>>(Depth, A, B);
    multiply<<<1, 32>>>(Depth, A, B, C, Change);
    SAME(load(C + 3 * 16 + 5), 3 * 5.5 * Depth);
    SAME(load(Change + 16 + 2), 2.5 * Depth);
  }
  return Failed;
}
