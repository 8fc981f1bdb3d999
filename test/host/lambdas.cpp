// A lambda is specialized on the marked captures of the closure being called.
//
// RUN: %cxx %opt %s %link -o program
// RUN: %run ./program | FileCheck %s

#include "Expect.h"

#include <proteus/JitInterface.h>

using proteus::jit_variable;
using proteus::register_lambda;

static auto adder(int Amount) {
  return register_lambda(
      [Amount = jit_variable(Amount)](int X) { return X + Amount; });
}

// CHECK-DAG: report: {{.*}}adder({{.*}} calls=4 specialized=4 variants=2
void twoOfOneType() {
  const auto Two = adder(2), Nine = adder(9);
  const auto *Copy = new auto(Two);
  EXPECT(Two(1) == 3 && Nine(1) == 10 && Two(2) == 4 && (*Copy)(3) == 5);
  delete Copy;
}

// CHECK-DAG: report: {{.*}}twoTypes({{.*}} calls=2 specialized=2 variants=1
// CHECK-DAG: report: {{.*}}twoTypes({{.*}} calls=1 specialized=1 variants=1
void twoTypes(int K) {
  auto Shift = register_lambda([K = jit_variable(K)](int X) { return X << K; });
  auto Mask =
      register_lambda([K = jit_variable(K + 4)](int X)
                          __attribute__((annotate("jit"))) { return X & K; });
  EXPECT(Shift(1) == 8 && Mask(13) == 5 && Shift(2) == 16);
}

// CHECK-DAG: report: {{.*}}mixedCaptures({{.*}} calls=4 specialized=4 variants=2
void mixedCaptures() {
  double Total = 0;
  for (char Plain = 0; Plain < 4; ++Plain)
    register_lambda([&, Plain, Odd = jit_variable(Plain % 2 == 1),
                     Half = jit_variable(0.5), Wide = jit_variable(1L << 40)] {
      Total += Plain * Half + (Odd ? Wide >> 38 : 0);
    })();
  EXPECT(Total == 11);
}

// CHECK-DAG: report: {{.*}}ownParameter({{.*}} calls=3 specialized=3 variants=2
void ownParameter(int Two) {
  auto Power = [](int Base, int N) __attribute__((annotate("jit", "N"))) {
    return N == 2 ? Base * Base : Base;
  };
  EXPECT(Power(3, Two) == 9 && Power(4, Two) == 16 && Power(4, Two - 1) == 4);
}

// CHECK-DAG: report: {{.*}}generic{{.*}} calls=1 specialized=1
// CHECK-DAG: report: {{.*}}generic{{.*}} calls=1 specialized=1
void generic(int K) {
  auto Divide =
      register_lambda([K = jit_variable(K)](auto X) { return X / K; });
  EXPECT(Divide(7) == 3 && Divide(7.0) == 3.5);
}

// The capture changes during the call, and the closure must see the change.
void mutating(int Start) {
  auto Next = register_lambda([N = jit_variable(Start)]() mutable {
    N += 2;
    return N * 10;
  });
  EXPECT(Next() == 30 && Next() == 50 && Next() == 70);
}

// CHECK-DAG: report: {{.*}}neverRegistered({{.*}} calls=1 specialized=1
void neverRegistered(int K) {
  auto Loose = [K = jit_variable(K)] { return K; };
  auto Unmarked = register_lambda([K = K + 1] { return K; });
  EXPECT(Unmarked() == 6 && Loose() == 5);
}

template <typename Body> void repeat(int N, Body &&Step) {
  auto Registered = register_lambda(Step);
  for (int I = 0; I < N; ++I)
    Registered(I);
}

// CHECK-DAG: report: {{.*}}nested({{.*}} calls=2 specialized=2 variants=1
void nested(int Width) {
  int Sum = 0;
  repeat(2, [&Sum, Width = jit_variable(Width)](int Y) {
    repeat(Width,
           [&Sum, Row = jit_variable(Y * Width)](int X) { Sum += Row + X; });
  });
  EXPECT(Sum == 15);
}

template <typename Body> struct Wrapper {
  long Calls;
  Body Inner;
};

// Captures are found at any depth inside the arguments of an annotated loop.
// CHECK-DAG: report: {{.*}}forall<{{.*}} calls=3 specialized=3 variants=2
template <typename Body>
[[clang::annotate("jit")]] long forall(int N, Wrapper<Body> W) {
  long Sum = W.Calls;
  for (int I = 0; I < N; ++I)
    Sum += W.Inner(I);
  return Sum;
}

void wrapped() {
  for (int Call = 0; Call < 3; ++Call) {
    auto Scale = [K = jit_variable(Call / 2 + 1)](int I) { return K * I; };
    auto Outer = [Call, Scale](int I) { return Scale(I) + Call; };
    EXPECT(forall(4, Wrapper<decltype(Outer)>{Call, Outer}) ==
           6 * (Call / 2 + 1) + 5 * Call);
  }
}

int main() {
  twoOfOneType();
  twoTypes(3);
  mixedCaptures();
  ownParameter(2);
  generic(2);
  mutating(1);
  neverRegistered(5);
  nested(3);
  wrapped();
}
