// The optimizer sees the selected values as constants, and no others.
//
// RUN: %cxx -O2 %s %link -o program
// RUN: %run ./program | FileCheck %s
// RUN: env PROTEUS_DISABLE=1 ./program | FileCheck %s --check-prefix=DISABLED

#include <proteus/JitInterface.h>
#include <stdio.h>

#define SHOW(Value)                                                            \
  printf(#Value " is %s\n", __builtin_constant_p(Value) ? "fixed" : "free")

struct Pair {
  long First;
  double Second;
};
struct Large {
  long Words[6];
};

// DISABLED-NOT: fixed
// DISABLED: Ordinary is free

// CHECK: Before.First is free
// CHECK-NEXT: Scalar is fixed
// CHECK-NEXT: Split.Second is fixed
// CHECK-NEXT: InMemory.Words[5] is fixed
// CHECK-NEXT: Referent is fixed
// CHECK-NEXT: After is free
[[gnu::noinline, clang::annotate("jit", 2, 3, 4, 5)]] Large
attribute(Pair Before, int Scalar, Pair Split, Large InMemory,
          const int &Referent, int After) {
  SHOW(Before.First);
  SHOW(Scalar);
  SHOW(Split.Second);
  SHOW(InMemory.Words[5]);
  SHOW(Referent);
  SHOW(After);
  return InMemory;
}

// CHECK-NEXT: Argument is fixed
// CHECK-NEXT: Array[1] is fixed
// CHECK-NEXT: Array[2] is free
// CHECK-NEXT: Object->Second is fixed
[[gnu::noinline]] void markers(int Argument, const long *Array,
                               const Pair *Object) {
  proteus::jit_arg(Argument);
  proteus::jit_array(Array, 2);
  proteus::jit_object(Object);
  SHOW(Argument);
  SHOW(Array[1]);
  SHOW(Array[2]);
  SHOW(Object->Second);
}

// The closure is an argument here, as in a forall.
// CHECK-NEXT: Marked is fixed
// CHECK-NEXT: Ordinary is free
template <typename Body>
[[gnu::noinline, clang::annotate("jit")]] void invoke(Body Run) {
  Run();
}

int main(int Argc, char **) {
  const Pair P = {Argc, 0.5 * Argc};
  const Large L = {{Argc, Argc, Argc, Argc, Argc, Argc}};
  attribute(P, Argc, P, L, Argc, Argc);
  markers(Argc, L.Words, &P);
  invoke([Ordinary = Argc, Marked = proteus::jit_variable(Argc)] {
    SHOW(Marked);
    SHOW(Ordinary);
  });
}
