// Launch attributes that change what a kernel does: clusters of blocks, and a
// kernel that starts before the one it depends on has ended.
//
// REQUIRES: gpu, sm_90
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: %run ./program | FileCheck %s

#include "Inputs/Gpu.h"

/// Each block reads the shared memory of the next one in its cluster.
__device__ void passAround(int Scale, int *Out) {
  __shared__ int Mine;
  unsigned Size = __nvvm_read_ptx_sreg_cluster_nctarank();
  unsigned Rank = __nvvm_read_ptx_sreg_cluster_ctarank();
  Mine = Scale * blockIdx.x + Size;
  __nvvm_barrier_cluster_arrive();
  __nvvm_barrier_cluster_wait();
  Out[blockIdx.x] = *static_cast<int *>(__nvvm_mapa(&Mine, (Rank + 1) % Size));
  __nvvm_barrier_cluster_arrive();
  __nvvm_barrier_cluster_wait();
}

// CHECK-DAG: report: anySize({{.*}} calls=4 specialized=3
__global__ JIT(1) void anySize(int Scale, int *Out) { passAround(Scale, Out); }

// CHECK-DAG: report: inPairs({{.*}} calls=2 specialized=1
__global__ JIT(1) void inPairs(int Scale, int *Out) { passAround(Scale, Out); }

static cudaError_t launchClusters(unsigned Size, int *Out) {
  cudaLaunchAttribute Cluster{};
  Cluster.id = cudaLaunchAttributeClusterDimension;
  Cluster.val.clusterDim = {Size, 1, 1};
  cudaLaunchConfig_t Launch{dim3(16), dim3(1), 0, nullptr, &Cluster, 1};
  return cudaLaunchKernelEx(&Launch, anySize, 100, Out);
}

static void sizeGivenAtTheLaunch() {
  int *Out = zeros(16);
  OK(launchClusters(2, Out));
  SAME(load(Out + 3), 202);
  OK(launchClusters(4, Out));
  SAME(load(Out + 3), 4);

  cudaError_t NotPortable = launchClusters(16, Out);
  SAME(NotPortable != cudaSuccess, true);
  SAME(cudaGetLastError(), NotPortable);
  OK(cudaFuncSetAttribute(anySize,
                          cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  OK(launchClusters(16, Out));
  SAME(load(Out + 3), 416);
}

static void sizeGivenByAttributes() {
  int *Out = zeros(4);
  OK(cudaFuncSetAttribute(inPairs, cudaFuncAttributeRequiredClusterWidth, 2));
  OK(cudaFuncSetAttribute(inPairs, cudaFuncAttributeRequiredClusterHeight, 1));
  OK(cudaFuncSetAttribute(inPairs, cudaFuncAttributeRequiredClusterDepth, 1));
  inPairs<<<4, 1>>>(100, Out);
  SAME(load(Out + 2), 302);
  inPairs<<<3, 1>>>(100, Out);
  SAME(cudaGetLastError() != cudaSuccess, true);
}

__global__ void produce(int Value, int *Cell) {
  asm volatile("griddepcontrol.launch_dependents;");
  dawdle();
  *Cell = Value;
}

// Nothing in this kernel writes *Cell, yet its load must stay behind the wait.
// CHECK-DAG: report: consume({{.*}} calls=2 specialized=2
__global__ JIT(1) void consume(int Scale, const int *Cell, int *Out) {
  asm volatile("griddepcontrol.wait;" ::: "memory");
  *Out = Scale * *Cell;
}

static void dependentLaunch() {
  int *Cell = zeros(), *Out = zeros();
  cudaLaunchAttribute Overlap{};
  Overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  Overlap.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t Launch{dim3(1), dim3(1), 0, newStream(), &Overlap, 1};
  for (int Value : {3, 4}) {
    produce<<<1, 1, 0, Launch.stream>>>(Value, Cell);
    OK(cudaLaunchKernelEx(&Launch, consume, 10, Cell, Out));
    SAME(load(Out), 10 * Value);
  }
}

int main() {
  sizeGivenAtTheLaunch();
  sizeGivenByAttributes();
  dependentLaunch();
  return Failed;
}
