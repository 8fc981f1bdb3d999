// Block and grid dimensions are folded, without a compile for every grid.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: %run ./program | FileCheck %s
//
// RUN: %compiler --variant program --function bounded --set N=1 --block 64 \
// RUN:   --arch %arch --emit ptx | FileCheck %s --check-prefix=PTX
// PTX: .maxntid 256{{$}}
// PTX-NEXT: .minnctapersm 4{{$}}
//
// RUN: %compiler --variant program --function shape --block 4,16 \
// RUN:   --arch %arch --emit ptx | FileCheck %s --check-prefix=OWN --implicit-check-not=minnctapersm
// OWN: .maxntid 64{{$}}
//
// RUN: env PROTEUS_MAX_VARIANTS=2 %run ./program | FileCheck %s --check-prefix=LIMIT
// LIMIT: report: shape({{.*}} calls=4 specialized=2 variants=2
// LIMIT-NEXT: fallback: shape({{.*}} variant limit reached: calls=2

#include "Inputs/Gpu.h"

// CHECK-DAG: report: shape({{.*}} calls=4 specialized=4 variants=4
// CHECK-DAG: block folded: 1
__global__ JIT() void shape(unsigned *Out) {
  unsigned Rank =
      (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  atomicAdd(Out, Rank);
  if (Rank == 0) {
    unsigned Height = blockDim.y;
    Out[1] = Height;
    Out[2] = FOLDED(Height);
  }
}

static void blocksOfOneSize() {
  unsigned *Out = nullptr;
  for (dim3 Block : {dim3(1024), dim3(1, 1024), dim3(4, 4, 64), dim3(32, 32)}) {
    Out = zeros<unsigned>(3);
    shape<<<1, Block>>>(Out);
    SAME(load(Out), 1023 * 1024 / 2);
    SAME(load(Out + 1), Block.y);
  }
  printf("block folded: %u\n", load(Out + 2));
}

// CHECK-DAG: report: ignoresGrid({{.*}} calls=100 specialized=100 variants=1 c
__global__ JIT(1) void ignoresGrid(int Step, int *Out) { atomicAdd(Out, Step); }

// CHECK-DAG: report: readsGrid({{.*}} calls=100 specialized=100 variants={{[1-9]}} c
__global__ JIT(1) void readsGrid(int Step, int *Out) {
  if (blockIdx.x == gridDim.x - 1 && blockIdx.y == gridDim.y - 1)
    *Out += Step * gridDim.x * gridDim.y;
}

static void aNewGridAtEveryLaunch() {
  int *Counted = zeros(), *Computed = zeros();
  for (int Blocks = 1; Blocks <= 100; ++Blocks) {
    ignoresGrid<<<dim3(Blocks, 1 + Blocks % 2), 1>>>(2, Counted);
    readsGrid<<<dim3(Blocks, 1 + Blocks % 2), 1>>>(2, Computed);
  }
  SAME(load(Counted), 2 * (5050 + 2500));
  SAME(load(Computed), 2 * (5050 + 2500));
}

// CHECK-DAG: report: last({{.*}} calls=3 specialized=3
__global__ JIT(1) void last(int Shift, long *Out) {
  int Signed = blockIdx.x * blockDim.x + threadIdx.x;
  long Wide = long(blockIdx.x) * blockDim.x + threadIdx.x;
  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == blockDim.x - 1) {
    Out[0] = Signed >> Shift;
    Out[1] = Wide >> Shift;
  }
}

static void moreThreadsThanAnIntCounts() {
  long *Out = zeros<long>(2);
  for (long Blocks : {2L, (1L << 21) + 1, (1L << 22) + 1}) {
    last<<<Blocks, 1024>>>(1, Out);
    SAME(load(Out), int(Blocks * 1024 - 1) >> 1);
    SAME(load(Out + 1), (Blocks * 1024 - 1) >> 1);
  }
}

// CHECK-DAG: report: bounded({{.*}} calls=3 specialized=2
// CHECK-DAG: fallback: bounded({{.*}} launch refused: calls=1
__global__ JIT(1) void __launch_bounds__(256, 4) bounded(int N, int *Out) {
  atomicAdd(Out, N);
}

static void launchBoundsStillHold() {
  int *Out = zeros();
  bounded<<<1, 64>>>(1, Out);
  bounded<<<1, dim3(16, 16)>>>(1, Out);
  SAME(load(Out), 320);
  bounded<<<1, 512>>>(1, Out);
  SAME(cudaGetLastError() != cudaSuccess, true);
  SAME(load(Out), 320);
}

int main() {
  blocksOfOneSize();
  aNewGridAtEveryLaunch();
  moreThreadsThanAnIntCounts();
  launchBoundsStillHold();
  return Failed;
}
