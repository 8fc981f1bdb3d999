// Marked captures are found however a portability layer passes the closure,
// and folding them needs no local memory.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: env PROTEUS_DUMP_LLVM_IR=1 %run ./program | FileCheck %s
// RUN: %gpu cat .proteus-dump/*.ptx | FileCheck %s --check-prefix=PTX \
// RUN:   --implicit-check-not=.local
// PTX: .entry

#include "Inputs/Gpu.h"

#include <proteus/JitInterface.h>

using proteus::jit_variable;

template <int Case, typename F>
__global__ JIT() void forall(int Count, F Body) {
  F Private = Body;
  if (int I = threadIdx.x; I < Count)
    Private(I);
}

static auto appender(int Digit, int Free, int *Out) {
  return proteus::register_lambda(
      [=, Digit = jit_variable(Digit)] __device__(int) {
        Out[0] = Out[0] * 100 + Digit * 10 + Free;
        Out[1] = 10 * FOLDED(Digit) + FOLDED(Free);
      });
}

// CHECK-DAG: report: void forall<0, {{.*}} calls=3 specialized=3 variants=2
// CHECK-DAG: captures folded: 10
static void closuresOfOneTypeKeepTheirValues() {
  int *Out = zeros(2);
  auto A = appender(1, 2, Out), B = appender(3, 4, Out),
       C = appender(1, 5, Out);
  for (const auto &Closure : {B, A, C})
    forall<0><<<1, 1>>>(1, Closure);
  SAME(load(Out), 341215);
  printf("captures folded: %d\n", load(Out + 1));
}

template <typename F> struct Holder {
  char Name[3];
  F Body;
};
struct Policy {
  short Shift;
};
template <typename F> struct Driver : Policy, Holder<F> {
  __device__ void operator()(int I) const { this->Body(I + Shift); }
};

// CHECK-DAG: report: void forall<1, {{.*}} calls=2 specialized=2 variants=2
// CHECK-DAG: nested folded: 2
static void insideBasesMembersAndOtherClosures() {
  int *Out = zeros(8);
  for (int Width : {3, 6}) {
    auto Inner = [=, Width = jit_variable(Width),
                  Scale = jit_variable(0.5)] __device__(int I) {
      int *Row = proteus::shared_array<int, 64>(Width);
      for (int J = 0; J < Width; ++J)
        Row[J] = I * J;
      Out[I] = Row[Width - 1] * Scale;
      Out[0] = FOLDED(Width) + FOLDED(Scale);
    };
    auto Outer = [Inner] __device__(int I) { Inner(2 * I); };
    forall<1><<<1, 32>>>(1, Driver<decltype(Outer)>{{2}, {"ab", Outer}});
    SAME(load(Out + 4), 2 * (Width - 1));
  }
  printf("nested folded: %d\n", load(Out));
}

template <typename F> struct Sequence {
  F Steps[2];
};

// CHECK-DAG: report: void inTurn<{{.*}} calls=2 specialized=2 variants=2
template <typename F> __global__ JIT() void inTurn(Sequence<F> Both, F Last) {
  Both.Steps[0](0);
  Both.Steps[1](0);
  Last(0);
}

static void severalClosuresOfOneTypeInOneLaunch() {
  int *Out = zeros(2);
  auto A = appender(1, 0, Out), B = appender(2, 0, Out),
       C = appender(3, 0, Out);
  inTurn<<<1, 1>>>(Sequence<decltype(A)>{{A, B}}, C);
  SAME(load(Out), 102030);
  store(Out, {0});
  inTurn<<<1, 1>>>(Sequence<decltype(A)>{{A, C}}, C);
  SAME(load(Out), 103030);
}

// CHECK-DAG: report: void forall<2, {{.*}} calls=1 specialized=1
static void aMutableClosureChangesItsCapture() {
  int *Out = zeros(4);
  forall<2>
      <<<1, 4>>>(4, [Out, Next = jit_variable(10)] __device__(int I) mutable {
        Next += I;
        Out[I] = Next++;
        Out[I] += Next;
      });
  SAME(load(Out + 3), 27);
}

struct Matrix {
  int *Cells;
  int Columns;

  void number(int Step) const {
    forall<3>
        <<<1, 8>>>(8, [*this, Step = jit_variable(Step)] __host__ __device__(
                          auto I) { Cells[I] = I / Columns * Step; });
  }
};

// CHECK-DAG: report: void forall<3, {{.*}} calls=2 specialized=2 variants=1
static void genericClosureWithACopyOfThis() {
  int *Cells = zeros(8);
  for (int Columns : {2, 4}) {
    Matrix{Cells, Columns}.number(5);
    SAME(load(Cells + 7), 7 / Columns * 5);
  }
}

int main() {
  closuresOfOneTypeKeepTheirValues();
  insideBasesMembersAndOtherClosures();
  severalClosuresOfOneTypeInOneLaunch();
  aMutableClosureChangesItsCapture();
  genericClosureWithACopyOfThis();
  return Failed;
}
