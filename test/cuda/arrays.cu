// jit_array reads each kind of memory, as the launch will find it.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: %run ./program | FileCheck %s

#include "Inputs/Gpu.h"

#include <proteus/JitInterface.h>

enum Case { Kinds, Ordered, Empty, Large };

template <int Case>
__global__ void digits(const int *Digits, int Count, int *Out) {
  proteus::jit_array(Digits, Count);
  int Number = 0;
  for (int I = 0; I < Count; ++I)
    Number = Number * 10 + Digits[I];
  *Out = Number;
}

__device__ int InVariable[] = {7, 8, 9};
__constant__ int InConstant[] = {9, 8, 7};

// CHECK-DAG: report: void digits<0>({{.*}} calls=5 specialized=5 variants=5
static void kindsOfMemory() {
  int *Out = zeros(), *Pinned = nullptr, *Managed = nullptr;
  void *Variable = nullptr, *Constant = nullptr;
  OK(cudaMallocHost(&Pinned, 3 * sizeof(int)));
  OK(cudaMallocManaged(&Managed, 3 * sizeof(int)));
  OK(cudaGetSymbolAddress(&Variable, InVariable));
  OK(cudaGetSymbolAddress(&Constant, InConstant));
  auto Read = [&](const void *Digits) {
    digits<Kinds><<<1, 1>>>(static_cast<const int *>(Digits), 3, Out);
    return load(Out);
  };
  SAME(Read(holding({1, 2, 3})), 123);
  SAME(Read(store(Pinned, {2, 3, 4})), 234);
  SAME(Read(store(Managed, {3, 4, 5})), 345);
  SAME(Read(Variable), 789);
  SAME(Read(Constant), 987);
}

__global__ void writeLate(int Value, int *Digits) {
  dawdle();
  Digits[threadIdx.x] = Value;
}

// CHECK-DAG: report: void digits<1>({{.*}} calls=9 specialized=9
static void contentsAreReadInStreamOrder() {
  int *Pinned = nullptr, *Managed = nullptr;
  OK(cudaMallocHost(&Pinned, 2 * sizeof(int)));
  OK(cudaMallocManaged(&Managed, 2 * sizeof(int)));
  cudaStream_t Stream = newStream();
  for (int *Digits : {zeros(2), Pinned, Managed}) {
    int *Out = zeros(12);
    for (int Round = 0; Round < 3; ++Round) {
      writeLate<<<1, 2, 0, Stream>>>(1 + Round % 2, Digits);
      digits<Ordered><<<1, 1, 0, Stream>>>(Digits, 2, Out + 4 * Round);
    }
    SAME(load(Out), 11);
    SAME(load(Out + 4), 22);
    SAME(load(Out + 8), 11);
  }
}

// CHECK-DAG: report: void digits<2>({{.*}} calls=1 specialized=1
// CHECK-DAG: fallback: void digits<3>({{.*}} array too large: calls=1
static void extremeLengths() {
  int *Out = holding({5}), *Many = zeros(20000);
  digits<Empty><<<1, 1>>>(nullptr, 0, Out);
  SAME(load(Out), 0);
  store(Many + 19998, {4, 2});
  digits<Large><<<1, 1>>>(Many, 20000, Out);
  SAME(load(Out), 42);
}

// The length is an expression; what lies past it, and the address, stay free.
// CHECK-DAG: report: window({{.*}} calls=2 specialized=2
// CHECK-DAG: window folded: 1
__global__ JIT(2) void window(const short *Taps, int Radius, long *Out) {
  proteus::jit_array(Taps, 2 * Radius + 1);
  Out[threadIdx.x] = Taps[threadIdx.x];
  if (threadIdx.x == 0) {
    short Centre = Taps[Radius];
    Out[4] = FOLDED(Centre);
    Out[5] = reinterpret_cast<long>(Taps);
  }
}

static void onlyTheElementsAreFixed() {
  long *Out = zeros<long>(6);
  for (short Beyond : {40, 50}) {
    const short *Taps = holding<short>({1, -2, 3, Beyond});
    window<<<1, 4>>>(Taps, 1, Out);
    SAME(load(Out + 1), -2);
    SAME(load(Out + 3), Beyond);
    SAME(load(Out + 5), reinterpret_cast<long>(Taps));
  }
  printf("window folded: %ld\n", load(Out + 4));
}

int main() {
  kindsOfMemory();
  contentsAreReadInStreamOrder();
  extremeLengths();
  onlyTheElementsAreFixed();
  return Failed;
}
