// A variant has a name and a frame in gdb's backtraces, cold or from the disk.
//
// REQUIRES: gdb
// DEFINE: %{backtrace} = \
// DEFINE:   %run gdb -q -nx -batch -ex 'break reached' -ex run -ex backtrace -ex continue
// RUN: %cxx -O2 %s %link -o program
// RUN: %{backtrace} ./program | FileCheck %s -DCOMPILED=1
// RUN: %{backtrace} ./program | FileCheck %s -DCOMPILED=0
// RUN: %cxx -O2 -g %s %link -o with-lines
// RUN: %{backtrace} ./with-lines | FileCheck %s -DCOMPILED=1

// CHECK: #0 {{.*}}reached
// CHECK-NEXT: #1 {{.*}} in {{.*}}integrate
// CHECK-NOT: ??
// CHECK: #{{[2-4]}} {{.*}}main
// CHECK: report: integrate(int): calls=1 specialized=1 variants=1 compiled=[[COMPILED]]

[[gnu::weak]] int reached(int Steps) { return Steps; }

[[clang::annotate("jit", 1)]] int integrate(int Steps) {
  return reached(Steps) * 3;
}

int main() { return integrate(4) - 12; }
