// Structs by value: positions, padding, private copies, __grid_constant__ and
// the largest parameter list that CUDA allows.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: %run ./program | FileCheck %s
//
// A warm cache needs no toolkit.
// RUN: env -u CUDA_HOME %run ./program | FileCheck %s

#include "Inputs/Gpu.h"

#include <cstring>

struct Nothing {};
struct Padded {
  char Tag;
  double Weight;
  unsigned Low : 3, High : 9;
};

// CHECK-DAG: report: behind({{.*}} calls=2 specialized=2 variants=1
// CHECK-DAG: behind folded: 1
__global__ JIT(4) void behind(Nothing, Padded P, float3 V, short S,
                              double *Out) {
  Out[0] = P.Weight + V.z + S;
  Out[1] = FOLDED(S);
}

static void positionsCountSourceParameters() {
  double *Out = zeros<double>(2);
  for (float Free : {1.f, 2.f}) {
    behind<<<1, 1>>>({}, {'a', Free, 0, 0}, {0, 0, 10 * Free}, -4, Out);
    SAME(load(Out), 11 * Free - 4);
  }
  printf("behind folded: %g\n", load(Out + 1));
}

// CHECK-DAG: report: padded({{.*}} calls=3 specialized=3 variants=2
__global__ JIT(1) void padded(Padded P, double *Out) {
  *Out = P.Tag + P.Weight * P.Low + P.High;
}

static void paddingNeverCounts() {
  double *Out = zeros<double>();
  for (int Filler : {0x00, 0xff, 0x5a}) {
    Padded P;
    memset(&P, Filler, sizeof(P));
    P.Tag = 1;
    P.Weight = 0.5;
    P.Low = 6;
    P.High = Filler == 0x5a ? 400 : 300;
    void *Args[] = {&P, &Out};
    OK(cudaLaunchKernel(padded, 1, 1, Args));
    SAME(load(Out), 4 + P.High);
  }
}

struct Row {
  int Cells[6];
};

__device__ __noinline__ void bump(Row &R, int I) { R.Cells[I] += 100; }

// CHECK-DAG: report: edits({{.*}} calls=1 specialized=1
__global__ JIT(1) void edits(Row R, int *Out) {
  bump(R, threadIdx.x);
  Out[threadIdx.x] = R.Cells[threadIdx.x] + R.Cells[0];
}

static void eachThreadEditsItsOwnCopy() {
  int *Out = zeros(6);
  edits<<<1, 6>>>({{1, 2, 3, 4, 5, 6}}, Out);
  SAME(load(Out), 202);
  SAME(load(Out + 5), 107);
}

union Either {
  char Small;
  long Large;
};

// CHECK-DAG: report: either({{.*}} calls=2 specialized=2 variants=2
__global__ JIT(1) void either(Either E, long *Out) { *Out = E.Large; }

static void unionsCountWhole() {
  long *Out = zeros<long>();
  for (long Value : {1L, 1 + (1L << 40)}) {
    Either E;
    E.Large = Value;
    either<<<1, 1>>>(E, Out);
    SAME(load(Out), Value);
  }
}

__device__ __noinline__ int cell(const Row &R, int I) { return R.Cells[I]; }

// All threads see a __grid_constant__ parameter at one address.
// CHECK-DAG: report: inPlace({{.*}} calls=1 specialized=1
__global__ JIT(1) void inPlace(const __grid_constant__ Row Fixed,
                               const __grid_constant__ Row Free, int *Out) {
  __shared__ const Row *Seen[2];
  if (threadIdx.x == 0) {
    Seen[0] = &Fixed;
    Seen[1] = &Free;
  }
  __syncthreads();
  Out[threadIdx.x] = cell(*Seen[0], threadIdx.x) + cell(*Seen[1], threadIdx.x);
}

static void gridConstant() {
  int *Out = zeros(6);
  inPlace<<<1, 6>>>({{1, 2, 3, 4, 5, 6}}, {{10, 20, 30, 40, 50, 60}}, Out);
  SAME(load(Out + 4), 55);
}

struct Huge {
  int Cells[8186];
};

// CHECK-DAG: report: beyond({{.*}} calls=2 specialized=2 variants=2
__global__ JIT(2) void beyond(Huge H, int Index, int *Out) {
  *Out = H.Cells[Index];
}

// CHECK-DAG: report: within({{.*}} calls=2 specialized=2 variants=2
__global__ JIT(1) void within(Huge H, int Index, int *Out) {
  *Out = H.Cells[Index];
}

static void parametersOf32Kilobytes() {
  static Huge H;
  int *Out = zeros();
  for (int Index : {8185, 4000}) {
    H.Cells[Index] = Index;
    beyond<<<1, 1>>>(H, Index, Out);
    SAME(load(Out), Index);
    H.Cells[Index] = -Index;
    within<<<1, 1>>>(H, Index, Out);
    SAME(load(Out), -Index);
  }
}

int main() {
  positionsCountSourceParameters();
  paddingNeverCounts();
  eachThreadEditsItsOwnCopy();
  unionsCountWhole();
  gridConstant();
  parametersOf32Kilobytes();
  return Failed;
}
