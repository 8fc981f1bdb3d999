// Annotated functions in C, linked by the C compiler.
//
// RUN: %cc %opt -std=c11 -fcommon %s %link -lm -o program
// RUN: %run ./program | FileCheck %s

#include "Expect.h"

#include <complex.h>
#include <setjmp.h>
#include <stdatomic.h>

int Tentative;
static atomic_int Calls;

// CHECK-DAG: report: trace: calls=2 specialized=2 variants=2
__attribute__((annotate("jit", "N"))) double trace(int N, double M[N][N]) {
  double Sum = 0;
  for (int K = 0; K < N; ++K)
    Sum += M[K][K];
  ++Calls;
  return Sum + Tentative;
}

struct Step {
  _Bool Down;
  double complex By;
};

// CHECK-DAG: report: walk: calls=2 specialized=2 variants=1
__attribute__((annotate("jit", 2))) static double walk(double complex From,
                                                       struct Step S) {
  return cabs(S.Down ? From / S.By : From * S.By);
}

static void bail(jmp_buf Where, int Code) { longjmp(Where, Code); }

// CHECK-DAG: report: recover: calls=1 specialized=1
__attribute__((annotate("jit", 1))) int recover(int Code) {
  jmp_buf Here;
  volatile int Tries = 0;
  if (setjmp(Here) == Code)
    return Tries;
  ++Tries;
  bail(Here, Tries);
  return -1;
}

int main(void) {
  double Small[1][1] = {{4}}, Large[2][2] = {{1, 2}, {3, 4}};
  EXPECT(trace(1, Small) == 4);
  Tentative = 10;
  EXPECT(trace(2, Large) == 15 && Calls == 2);

  const struct Step Halve = {1, 2};
  EXPECT(walk(__builtin_complex(6.0, 8.0), Halve) == 5 && walk(8, Halve) == 4);
  EXPECT(recover(3) == 3);
}
