// A variant sees __constant__ data as it is when the launch runs, whichever way
// it was written.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: %run ./program | FileCheck %s

#include "Inputs/Gpu.h"

__constant__ int Weights[3] = {1, 2, 3};

// CHECK-DAG: report: weigh({{.*}} calls=9 specialized=9
__global__ JIT(1) void weigh(int Count, int *Out) {
  int Sum = 0;
  for (int I = 0; I < Count; ++I)
    Sum += Weights[I];
  *Out = Sum;
}

static void eachWayToWrite() {
  int *Out = zeros(), *Address = nullptr, Forty = 40;
  auto Sum = [&] {
    weigh<<<1, 1>>>(3, Out);
    return load(Out);
  };
  SAME(Sum(), 6);
  OK(cudaMemcpyToSymbol(Weights, &Forty, sizeof(int), sizeof(int)));
  SAME(Sum(), 44);
  OK(cudaGetSymbolAddress(reinterpret_cast<void **>(&Address), Weights));
  store(Address, {100, 200, 300});
  SAME(Sum(), 600);
  OK(cudaMemset(Address, 0, 2 * sizeof(int)));
  SAME(Sum(), 300);
}

__global__ void delay() { dawdle(); }

static void writesTakeEffectInStreamOrder() {
  int *Source = holding({1, 1, 1, 2, 2, 2, 3, 3, 3}), *Out = zeros(5);
  cudaStream_t Stream = newStream();
  for (int Round = 0; Round < 5; ++Round) {
    delay<<<1, 1, 0, Stream>>>();
    OK(cudaMemcpyToSymbolAsync(Weights, Source + Round % 3 * 3, sizeof(Weights),
                               0, cudaMemcpyDeviceToDevice, Stream));
    weigh<<<1, 1, 0, Stream>>>(3, Out + Round);
  }
  for (int Round = 0; Round < 5; ++Round)
    SAME(load(Out + Round), 3 * (Round % 3 + 1));
}

struct Settings {
  double Gain;
  int *Target;
};
static __constant__ Settings Current;
__constant__ float Table[12000];

__device__ __noinline__ float entry(const float *Entries, int I) {
  return Entries[I];
}

// CHECK-DAG: report: apply({{.*}} calls=2 specialized=2 variants=1
__global__ JIT(1) void apply(int Base) {
  Current.Target[threadIdx.x] = Current.Gain * entry(Table, Base + threadIdx.x);
}

static void structsPointersAndLargeTables() {
  for (float Value : {3.f, 5.f}) {
    Settings Next{2 * Value, zeros(2)};
    OK(cudaMemcpyToSymbol(Current, &Next, sizeof(Next)));
    OK(cudaMemcpyToSymbol(Table, &Value, sizeof(float), 11999 * sizeof(float)));
    apply<<<1, 2>>>(11998);
    SAME(load(Next.Target + 1), 2 * Value * Value);
  }
}

int main() {
  eachWayToWrite();
  writesTakeEffectInStreamOrder();
  structsPointersAndLargeTables();
  return Failed;
}
