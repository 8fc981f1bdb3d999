// Two kernels take turns with one __constant__ buffer, which the host fills
// before each launch. Each gets its own values, without the one that changes.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: %run ./program 7 | FileCheck %s --check-prefix=ADVICE
// ADVICE: advice: {{.*}}from constant memory{{.*}}PROTEUS_TUNE=1
// RUN: PROTEUS_TUNE=1 %run ./program 7
// RUN: %gpu %proteus tuned | tr -d ' \n' > tuned.json
// RUN: %gpu grep -F '"Constants":[[0,0,4,7]]' tuned.json
// RUN: %gpu grep -F '"Constants":[[0,0,4,8]]' tuned.json
//
// A run with other values keeps the choice, and folds those.
// RUN: PROTEUS_TUNE=1 PROTEUS_TRACE_OUTPUT=specialization %run ./program 9 2>&1 \
// RUN:   | FileCheck %s
// CHECK-COUNT-4: specialized {{.*}}foldedSettings=1

#include "../cuda/Inputs/Gpu.h"

struct Functor {
  unsigned Period, Step;
};

__constant__ Functor Staged;

template <int Which> __global__ JIT() void run(unsigned *Out) {
  unsigned Period = Staged.Period;
  *Out = 1000 / Period + 1000 / Staged.Step;
  // The tuner must choose the body that knows the period.
  if (!FOLDED(Period))
    dawdle();
}

int main(int, char **Words) {
  unsigned Period = strtoul(Words[1], nullptr, 10), Sum = 0;
  unsigned *Out = zeros<unsigned>(2);
  for (unsigned Step = 1; Step != 80; ++Step) {
    Functor First{Period, Step}, Second{Period + 1, Step};
    OK(cudaMemcpyToSymbolAsync(Staged, &First, sizeof(First)));
    run<0><<<1, 1>>>(Out);
    OK(cudaMemcpyToSymbolAsync(Staged, &Second, sizeof(Second)));
    run<1><<<1, 1>>>(Out + 1);
    Sum = load(Out) + load(Out + 1);
    SAME(Sum, 1000 / Period + 1000 / (Period + 1) + 1000 / Step * 2);
  }
  return Failed;
}
