// Buffers that share an allocation are separate only while the ranges that a
// launch touches are, and an allocation's bounds hold only until it is freed.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: %run ./program | FileCheck %s

#include "Inputs/Gpu.h"

// Each element is one more than its source, so overlap makes a chain.
template <int Case>
__global__ JIT(1) void chain(int Count, long Skip, const int *In, int *Out) {
  for (int I = 0; I < Count; ++I)
    Out[I] = In[Skip + I] + 1;
}

// CHECK-DAG: report: bounded({{.*}} calls=24 specialized=24
__global__ JIT(1) void bounded(int Count, const int *In, int *Out) {
  for (int I = 0; I < Count; ++I)
    Out[I] = In[I] + 1;
}

/// The last of eight elements, when Out lies \p Distance past In.
static int chainEnd(int Distance) {
  return Distance > 0 ? 1 + 7 / Distance : 1;
}

static void slidingIntoOverlap(int *Pool) {
  for (int Distance : {16, 8, 7, 4, 1, -8}) {
    OK(cudaMemset(Pool, 0, 64 * sizeof(int)));
    bounded<<<1, 1>>>(8, Pool + 16, Pool + 16 + Distance);
    SAME(load(Pool + 16 + Distance + 7), chainEnd(Distance));
  }
}

static void eachKindOfPool() {
  int *FromStream = nullptr, *Managed = nullptr, *Pinned = nullptr;
  OK(cudaMallocAsync(&FromStream, 64 * sizeof(int), nullptr));
  OK(cudaMallocManaged(&Managed, 64 * sizeof(int)));
  OK(cudaMallocHost(&Pinned, 64 * sizeof(int)));
  for (int *Pool : {zeros(64), FromStream, Managed, Pinned})
    slidingIntoOverlap(Pool);
}

// CHECK-DAG: report: void chain<0>({{.*}} calls=2 specialized=2
static void aFreeArgumentMovesTheRange() {
  for (long Skip : {0, 15}) {
    int *Pool = zeros(32);
    chain<0><<<1, 1>>>(8, Skip, Pool, Pool + 16);
    SAME(load(Pool + 23), chainEnd(16 - Skip));
  }
}

// Only the last block works, so the grid decides which elements are touched.
// CHECK-DAG: report: byGrid({{.*}} calls=12 specialized=12
__global__ JIT(1) void byGrid(int Count, const int *In, int *Out) {
  if (blockIdx.x == gridDim.x - 1)
    for (int I = 0; I < Count; ++I)
      Out[I] = In[4 * blockIdx.x + I] + 1;
}

static void aLargerGridMovesTheRange() {
  for (int Blocks = 1; Blocks <= 12; ++Blocks) {
    int *Pool = zeros(64);
    byGrid<<<Blocks, 1>>>(8, Pool, Pool + 48);
    SAME(load(Pool + 55), chainEnd(48 - 4 * (Blocks - 1)));
  }
}

// CHECK-DAG: report: gather({{.*}} calls=2 specialized=2
__global__ JIT(1) void gather(int Count, const int *Index, const int *In,
                              int *Out) {
  for (int I = 0; I < Count; ++I)
    Out[I] = In[*Index] + 1;
}

static void dataMovesTheRange() {
  for (int Index : {0, 32}) {
    int *Pool = store(zeros(64), {Index});
    gather<<<1, 1>>>(4, Pool, Pool + 16, Pool + 48);
    SAME(load(Pool + 51), Index ? 2 : 1);
  }
}

// A stream's pool hands out the same addresses again, joined in one buffer.
// CHECK-DAG: report: void chain<1>({{.*}} calls=2 specialized=2
static void twoAllocationsBecomeOne() {
  const long Count = 1 << 16;
  int *First = nullptr, *Second = nullptr, *Joined = nullptr;
  OK(cudaMallocAsync(&First, Count * sizeof(int), nullptr));
  OK(cudaMallocAsync(&Second, Count * sizeof(int), nullptr));
  OK(cudaMemsetAsync(First, 0, Count * sizeof(int)));
  chain<1><<<1, 1>>>(8, 0, First, Second);
  SAME(load(Second + 7), 1);
  OK(cudaFreeAsync(First, nullptr));
  OK(cudaFreeAsync(Second, nullptr));
  OK(cudaMallocAsync(&Joined, 2 * Count * sizeof(int), nullptr));
  OK(cudaMemsetAsync(Joined, 0, 2 * Count * sizeof(int)));
  chain<1><<<1, 1>>>(8, Count - 1, Joined, Joined + Count);
  SAME(load(Joined + Count + 7), 8);
}

int main() {
  eachKindOfPool();
  aFreeArgumentMovesTheRange();
  aLargerGridMovesTheRange();
  dataMovesTheRange();
  twoAllocationsBecomeOne();
  return Failed;
}
