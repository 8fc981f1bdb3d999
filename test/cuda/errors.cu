// A launch fails, or does not, exactly as that of an unannotated twin, with
// either cudart. An error that is pending is neither lost nor replaced.
//
// REQUIRES: gpu
// RUN: %cuda -O2 -c %s -o program.o
// RUN: %plain_cxx program.o %cuda_link -o shared
// RUN: %plain_cxx program.o %link -L%cuda_home/lib64 -lcudart_static -ldl -lrt \
// RUN:   -o static
// RUN: %run ./shared | FileCheck %s
// RUN: %run ./static | FileCheck %s
//
// A failed compile leaves no error behind either.
// RUN: env -u CUDA_HOME PROTEUS_STRICT=0 PROTEUS_USE_STORED_CACHE=0 \
// RUN:   %run ./shared | FileCheck %s --check-prefix=NO-TOOLKIT
// NO-TOOLKIT: fallback: count({{.*}} compilation failed

#include "Inputs/Gpu.h"

#include <proteus/JitInterface.h>

using Kernel = void (*)(int, int *);

static cudaError_t launch(Kernel K, dim3 Grid, dim3 Block, size_t Shared) {
  static int *Out = zeros(1 << 17);
  int N = 1;
  void *Args[] = {&N, &Out};
  cudaError_t Returned = cudaLaunchKernel(K, Grid, Block, Args, Shared);
  SAME(cudaPeekAtLastError(), Returned);
  SAME(cudaGetLastError(), Returned);
  SAME(cudaGetLastError(), cudaSuccess);

  K<<<Grid, Block, Shared>>>(N, Out);
  SAME(cudaGetLastError(), Returned);
  OK(cudaDeviceSynchronize());
  return Returned;
}

#define REFUSED_ALIKE(Name, ...)                                               \
  do {                                                                         \
    cudaError_t Wanted = launch(Name##Twin, __VA_ARGS__);                      \
    SAME(Wanted != cudaSuccess, true);                                         \
    SAME(launch(Name, __VA_ARGS__), Wanted);                                   \
  } while (false)

// CHECK-DAG: report: touch({{.*}} specialized=4
// CHECK-DAG: fallback: touch({{.*}} launch refused
__global__ JIT(1) void touch(int N, int *Out) { atomicAdd(Out, N); }
__global__ void touchTwin(int N, int *Out) { atomicAdd(Out, N); }

// The second round finds a variant that is already loaded.
static void impossibleConfigurations() {
  for (int Round = 0; Round < 2; ++Round) {
    REFUSED_ALIKE(touch, 1, 2048, 0);
    REFUSED_ALIKE(touch, 1, 0, 0);
    REFUSED_ALIKE(touch, 1, dim3(1, 1, 128), 0);
    REFUSED_ALIKE(touch, 1, dim3(65536, 65536), 0);
    REFUSED_ALIKE(touch, 0, 32, 0);
    REFUSED_ALIKE(touch, dim3(1, 70000), 32, 0);
    REFUSED_ALIKE(touch, 1, 32, 50 * 1024);
    OK(launch(touch, 1, 32, 0));
  }
}

__device__ __forceinline__ void useRegisters(int Rounds, int *Out) {
  int Live[96];
#pragma unroll
  for (int I = 0; I < 96; ++I)
    Live[I] = Out[I * 1024 + threadIdx.x];
  for (int Round = 1; Round < Rounds; ++Round) {
#pragma unroll
    for (int I = 0; I < 96; ++I)
      Live[I] = Live[I] * Live[(I + 7) % 96] + Round;
  }
#pragma unroll
  for (int I = 0; I < 96; ++I)
    Out[I * 1024 + threadIdx.x] = Live[I];
}

__device__ __forceinline__ void useSharedMemory(int Count, int *Out) {
  int *Tile = proteus::shared_array<int, 10000>(Count);
  Tile[threadIdx.x] = Count;
  __syncthreads();
  *Out = Tile[Count - 1];
}

// CHECK-DAG: report: hungry({{.*}} calls=4 specialized=2
// CHECK-DAG: report: roomy({{.*}} calls=4 specialized=2
__global__ JIT(1) void hungry(int N, int *Out) { useRegisters(N, Out); }
__global__ void hungryTwin(int N, int *Out) { useRegisters(N, Out); }
__global__ JIT(1) void roomy(int N, int *Out) { useSharedMemory(N, Out); }
__global__ void roomyTwin(int N, int *Out) { useSharedMemory(N, Out); }

// Or else the program would work only for as long as it is specialized.
static void whatOnlyAVariantWouldFitIsRefused() {
  OK(launch(hungry, 1, 128, 0));
  REFUSED_ALIKE(hungry, 1, 1024, 0);
  OK(launch(roomy, 1, 1, 0));
  REFUSED_ALIKE(roomy, 1, 1, 16 * 1024);
}

__device__ int Total;

// CHECK-DAG: report: count({{.*}} calls=3 specialized=3
__global__ JIT(1) void count(int N, const int *Unused, int *Out) {
  *Out = Total += N < 0 ? *Unused : N;
}

// Looking up a pointer that CUDA does not know must leave no trace.
static void pendingErrors() {
  int OnStack = 0, *Out = zeros();
  void *Nothing = nullptr;
  for (int Round = 0; Round < 2; ++Round) {
    SAME(cudaMalloc(&Nothing, size_t{1} << 50), cudaErrorMemoryAllocation);
    count<<<1, 1>>>(2, &OnStack, Out);
    SAME(cudaGetLastError(), cudaErrorMemoryAllocation);
    SAME(cudaGetLastError(), cudaSuccess);
  }
  count<<<1, 1>>>(3, nullptr, Out);
  SAME(load(Out), 7);
}

int main() {
  impossibleConfigurations();
  whatOnlyAVariantWouldFitIsRefused();
  pendingErrors();
  return Failed;
}
