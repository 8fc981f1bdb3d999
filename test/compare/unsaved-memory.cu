// A launch is not replayed if it may write memory that cannot be saved.
//
// REQUIRES: gpu, compare
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: %gpu %proteus compare -- ./program | FileCheck %s

#include "../cuda/Inputs/Gpu.h"

// CHECK: the results are right

// CHECK-DAG: {{^}}allocates({{.*}} not checked (it calls malloc or free)
__global__ JIT() void allocates(int **Table) {
  *Table = static_cast<int *>(malloc(sizeof(int)));
  **Table = 0;
}

// CHECK-DAG: {{^}}writesHeap({{.*}} not checked (it may write the heap of device-side malloc)
__global__ JIT() void writesHeap(int **Table, int *Out) { *Out = ++**Table; }

// CHECK-DAG: {{^}}writesSurface({{.*}} not checked (it writes a surface)
__global__ JIT() void writesSurface(cudaSurfaceObject_t Surface) {
  if (Surface != 0)
    asm volatile("sust.b.1d.b32.trap [%0, {0}], {%1};"
                 :
                 : "l"(Surface), "r"(1));
}

// CHECK-DAG: {{^}}writesAllocation({{.*}} same bits
__global__ JIT() void writesAllocation(int *Out) { ++*Out; }

int main() {
  int *Out = zeros();
  int **Table = zeros<int *>();
  allocates<<<1, 1>>>(Table);
  writesHeap<<<1, 1>>>(Table, Out);
  writesSurface<<<1, 1>>>(0);
  writesAllocation<<<1, 1>>>(Out);
  SAME(load(Out), 2);
  if (!Failed)
    puts("the results are right");
}
