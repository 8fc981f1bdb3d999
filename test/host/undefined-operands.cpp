// A fixed value that makes an operation undefined in C++ gives what the CPU
// gives in ahead-of-time code.
//
// RUN: %cxx %opt %s %link -o program
// RUN: %run ./program | FileCheck %s
// CHECK-COUNT-4: report: {{.*}} calls=[[N:[0-9]+]] specialized=[[N]] variants
//
// RUN: not --crash ./program divide-by-zero

#include "Expect.h"

#include <cmath>
#include <cstdint>
#include <initializer_list>

// Each function has a twin without an annotation.
#define TWINS(Name, Parameters, Value)                                         \
  [[clang::annotate("jit", 1)]] void Name Parameters { *Out = (Value); }       \
  [[clang::noinline]] void Name##Original Parameters { *Out = (Value); }

TWINS(shift, (int By, int X, uint64_t *Out),
      (X << By) + (int64_t(X) >> (2 * By)))
TWINS(toSigned, (double Y, int X, uint64_t *Out),
      uint64_t(int(Y)) + 3 * uint64_t(int64_t(Y * 2)) + X)
TWINS(toUnsigned, (float Y, int X, uint64_t *Out),
      uint32_t(Y) + 3 * uint64_t(Y) + X)
TWINS(divide, (int By, int X, uint64_t *Out), X > 0 ? X / By : 7)

template <typename T>
static bool agree(void (*Variant)(T, int, uint64_t *),
                  void (*Original)(T, int, uint64_t *), T Fixed, int X) {
  volatile T Unknown = Fixed;
  uint64_t Got = 1, Wanted = 2;
  Variant(Unknown, X, &Got);
  Original(Unknown, X, &Wanted);
  return Got == Wanted;
}

int main(int Count, char **) {
  for (int By : {3, 32, 35, -1})
    EXPECT(agree(shift, shiftOriginal, By, 1000 + Count));
  for (double Y : {2.5, 1e10, -1e300, double(NAN)})
    EXPECT(agree(toSigned, toSignedOriginal, Y, Count));
  for (float Y : {2.5F, -5.F, 1e10F, 1e19F, INFINITY})
    EXPECT(agree(toUnsigned, toUnsignedOriginal, Y, Count));
  // With a word on the command line, the division is reached and traps.
  uint64_t Quotient = 0;
  divide(0, Count - 1, &Quotient);
  EXPECT(Count > 1 || Quotient == 7);
}
