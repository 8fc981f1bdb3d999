// IR in, IR out, for host functions.
//
// RUN: %cxx -O2 -c %s -o object.o
// DEFINE: %{variant} = %compiler --variant object.o --arch x86-64-v3 --function

#include <cmath>
#include <proteus/JitInterface.h>

// RUN: %{variant} polynomial --set N=3 --set C=2,0,1 | FileCheck %s --check-prefix=ARRAY \
// RUN:   --implicit-check-not=load --implicit-check-not=" br "
// ARRAY: define {{.*}}polynomial
// ARRAY: ret i32
int polynomial(const int *C, int N, int X) {
  proteus::jit_arg(N);
  proteus::jit_array(C, N);
  int Sum = 0;
  for (int I = 0; I < N; ++I)
    Sum = Sum * X + C[I];
  return Sum;
}

// RUN: %{variant} rounded --set Y=2 | FileCheck %s --check-prefix=BITS --implicit-check-not=fmuladd
// BITS: call double @pow(double {{.*}}2.000000e+00)
// BITS: fmul double
// BITS: fadd double
// BITS: "target-features"="{{.*}}+avx2
__attribute__((annotate("jit", "Y"))) double rounded(double X, double Y) {
  return std::pow(X, Y) * X + 1;
}

// RUN: not %{variant} rounded --set Z=1 2>&1 | FileCheck %s --check-prefix=MISTAKE
// MISTAKE: error: the function has no value named Z
