// A host payload copies what the function calls, and leaves state and addresses
// with the program.
//
// RUN: %cxx -O2 -c %s -o object.o -Rpass=proteus 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: %compiler --print-ir object.o | FileCheck %s
// RUN: %cxx -O2 -S -emit-llvm %s -o - | FileCheck %s --check-prefix=CALLER
//
// Passes and parser may run in different processes.
// RUN: %cxx -O2 -save-temps -c %s -o steps.o
// RUN: %compiler --print-ir steps.o | FileCheck %s

// CHECK-DAG: @local._ZL5Calls = external global i32
static int Calls;
// CHECK-DAG: @local._ZL5Table = available_externally constant [2 x i32] [i32 3, i32 5]
static const int Table[2] = {3, 5};

// CHECK-DAG: define internal {{.*}} @_ZL6helperi.copy(
static int helper(int X) { return Table[X & 1] + ++Calls; }
// CHECK-DAG: declare {{.*}} @_Z9elsewherei(
int elsewhere(int);

// REMARK: host-payload.cpp:[[@LINE+2]]:{{.*}}: remark: 'entry(int, int)' will be specialized on K
// CHECK-DAG: define {{.*}} @_Z5entryii.proteus(
__attribute__((annotate("jit", 1))) int entry(int K, int X) {
  return helper(K) + elsewhere(X);
}

// CALLER-NOT: llvm.global.annotations
// CALLER-LABEL: define {{.*}} @_Z5entryii(
// CALLER: load atomic ptr, {{.*}} acquire
// CALLER: call ptr @__proteus_host_variant(
