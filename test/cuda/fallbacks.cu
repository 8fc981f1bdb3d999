// A kernel that trades in code addresses runs ahead-of-time code. The build and
// the report both say why.
//
// REQUIRES: gpu
// RUN: %cuda -O2 -Rpass-missed=proteus %s %cuda_link -o program 2>&1 \
// RUN:   | FileCheck %s --check-prefix=BUILD
// RUN: %run ./program | FileCheck %s

#include "Inputs/Gpu.h"

#include <new>

using Operation = int (*)(int);

__device__ __noinline__ int negate(int X) { return -X; }
__device__ __noinline__ int square(int X) { return X * X; }
__device__ Operation Table[] = {negate, square};

// BUILD-DAG: remark: 'lookUp({{.*}} runs ahead-of-time code: indirect call
// CHECK-DAG: fallback: lookUp({{.*}} indirect call: calls=1
__global__ JIT(1) void lookUp(int Which, int *Out) { *Out = Table[Which](6); }

// BUILD-DAG: remark: 'publish({{.*}} function address escapes
// CHECK-DAG: fallback: publish({{.*}} function address escapes: calls=1
__global__ JIT(1) void publish(bool Square, Operation *Slot) {
  *Slot = Square ? square : negate;
}

__global__ void call(const Operation *Slot, int *Out) { *Out = (*Slot)(7); }

// Passing on an address that the program made is safe.
// CHECK-DAG: report: forward({{.*}} calls=1 specialized=1
__global__ JIT(1) void forward(int Which, Operation *Slot) {
  *Slot = Table[Which];
}

static void functionPointers() {
  int *Out = zeros();
  Operation *Slot = zeros<Operation>();
  lookUp<<<1, 1>>>(1, Out);
  SAME(load(Out), 36);
  publish<<<1, 1>>>(true, Slot);
  call<<<1, 1>>>(Slot, Out);
  SAME(load(Out), 49);
  forward<<<1, 1>>>(0, Slot);
  call<<<1, 1>>>(Slot, Out);
  SAME(load(Out), -7);
}

struct Shape {
  __device__ virtual int area() const = 0;
};
struct Square : Shape {
  __device__ explicit Square(int Side) : Side(Side) {}
  __device__ int area() const override { return Side * Side; }
  int Side;
};

// CHECK-DAG: fallback: create({{.*}} function address escapes: calls=1
__global__ JIT(1) void create(int Side, Shape **Slot) {
  *Slot = new Square(Side);
}

// CHECK-DAG: fallback: measure({{.*}} indirect call: calls=1
__global__ JIT(1) void measure(int Scale, Shape **Slot, int *Out) {
  *Out = Scale * (*Slot)->area();
}

// A call whose target is plain is no obstacle.
// CHECK-DAG: report: local({{.*}} calls=1 specialized=1
__global__ JIT(1) void local(int Side, int *Out) {
  Square Object(Side);
  const Shape &Base = Object;
  *Out = Base.area();
}

static void virtualFunctions() {
  int *Out = zeros();
  Shape **Slot = zeros<Shape *>();
  create<<<1, 1>>>(3, Slot);
  measure<<<1, 1>>>(10, Slot, Out);
  SAME(load(Out), 90);
  local<<<1, 1>>>(4, Out);
  SAME(load(Out), 16);
}

// BUILD-DAG: fallbacks.cu:[[@LINE+1]]:{{.*}} warning: proteus: a __device__
__device__ JIT(1) int misplaced(int N) { return N + 1; }

__global__ void callsMisplaced(int N, int *Out) { *Out = misplaced(N); }

int main() {
  functionPointers();
  virtualFunctions();
  int *Out = zeros();
  callsMisplaced<<<1, 1>>>(1, Out);
  SAME(load(Out), 2);
  return Failed;
}
