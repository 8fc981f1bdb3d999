// A launch that differs from an earlier one in a single respect does not get
// that one's variant.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: %run ./program | FileCheck %s

#include "Inputs/Gpu.h"

#include <proteus/JitInterface.h>

struct Settings {
  long Wide;
  int Plain;
  short Narrow;
  unsigned char Low : 3;
};

// CHECK-DAG: report: sum({{.*}} calls=42 specialized=42 variants=7
__global__ JIT(1) void sum(Settings S, long *Out) {
  *Out = S.Wide + S.Plain + S.Narrow + S.Low + 1000 * blockDim.y +
         10000 * gridDim.z;
}

static void oneValueChanges() {
  long *Out = zeros<long>();
  auto Twice = [&](Settings S, unsigned Rows, unsigned Layers) {
    for (int Repeat = 0; Repeat != 2; ++Repeat) {
      sum<<<dim3(1, 1, Layers), dim3(1, Rows)>>>(S, Out);
      SAME(load(Out),
           S.Wide + S.Plain + S.Narrow + S.Low + 1000 * Rows + 10000 * Layers);
    }
  };
  for (int Round = 0; Round != 3; ++Round) {
    Twice({}, 1, 1);
    Twice({0, 0, 0, 4}, 1, 1);
    Twice({0, 0, 256, 0}, 1, 1);
    Twice({1L << 40, 0, 0, 0}, 1, 1);
    Twice({0, 1 << 24, 0, 0}, 1, 1);
    Twice({}, 2, 1);
    Twice({}, 1, 2);
  }
}

// CHECK-DAG: report: folded({{.*}} calls=4 specialized=3
// CHECK-DAG: fallback: folded({{.*}} disabled: calls=1
__global__ JIT(1) void folded(int N, int *Out) { *Out = FOLDED(N); }

static void specializationIsSwitchedOff() {
  int *Out = zeros();
  for (bool On : {true, true, false, true}) {
    On ? proteus::enable() : proteus::disable();
    folded<<<1, 1>>>(1, Out);
    SAME(load(Out), On);
  }
}

// Each element is one more than its source, so overlap makes a chain.
// CHECK-DAG: report: void chain<0>({{.*}} calls=3 specialized=3
// CHECK-DAG: report: void chain<1>({{.*}} calls=3 specialized=3
// CHECK-DAG: report: void chain<2>({{.*}} calls=3 specialized=3
template <int Case>
__global__ JIT(1) void chain(int Count, long Skip, const int *In, int *Out) {
  for (int I = 0; I < Count; ++I)
    Out[I] = In[Skip + I] + 1;
}

/// Two buffers are freed, and as a rule one gets the addresses of both.
template <int Case, typename Allocator, typename Releaser>
void memoryChangesUnderThePointers(Allocator Allocate, Releaser Release) {
  constexpr long Count = 1 << 12, Bytes = Count * sizeof(int);
  int *First = Allocate(Bytes), *Second = Allocate(Bytes);
  OK(cudaMemset(First, 0, Bytes));
  for (int Repeat = 0; Repeat != 2; ++Repeat)
    chain<Case><<<1, 1>>>(8, 0, First, Second);
  SAME(load(Second + 7), 1);
  Release(First);
  Release(Second);

  int *Joined = Allocate(2 * Bytes);
  printf("case %d: %s addresses\n", Case,
         Joined == First && Joined + Count == Second ? "the same" : "other");
  OK(cudaMemset(Joined, 0, 2 * Bytes));
  chain<Case><<<1, 1>>>(8, Count - 1, Joined, Joined + Count);
  SAME(load(Joined + Count + 7), 8);
}

int main() {
  int *New = nullptr;
  auto Free = [](int *Old) { OK(cudaFree(Old)); };
  memoryChangesUnderThePointers<0>(
      [&](size_t Bytes) {
        OK(cudaMalloc(&New, Bytes));
        return New;
      },
      Free);
  memoryChangesUnderThePointers<1>(
      [&](size_t Bytes) {
        OK(cudaMallocManaged(&New, Bytes));
        return New;
      },
      Free);
  memoryChangesUnderThePointers<2>(
      [&](size_t Bytes) {
        OK(cudaMallocAsync(&New, Bytes, nullptr));
        return New;
      },
      [](int *Old) { OK(cudaFreeAsync(Old, nullptr)); });
  oneValueChanges();
  specializationIsSwitchedOff();
  return Failed;
}
