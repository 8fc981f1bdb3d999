// What a variant assumes of separate or aligned buffers is checked at every
// launch. Each case first earns the assumption, then breaks it.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: env PROTEUS_DUMP_LLVM_IR=1 %run ./program | FileCheck %s
//
// The assumptions are made at all: separate, aligned buffers get wide accesses.
// RUN: %gpu cat .proteus-dump/*copy*.ptx | FileCheck %s --check-prefix=PTX
// PTX: ld.global{{.*}}.{{v4.[bfu]32|v2.[bu]64}}

#include "Inputs/Gpu.h"

/// Out[I] = In[0] + 1 for each I, where a write may change In[0].
__device__ void spreadFrom(int Count, const int *In, int *Out) {
  for (int I = 0; I < Count; ++I)
    Out[I] = *In + 1;
}

// CHECK-DAG: report: spread({{.*}} calls=6 specialized=6
__global__ JIT(1) void spread(int Count, const int *In, int *Out) {
  spreadFrom(Count, In, Out);
}

static void oneBufferTwice() {
  int *A = zeros(16), *B = zeros(16);
  spread<<<1, 1>>>(8, A, B);
  SAME(load(B + 7), 1);
  for (int Shift : {0, 4, 6}) {
    int *Both = zeros(16);
    spread<<<1, 1>>>(8, Both + Shift, Both);
    SAME(load(Both + 7), 2);
  }
  spread<<<1, 1>>>(8, A + 8, A);
  SAME(load(A + 7), 1);
  spread<<<1, 1>>>(8, B, A);
  SAME(load(A + 7), 2);
}

// CHECK-DAG: report: copy({{.*}} calls=16 specialized=16 variants={{[1-4]}} c
__global__ JIT(1) void copy(int Count, const float *In, float *Out) {
  for (int I = 0; I < Count; ++I)
    Out[I] = In[I];
}

static void everyAlignment() {
  float *In = holding<float>({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
  for (int From = 0; From < 4; ++From)
    for (int To = 0; To < 4; ++To) {
      float *Out = zeros<float>(12);
      copy<<<1, 1>>>(8, In + From, Out + To);
      SAME(load(Out + To + 7), From + 7);
      SAME(load(Out + To + 8), 0);
    }
}

// CHECK-DAG: report: three({{.*}} calls=5 specialized=5
__global__ JIT() void three(int *A, int *B, int *C, int *Out) {
  *A = 1;
  *B = 2;
  *C = 3;
  *Out = *A * 10 + *B;
}

static void everyWayForThreeToCoincide() {
  int *X = zeros(), *Y = zeros(), *Z = zeros(), *Out = zeros();
  auto Run = [&](int *A, int *B, int *C) {
    three<<<1, 1>>>(A, B, C, Out);
    return load(Out);
  };
  SAME(Run(X, Y, Z), 12);
  SAME(Run(X, X, Z), 22);
  SAME(Run(X, Y, X), 32);
  SAME(Run(X, Y, Y), 13);
  SAME(Run(X, X, X), 33);
}

struct Views {
  char Tag;
  const int *In[2];
  struct {
    int *Data;
  } Out;
};

// CHECK-DAG: report: inStruct({{.*}} calls=3 specialized=3
__global__ JIT(1) void inStruct(int Count, int Which, Views V) {
  spreadFrom(Count, V.In[Which], V.Out.Data);
}

// CHECK-DAG: report: void inClosure<{{.*}} calls=2 specialized=2
template <typename F> __global__ JIT(1) void inClosure(int Count, F Body) {
  Body(Count);
}

static void insideStructsAndClosures() {
  int *A = zeros(4), *B = zeros(4), *C = zeros(4);
  inStruct<<<1, 1>>>(4, 1, {0, {A, B}, {C}});
  SAME(load(C + 3), 1);
  inStruct<<<1, 1>>>(4, 1, {0, {A, B}, {B}});
  SAME(load(B + 3), 2);
  inStruct<<<1, 1>>>(4, 0, {0, {A, B}, {A}});
  SAME(load(A + 3), 2);

  int *In = zeros(4);
  for (int *Out : {C, In}) {
    inClosure<<<1, 1>>>(
        4, [=] __device__(int Count) { spreadFrom(Count, In, Out); });
    SAME(load(Out + 3), Out == In ? 2 : 1);
  }
}

// CHECK-DAG: report: beforeEnd({{.*}} calls=32 specialized=32
__global__ JIT(1) void beforeEnd(int Count, const int *End, int *Out) {
  spreadFrom(Count, End - Count, Out);
}

// cudaMalloc packs buffers of 512 bytes, so one's end is the next one's start.
static void theEndOfOneAllocationStartsAnother() {
  const int Count = 128;
  int *Buffers[17];
  for (int *&Buffer : Buffers)
    Buffer = zeros(Count);
  for (int I = 0; I < 16; ++I) {
    int *End = Buffers[I] + Count, *Next = Buffers[I + 1];
    beforeEnd<<<1, 1>>>(4, End, Next);
    SAME(load(Next + 3), 1);
    beforeEnd<<<1, 1>>>(4, End, End - 4);
    SAME(load(End - 1), 2);
  }
}

// CHECK-DAG: report: compare({{.*}} calls=4 specialized=4
__global__ JIT() void compare(const int *A, const int *B, int *Out) {
  *Out = 100 * (A == B) + 10 * !A + reinterpret_cast<size_t>(B) % 8;
}

static void nullAndEqualPointers() {
  int *A = zeros(2), *B = zeros(2), *Out = zeros();
  auto Run = [&](const int *First, const int *Second) {
    compare<<<1, 1>>>(First, Second, Out);
    return load(Out);
  };
  SAME(Run(A, B), 0);
  SAME(Run(A, A), 100);
  SAME(Run(nullptr, B + 1), 14);
  SAME(Run(nullptr, nullptr), 110);
}

int main() {
  oneBufferTwice();
  everyAlignment();
  everyWayForThreeToCoincide();
  insideStructsAndClosures();
  theEndOfOneAllocationStartsAnother();
  nullAndEqualPointers();
  return Failed;
}
