// Ahead-of-time code uses as much stack for each level of a recursion as the
// plain build does, with and without optimization.
//
// DEFINE: %{level} =
// DEFINE: %{compare} = %plain_cc %{level} %s -o plain && ./plain > expected && \
// DEFINE:   %cc %{level} %s %link -o program && \
// DEFINE:   PROTEUS_DISABLE=1 ./program | diff expected - && \
// DEFINE:   PROTEUS_DISABLE=1 PROTEUS_REPORT=report ./program | diff expected -
// REDEFINE: %{level} = -O2
// RUN: %{compare}
// RUN: grep -x 'tail: 0' expected && grep -x 'caller: 0' expected
// REDEFINE: %{level} = -O2 -fPIC -g
// RUN: %{compare}
// RUN: %run ./program | FileCheck %s
// REDEFINE: %{level} = -O0
// RUN: %{compare}
//
// CHECK: report: branching: calls={{[0-9]+}} specialized={{[1-9]}}
// CHECK: report: tail: calls={{[0-9]+}} specialized={{[1-9]}}

#include <stdio.h>

#define JIT __attribute__((annotate("jit", 1)))

static volatile long Bottom;
static volatile int One = 1;

__attribute__((noinline)) static long bottom(long Result) {
  Bottom = (long)__builtin_frame_address(0);
  return Result;
}

JIT long tail(int Step, long Left) {
  return Left ? tail(Step, Left - Step) : bottom(0);
}

// The optimizer makes a loop of this too.
JIT long summing(int Step, long Left) {
  return Left ? Step + summing(Step, Left - 1) : bottom(0);
}

JIT long branching(int Step, long Left) {
  return Left ? branching(Step, Left - 1) / 3 - Step : bottom(0);
}

static long partner(int Step, long Left);
JIT long mutual(int Step, long Left) {
  return Left ? 1 + partner(Step, Left - 1) : bottom(0);
}
static long partner(int Step, long Left) { return 2 + mutual(Step, Left); }

// As through another file, which the pass cannot see.
static long (*volatile Again)(int, long);
JIT long indirect(int Step, long Left) {
  return Left ? Again(Step, Left - 1) / 3 : bottom(Step);
}

// A function that inlines a dispatch keeps its own tail calls.
JIT static long less(int Step, long Left) { return Left - Step; }
long caller(int Step, long Left) {
  return Left ? caller(Step, less(Step, Left)) : bottom(0);
}

/// Prints the bytes for each level. The optimizer inlines up to a few levels.
static void measure(const char *Name, long (*volatile Function)(int, long)) {
  Function(One, 120);
  const long Shallow = Bottom;
  Function(One, 1320);
  printf("%s: %ld\n", Name, (Shallow - Bottom) / 1200);
}

int main(void) {
  Again = indirect;
  measure("tail", tail);
  measure("summing", summing);
  measure("branching", branching);
  measure("mutual", mutual);
  measure("indirect", indirect);
  measure("caller", caller);
  return 0;
}
