// A variant recurses as deep as its original: the table of a leaf does not move
// into the frame of each level, even if the way back is out of sight.
//
// RUN: %cxx %opt %s %link -o program
// RUN: ulimit -s 8192 && %run ./program | FileCheck %s
// CHECK-COUNT-2: report: {{.*}} specialized={{[1-9]}}

#include "Expect.h"

#define STEP(K)                                                                \
  Table[(Seed * (K) + I) % 2000] = (Seed ^ I) % ((K) + Seed % 2 + 1);
#define STEPS(K) STEP(K) STEP((K) + 2) STEP((K) + 4) STEP((K) + 6) STEP((K) + 8)

int leaf(int Seed) {
  volatile int Table[2000] = {};
  for (int I = 0; I < Seed; ++I) {
    STEPS(3) STEPS(13) STEPS(23)
  }
  return Table[1999];
}

long descend(int Step, int Left, int Seed) {
  if (Left == 0)
    return leaf(Seed);
  long Below = descend(Step, Left - 1, Seed);
  return Below < 0 ? Seed : Below + Step;
}

[[clang::annotate("jit", 1)]] long direct(int Step, int Left, int Seed) {
  return descend(Step, Left, Seed);
}

long (*volatile Again)(int, int, int);
[[clang::annotate("jit", 1)]] long indirect(int Step, int Left, int Seed) {
  return Left == 0 ? leaf(Seed) : Again(Step, Left - 1, Seed) + Step;
}

int main(int Count, char **) {
  Again = indirect;
  EXPECT(direct(2, 20000, Count) == 40000);
  EXPECT(indirect(2, 20000, Count) == 40000);
}
