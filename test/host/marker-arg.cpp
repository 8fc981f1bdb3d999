// jit_arg, alone and with the attribute, and switching specialization off.
//
// RUN: %cxx %opt %s %link -o program
// RUN: %run ./program | FileCheck %s

#include "Expect.h"

#include <proteus/JitInterface.h>

// CHECK-DAG: report: blend({{.*}} calls=3 specialized=3 variants=2
double blend(double X, bool Invert, float Gain) {
  proteus::jit_arg(Invert);
  proteus::jit_arg(Gain);
  return (Invert ? -X : X) * Gain;
}

// CHECK-DAG: report: both({{.*}} calls=4 specialized=4 variants=3
[[clang::annotate("jit", 1)]] int both(int Rows, int Columns, int Extra) {
  proteus::jit_arg(Columns);
  return Rows * Columns + Extra;
}

// The value at the call is fixed, wherever the marker stands.
// CHECK-DAG: report: late({{.*}} calls=2 specialized=2 variants=2
int late(int N) {
  N *= 2;
  if (N > 100)
    proteus::jit_arg(N);
  return N;
}

// CHECK-DAG: report: {{.*}}generic<long>({{.*}} calls=2 specialized=2 variants=1
template <typename T> T generic(T Base, T Step) {
  using namespace proteus;
  jit_arg(Step);
  return Base + Step;
}

// CHECK-DAG: report: switched({{.*}} calls=4 specialized=2 variants=1
// CHECK-DAG: fallback: switched({{.*}}: disabled: calls=2
int switched(int N) {
  proteus::jit_arg(N);
  return -N;
}

int main() {
  proteus::init();
  EXPECT(blend(3, true, 2) == -6 && blend(4, true, 2) == -8);
  EXPECT(blend(3, false, 2) == 6);

  EXPECT(both(2, 3, 0) == 6 && both(2, 3, 1) == 7);
  EXPECT(both(2, 4, 0) == 8 && both(3, 4, 0) == 12);

  EXPECT(late(1) == 2 && late(60) == 120);
  EXPECT(generic(1L, 5L) == 6 && generic(2L, 5L) == 7);

  EXPECT(switched(1) == -1);
  proteus::disable();
  EXPECT(switched(1) == -1 && switched(2) == -2);
  proteus::enable();
  proteus::finalize();
  EXPECT(switched(1) == -1);
}
