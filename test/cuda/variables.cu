// Variants and ordinary kernels use the same __device__ variables and statics.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: %run ./program | FileCheck %s

#include "Inputs/Gpu.h"

__device__ int Exported = 1;
static __device__ int FileStatic = 2;
template <typename T> __device__ T Instance = 3;

__device__ __noinline__ int &localStatic() {
  static int Value = 4;
  return Value;
}

__device__ int digits() {
  return Exported * 1000 + FileStatic * 100 + Instance<int> * 10 +
         localStatic();
}

// CHECK-DAG: report: increase({{.*}} calls=2 specialized=2 variants=2
__global__ JIT(1) void increase(int By, int *Out) {
  Exported += By;
  FileStatic += By;
  Instance<int> += By;
  localStatic() += By;
  *Out = digits();
}

__global__ void decrease(int *Out) {
  --Exported;
  --FileStatic;
  --Instance<int>;
  --localStatic();
  *Out = digits();
}

static void eachKindOfVariable() {
  int *Out = zeros();
  increase<<<1, 1>>>(2, Out);
  SAME(load(Out), 3456);
  decrease<<<1, 1>>>(Out);
  SAME(load(Out), 2345);
  increase<<<1, 1>>>(3, Out);
  SAME(load(Out), 5678);
  int Seen = 0;
  OK(cudaMemcpyFromSymbol(&Seen, Exported, sizeof(int)));
  SAME(Seen, 5);
}

// CHECK-DAG: report: tally({{.*}} calls=3 specialized=3 variants=3
__global__ JIT(1) void tally(int N, int *Out) {
  static int Total = 100;
  *Out = Total += N;
}

static void aStaticOutlivesEachVariant() {
  int *Out = zeros();
  for (int N : {1, 2, 3})
    tally<<<1, 1>>>(N, Out);
  SAME(load(Out), 106);
}

// No ordinary kernel reads the first or writes the second, so an optimizer that
// saw only those could drop one and fold the other.
static __device__ int WrittenOnly, ReadOnly = 5;

__global__ void writeOnly(int N) { WrittenOnly = N; }
__global__ void readOnly(int *Out) { *Out = ReadOnly; }

// CHECK-DAG: report: carry({{.*}} calls=1 specialized=1
__global__ JIT(1) void carry(int N) { ReadOnly += N * WrittenOnly; }

static void variablesWithOneUser() {
  int *Out = zeros();
  writeOnly<<<1, 1>>>(7);
  carry<<<1, 1>>>(10);
  readOnly<<<1, 1>>>(Out);
  SAME(load(Out), 75);
}

struct Link {
  int *Target;
  const char *Name;
};
__device__ int Cells[4];
__device__ Link Linked = {&Cells[2], "cell"};
__device__ const int Primes[] = {2, 3, 5, 7};

// CHECK-DAG: report: addresses({{.*}} calls=1 specialized=1
__global__ JIT(1) void addresses(int I, const void **Out) {
  *Linked.Target = static_cast<unsigned char>(Linked.Name[I]);
  Cells[3] = Cells[2] + Primes[I];
  Out[0] = &Cells[I];
  Out[1] = &Primes[I];
}

__global__ void addressOfAPrime(const void **Out) { *Out = &Primes[1]; }

static void addressesAreTheSame() {
  const void **Out = zeros<const void *>(3);
  int *Start = nullptr;
  OK(cudaGetSymbolAddress(reinterpret_cast<void **>(&Start), Cells));
  addresses<<<1, 1>>>(1, Out);
  addressOfAPrime<<<1, 1>>>(Out + 2);
  SAME(load(Start + 3), 'e' + 3);
  SAME(load(Out) == Start + 1, true);
  SAME(load(Out + 1) == load(Out + 2), true);
}

int main() {
  eachKindOfVariable();
  aStaticOutlivesEachVariant();
  variablesWithOneUser();
  addressesAreTheSame();
  return Failed;
}
