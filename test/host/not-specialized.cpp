// What cannot be specialized runs ahead-of-time code, even under
// PROTEUS_STRICT, with a remark at compile time and the reason in the report.
//
// RUN: %cxx %opt -Rpass-missed=proteus %s %link -o program 2>&1 \
// RUN:   | FileCheck %s --check-prefix=REMARK
// RUN: %run ./program | FileCheck %s

#include "Expect.h"

#include <stdarg.h>

// CHECK-DAG: fallback: mean({{.*}}: variadic function: calls={{[12]}}
// REMARK-DAG: remark: {{.*}}variadic function
[[clang::annotate("jit", 1)]] double mean(int Count, ...) {
  va_list Values;
  va_start(Values, Count);
  double Sum = 0;
  for (int I = 0; I < Count; ++I)
    Sum += va_arg(Values, double);
  va_end(Values);
  return Sum / Count;
}

// Calling a variadic function is no obstacle.
// CHECK-DAG: report: midpoint({{.*}} calls=1 specialized=1
[[clang::annotate("jit", 1)]] double midpoint(double A, double B) {
  return mean(2, A, B);
}

// CHECK-DAG: fallback: collatz({{.*}}: computed goto: calls={{[12]}}
// REMARK-DAG: remark: {{.*}}computed goto
[[clang::annotate("jit", 1)]] int collatz(int N) {
  static const void *const Parity[] = {&&Even, &&Odd};
  int Steps = 0;
  goto *Parity[N % 2];
Even:
  N /= 2;
  ++Steps;
  goto *Parity[N % 2];
Odd:
  if (N == 1)
    return Steps;
  N = 3 * N + 1;
  ++Steps;
  goto *Parity[N % 2];
}

// The callee's table of labels belongs to the callee's ahead-of-time code.
[[clang::annotate("jit", 1)]] int callsComputedGoto(int N) {
  return 2 * collatz(N);
}

int main() {
  EXPECT(mean(3, 1.0, 2.0, 6.0) == 3 && midpoint(1, 2) == 1.5);
  EXPECT(collatz(6) == 8 && callsComputedGoto(7) == 32);
}
