// Whole structs are copied between global, local, shared and parameter memory.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: %run ./program | FileCheck %s
// CHECK-COUNT-4: report: {{.*}} calls=1 specialized=1

#include "Inputs/Gpu.h"

struct Bins {
  int Count[24];
};

__global__ JIT(1) void fromLocal(int N, const int *Index, Bins *Out) {
  Bins Mine = {};
  for (int I = 0; I < N; ++I)
    ++Mine.Count[Index[I]];
  Out[threadIdx.x] = Mine;
}

__global__ JIT(1) void toLocal(int Step, const int *Index, const Bins *In,
                               int *Out) {
  Bins Mine = In[threadIdx.x];
  Mine.Count[Index[0]] += Step;
  Out[threadIdx.x] = Mine.Count[Index[1]];
}

__global__ JIT(1) void throughShared(int Step, const int *Index, const Bins *In,
                                     Bins *Out) {
  __shared__ Bins Tile[2];
  Tile[threadIdx.x] = In[threadIdx.x];
  Tile[threadIdx.x].Count[*Index] += Step;
  __syncthreads();
  Out[threadIdx.x] = Tile[1 - threadIdx.x];
}

__global__ JIT(1) void fromParameter(int Step, const int *Index, Bins Given,
                                     Bins *Out) {
  Given.Count[*Index] += Step;
  Out[threadIdx.x] = Given;
}

int main() {
  int *Index = holding({3, 3, 5}), *Number = zeros(2);
  Bins *First = zeros<Bins>(2), *Second = zeros<Bins>(2);
  fromLocal<<<1, 2>>>(3, Index, First);
  SAME(load(First + 1).Count[3], 2);
  toLocal<<<1, 2>>>(10, Index, First, Number);
  SAME(load(Number + 1), 12);
  throughShared<<<1, 2>>>(20, Index, First, Second);
  SAME(load(Second).Count[3], 22);
  SAME(load(Second).Count[5], 1);
  fromParameter<<<1, 2>>>(30, Index, Bins{{1, 2, 3, 4}}, Second);
  SAME(load(Second + 1).Count[3], 34);
  return Failed;
}
