// The arguments of these kernels lie in separate allocations, yet one buffer is
// also written by a way that no pointer argument shows.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: %run ./program | FileCheck %s

#include "Inputs/Gpu.h"

/// Gives 1 if the second load of *Watched sees a write to *Hidden.
__device__ int change(const int *Watched, int *Hidden) {
  int Before = *Watched;
  *Hidden = Before + 1;
  return *Watched - Before;
}

// CHECK-DAG: report: viaTable({{.*}} calls=1 specialized=1
__global__ JIT() void viaTable(const int *Watched, int **Table, int *Out) {
  *Out = change(Watched, *Table);
}

// CHECK-DAG: report: viaInteger({{.*}} calls=1 specialized=1
__global__ JIT() void viaInteger(const int *Watched, size_t Address, int *Out) {
  *Out = change(Watched, reinterpret_cast<int *>(Address));
}

union Handle {
  double Number;
  int *Pointer;
};

// CHECK-DAG: report: viaUnion({{.*}} calls=1 specialized=1
__global__ JIT() void viaUnion(const int *Watched, Handle H, int *Out) {
  *Out = change(Watched, H.Pointer);
}

// CHECK-DAG: report: viaFixed({{.*}} calls=1 specialized=1
__global__ JIT(2) void viaFixed(const int *Watched, int *Fixed, int *Out) {
  *Out = change(Watched, Fixed);
}

__constant__ int *Registered;

// CHECK-DAG: report: viaConstant({{.*}} calls=1 specialized=1
__global__ JIT() void viaConstant(const int *Watched, int *Out) {
  *Out = change(Watched, Registered);
}

// CHECK-DAG: report: viaShared({{.*}} calls=1 specialized=1
__global__ JIT() void viaShared(int *Watched, int Slot, int *Out) {
  __shared__ int *Stash[2];
  Stash[threadIdx.x] = Watched;
  *Out = change(Watched, Stash[Slot]);
}

// CHECK-DAG: report: viaChoice({{.*}} calls=1 specialized=1
__global__ JIT() void viaChoice(int *Watched, int *Other, int Swaps, int *Out) {
  int *Front = Other, *Back = Watched;
  for (int I = 0; I < Swaps; ++I) {
    int *Old = Front;
    Front = Back;
    Back = Old;
  }
  *Out = change(Watched, Front);
}

__device__ __noinline__ void increment(int *Target) { ++*Target; }

// CHECK-DAG: report: viaCallee({{.*}} calls=1 specialized=1
__global__ JIT() void viaCallee(const int *Watched, int **Table, int *Out) {
  int Before = *Watched;
  increment(*Table);
  *Out = *Watched - Before;
}

// CHECK-DAG: report: viaAssembly({{.*}} calls=1 specialized=1
__global__ JIT() void viaAssembly(const int *Watched, size_t Address,
                                  int *Out) {
  int Before = *Watched;
  asm volatile("st.u32 [%0], %1;" ::"l"(Address), "r"(Before + 1) : "memory");
  *Out = *Watched - Before;
}

// Only the read is hidden here, so the first store must not be dropped.
// CHECK-DAG: report: hiddenRead({{.*}} calls=1 specialized=1
__global__ JIT() void hiddenRead(int *Watched, int **Table, int *Out) {
  *Watched = 1;
  *Out = **Table;
  *Watched = 2;
}

__device__ int Variable[4];

// CHECK-DAG: report: viaName({{.*}} calls=2 specialized=2
__global__ JIT() void viaName(const int *Watched, int *Out) {
  *Out = change(Watched, &Variable[2]);
}

#define RESULT(Kernel, ...)                                                    \
  (store(Out, {-1}), Kernel<<<1, 1>>>(__VA_ARGS__, Out), load(Out))

int main() {
  int *Cell = zeros(), *Out = zeros(), **Table = holding({Cell});
  auto Address = reinterpret_cast<size_t>(Cell);
  Handle H;
  H.Pointer = Cell;
  OK(cudaMemcpyToSymbol(Registered, &Cell, sizeof(Cell)));
  SAME(RESULT(viaTable, Cell, Table), 1);
  SAME(RESULT(viaInteger, Cell, Address), 1);
  SAME(RESULT(viaUnion, Cell, H), 1);
  SAME(RESULT(viaFixed, Cell, Cell), 1);
  SAME(RESULT(viaConstant, Cell), 1);
  SAME(RESULT(viaShared, Cell, 0), 1);
  SAME(RESULT(viaChoice, Cell, zeros(), 3), 1);
  SAME(RESULT(viaCallee, Cell, Table), 1);
  SAME(RESULT(viaAssembly, Cell, Address), 1);
  SAME(RESULT(hiddenRead, Cell, Table), 1);

  int *Named = nullptr;
  OK(cudaGetSymbolAddress(reinterpret_cast<void **>(&Named), Variable));
  SAME(RESULT(viaName, Cell), 0);
  SAME(RESULT(viaName, Named + 2), 1);
  return Failed;
}
