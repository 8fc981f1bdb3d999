// A tiny lambda called for each element stops paying for a dispatch, with
// advice.
//
// RUN: %cxx %opt %s %link -o program
// RUN: %run ./program | FileCheck %s

// CHECK: report: {{.*}}operator(){{.*}} variants=1
// CHECK: fallback: {{.*}}: too small to repay a dispatch:
// CHECK: advice: {{.*}}loop

#include "Expect.h"

#include <proteus/JitInterface.h>

constexpr int Size = 65536;
float Values[Size];

template <typename Body> void forall(int N, Body Step) {
  for (int I = 0; I < N; ++I)
    Step(I);
}

int main(int Argc, char **) {
  forall(Size, proteus::register_lambda([K = proteus::jit_variable(Argc + 1)](
                                            int I) { Values[I] = K * I; }));
  for (int I = 0; I < Size; ++I)
    EXPECT(Values[I] == 2 * I);
}
