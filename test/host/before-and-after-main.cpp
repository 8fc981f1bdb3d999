// Annotated functions work before main and during exit, with values that need a
// new compile.
//
// RUN: %cxx %opt %s %link -o program
// RUN: %run ./program | FileCheck %s

// CHECK: early constructor: 2
// CHECK-NEXT: static constructor: 4
// CHECK-NEXT: main: 6
// CHECK-NEXT: thread-local destructor: 8
// CHECK-NEXT: exit handler: 10
// CHECK-NEXT: static destructor: 12
// CHECK-NEXT: late destructor: 14
// CHECK: report: show({{.*}} calls=[[CALLS:[0-9]+]] specialized=[[CALLS]]

#include <stdio.h>
#include <stdlib.h>

int Factor = 2;

[[clang::annotate("jit", 2)]] void show(const char *When, int K) {
  printf("%s: %d\n", When, K * Factor);
}

[[gnu::constructor(101)]] static void early() { show("early constructor", 1); }
[[gnu::destructor(101)]] static void late() { show("late destructor", 7); }

struct Static {
  Static() { show("static constructor", 2); }
  ~Static() { show("static destructor", 6); }
} Object;

struct PerThread {
  ~PerThread() { show("thread-local destructor", 4); }
};

[[clang::annotate("jit", 1)]] void leave(int Status) { exit(Status); }

int main() {
  thread_local PerThread Local;
  atexit([] { show("exit handler", 5); });
  show("main", 3);
  leave(0);
  return 1;
}
