// jit_arg, jit_object, shared_array, enable and disable in kernels.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: %run ./program | FileCheck %s
//
// RUN: %compiler --variant program --function reversed --set Count=5 \
// RUN:   --block 5 --arch %arch --emit ptx | FileCheck %s --check-prefix=PTX
// PTX-NOT: [4096]
// PTX: .shared {{.*}}[20];
// PTX-NOT: [4096]

#include "Inputs/Gpu.h"

#include <proteus/JitInterface.h>

// CHECK-DAG: report: mixed({{.*}} calls=2 specialized=2 variants=1
// CHECK-DAG: mixed folded: 110
__global__ JIT(1) void mixed(int A, int B, int C, int *Out) {
  proteus::jit_arg(B);
  Out[0] = A * B + C;
  Out[1] = 100 * FOLDED(A) + 10 * FOLDED(B) + FOLDED(C);
}

static void markerBesideAttribute() {
  int *Out = zeros(2);
  for (int Free : {1, 2}) {
    mixed<<<1, 1>>>(3, 4, Free, Out);
    SAME(load(Out), 12 + Free);
  }
  printf("mixed folded: %d\n", load(Out + 1));
}

struct Line {
  int Slope;
  long Offset;
};

// CHECK-DAG: report: byValue({{.*}} calls=3 specialized=3 variants=2
__global__ void byValue(Line L, int X, long *Out) {
  proteus::jit_object(L);
  *Out = L.Slope * X + L.Offset;
}

// CHECK-DAG: report: byPointer({{.*}} calls=3 specialized=3 variants=2
// CHECK-DAG: object folded: 1
__global__ void byPointer(const Line *L, int X, long *Out) {
  proteus::jit_object(L);
  long Offset = L->Offset;
  Out[0] = L->Slope * X + Offset;
  Out[1] = FOLDED(Offset);
}

static void objects() {
  long *Out = zeros<long>(2);
  Line *OnDevice = zeros<Line>();
  int X = 0;
  for (Line L : {Line{2, 10}, Line{2, 20}, Line{2, 10}}) {
    byValue<<<1, 1>>>(L, ++X, Out);
    SAME(load(Out), 2 * X + L.Offset);
    byPointer<<<1, 1>>>(store(OnDevice, {L}), -X, Out);
    SAME(load(Out), -2 * X + L.Offset);
  }
  printf("object folded: %ld\n", load(Out + 1));
}

// CHECK-DAG: report: reversed({{.*}} calls=2 specialized=2 variants=2
__global__ JIT(1) void reversed(int Count, int *Out) {
  int *Tile = proteus::shared_array<int, 1024>(Count);
  Tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  Out[threadIdx.x] = Tile[Count - 1 - threadIdx.x];
}

// Ids tell arrays apart. One array asked for twice has the larger size, and one
// whose size stays unknown has its maximum.
// CHECK-DAG: report: tiles({{.*}} calls=1 specialized=1
__global__ JIT(1) void tiles(int Fixed, int Free, int *Out) {
  int T = threadIdx.x;
  int *Head = proteus::shared_array<int, 64, 0>(1);
  int *First = proteus::shared_array<int, 64, 0>(Fixed);
  int *Second = proteus::shared_array<int, 64, 1>(Fixed);
  double *Third = proteus::shared_array<double, 64>(Free);
  First[T] = T + 1;
  Second[T] = 100 * T;
  Third[T] = 10000 * T;
  __syncthreads();
  Out[T] = *Head + First[Fixed - 1 - T] + Second[Fixed - 1 - T] +
           Third[Free - 1 - T];
}

static void sharedArrays() {
  int *Out = zeros(1024);
  for (int Count : {5, 1024}) {
    reversed<<<1, Count>>>(Count, Out);
    SAME(load(Out + 1), Count - 2);
  }
  tiles<<<1, 40>>>(40, 40, Out);
  SAME(load(Out), 1 + 40 + 3900 + 390000);
  SAME(load(Out + 39), 2);
}

// CHECK-DAG: report: switched({{.*}} calls=3 specialized=2 variants=1
// CHECK-DAG: fallback: switched({{.*}} disabled: calls=1
// CHECK-DAG: on, off, on: 101
__global__ JIT(1) void switched(int Base, int *Out) {
  *Out = *Out * Base + FOLDED(Base);
}

static void switchingOffAndOn() {
  int *Out = zeros();
  proteus::init();
  switched<<<1, 1>>>(10, Out);
  proteus::disable();
  switched<<<1, 1>>>(10, Out);
  proteus::enable();
  switched<<<1, 1>>>(10, Out);
  proteus::finalize();
  printf("on, off, on: %d\n", load(Out));
}

int main() {
  markerBesideAttribute();
  objects();
  sharedArrays();
  switchingOffAndOn();
  return Failed;
}
