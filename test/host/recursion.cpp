// Annotated functions may call themselves and each other. Whether an inner call
// gets a variant of its own is not promised, but it never gets the wrong one.
//
// RUN: %cxx %opt %s %link -o program
// RUN: env PROTEUS_MAX_VARIANTS=6 %run ./program | FileCheck %s

#include "Expect.h"

// CHECK-DAG: report: choose({{.*}} specialized={{[1-9]}}
[[clang::annotate("jit", 1, 2)]] long choose(int N, int K) {
  return K == 0 || K == N ? 1 : choose(N - 1, K - 1) + choose(N - 1, K);
}

// The selected value stays, and the recursion is deep.
// CHECK-DAG: report: depth({{.*}} specialized={{[1-9][0-9]*}} variants=1
[[clang::annotate("jit", 1)]] long depth(int Step, int Left) {
  return Left ? Step + depth(Step, Left - 1) : 0;
}

// CHECK-DAG: report: isEven({{.*}} specialized={{[1-9]}}
bool isOdd(unsigned N);
[[clang::annotate("jit", 1)]] bool isEven(unsigned N) {
  return N == 0 || isOdd(N - 1);
}
[[clang::annotate("jit", 1)]] bool isOdd(unsigned N) {
  return N != 0 && isEven(N - 1);
}

// Without the tail call, this would overflow the stack.
// CHECK-DAG: report: spin({{.*}} specialized={{[1-9]}}
[[clang::annotate("jit", 1)]] long spin(int Step, long Left, long Sum) {
  if (!Left)
    return Sum;
  [[clang::musttail]] return spin(Step, Left - 1, Sum + Step);
}

// CHECK-DAG: report: cell({{.*}} specialized={{[1-9]}}
[[clang::annotate("jit", 1)]] int cell(int Row, int Column) {
  return 10 * Row + Column;
}

// CHECK-DAG: report: diagonal({{.*}} calls=2 specialized=2 variants=2
[[clang::annotate("jit", 1)]] int diagonal(int Size) {
  int Sum = 0;
  for (int I = 0; I < Size; ++I)
    Sum += cell(I, I);
  return Sum;
}

// CHECK-DAG: report: many({{.*}} calls=10 specialized=6 variants=6
// CHECK-DAG: fallback: many({{.*}}: variant limit reached: calls=4
[[clang::annotate("jit", 1)]] int many(int K) { return K * K; }

int main() {
  EXPECT(choose(12, 5) == 792);
  EXPECT(depth(3, 10000) == 30000);
  EXPECT(isEven(20) && !isEven(7));
  EXPECT(spin(2, 1000000, 0) == 2000000);
  EXPECT(cell(7, 1) == 71 && diagonal(3) == 33 && diagonal(4) == 66);
  for (int K = 0; K < 10; ++K)
    EXPECT(many(K) == K * K);
}
