// A kernel that launches kernels runs ahead-of-time code. Its child is still
// specialized when the host launches it.
//
// REQUIRES: gpu
// RUN: %cuda -O2 -fgpu-rdc -Rpass-missed=proteus %s %cuda_link -lcudadevrt \
// RUN:   -Xoffload-linker -L%cuda_home/lib64 -Xoffload-linker -lcudadevrt \
// RUN:   -o program 2>&1 | FileCheck %s --check-prefix=BUILD
// RUN: %run ./program | FileCheck %s

#include "Inputs/Gpu.h"

// CHECK: report: child({{.*}} calls=1 specialized=1
__global__ JIT(1) void child(int N, int *Out) { atomicAdd(Out, N); }

// BUILD: remark: 'parent({{.*}} runs ahead-of-time code: dynamic parallelism
// CHECK: fallback: parent({{.*}} dynamic parallelism: calls=1
__global__ JIT(1) void parent(int Threads, int *Out) {
  child<<<1, Threads>>>(10, Out);
}

int main() {
  int *Out = zeros();
  parent<<<1, 1>>>(4, Out);
  SAME(load(Out), 40);
  child<<<1, 2>>>(1, Out);
  SAME(load(Out), 42);
  return Failed;
}
