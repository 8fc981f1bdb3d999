// A marker that cannot be honoured gives a warning at its line, and correct
// code.
//
// RUN: %cxx %opt %s %link -o program 2>&1 | FileCheck %s
// RUN: %run ./program

#include "Expect.h"

#include <proteus/JitInterface.h>

int onLocal(int N) {
  const int Next = N + 1;
  // CHECK-DAG: marker-not-honoured.cpp:[[@LINE+1]]:{{[0-9]+}}: warning:
  proteus::jit_arg(Next);
  return Next;
}

struct Grid {
  int Width;
  int row(int Y) const {
    // CHECK-DAG: marker-not-honoured.cpp:[[@LINE+1]]:{{[0-9]+}}: warning:
    proteus::jit_arg(Width);
    return Y * Width;
  }
};

int Length = 1;
int nextLength() { return Length++; }

// The length is not an expression over parameters, and is evaluated once.
int lastOf(const int *Values) {
  // CHECK-DAG: marker-not-honoured.cpp:[[@LINE+1]]:{{[0-9]+}}: warning:
  proteus::jit_array(Values, nextLength());
  return Values[Length - 1];
}

int main() {
  EXPECT(onLocal(1) == 2 && onLocal(5) == 6);

  Grid G{3};
  EXPECT(G.row(2) == 6);
  G.Width = 4;
  EXPECT(G.row(2) == 8);

  const int Values[] = {10, 20, 30};
  EXPECT(lastOf(Values) == 20 && lastOf(Values) == 30);
}
