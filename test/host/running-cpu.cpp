// A program built for baseline x86-64 gets variants for the CPU that it runs
// on, and fuses multiply-adds only where its flags allow.
//
// REQUIRES: avx2
// RUN: %cxx -O3 -march=x86-64 %s %link -o exact
// RUN: env PROTEUS_DUMP_LLVM_IR=1 %run ./exact | FileCheck %s
// RUN: cat .proteus-dump/*.after.ll | FileCheck %s --check-prefix=IR
// RUN: %compiler --variant exact --function axpy --set N=1024 --arch x86-64-v3 --emit object > exact.o
// RUN: objdump -d exact.o | FileCheck %s --check-prefix=EXACT --implicit-check-not=vfmadd
// RUN: %cxx -O3 -march=x86-64 -ffast-math %s %link -o fast
// RUN: %compiler --variant fast --function axpy --set N=1024 --arch x86-64-v3 --emit object > fast.o
// RUN: objdump -d fast.o | FileCheck %s --check-prefix=FAST

// CHECK: report: axpy({{.*}} calls=1 specialized=1
// IR: fmul <{{8|16}} x float>
// EXACT: vmulps {{.*}}{{[yz]}}mm
// FAST: vfmadd{{.*}}ps {{.*}}{{[yz]}}mm

#include "Expect.h"

[[clang::annotate("jit", "N")]] void axpy(int N, float A, const float *X,
                                          float *__restrict Y) {
  for (int I = 0; I < N; ++I)
    Y[I] += A * X[I];
}

int main() {
  static float X[1024], Y[1024];
  X[1023] = Y[1023] = 2;
  axpy(1024, 3, X, Y);
  EXPECT(Y[1023] == 8);
}
