// A variant with folded settings is right however the variable is changed.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: echo '{"divide": {"Constants": [[0, 0, 4, 10]]}}' > tuned.json
// RUN: PROTEUS_TUNED_KERNELS=tuned.json %run ./program | FileCheck %s
// CHECK: report: divide({{.*}} calls=5 specialized=5 variants=1
//
// The tuner reads the values itself.
// RUN: PROTEUS_TUNE=1 %run ./program tune
// RUN: %gpu cat .proteus/tuned/tuning-*.json | tr -d ' \n' | grep -F '"settings":[[0,0,4,10]]'

#include "Inputs/Gpu.h"

__constant__ int Width;

__global__ JIT() void divide(int *Out) {
  int Divisor = Width;
  Out[0] = 1000 / Divisor;
  Out[1] = FOLDED(Divisor);
  dawdle();
}

__global__ void assign(int *Address, int Value) { *Address = Value; }

int main(int Count, char **) {
  int *Out = zeros(2), *Address = nullptr, Ten = 10;
  OK(cudaGetSymbolAddress(reinterpret_cast<void **>(&Address), Width));
  auto Expect = [&](int Quotient, bool Folded) {
    divide<<<1, 1>>>(Out);
    SAME(load(Out), Quotient);
    if (Count == 1)
      SAME(load(Out + 1), Folded);
  };
  OK(cudaMemcpyToSymbol(Width, &Ten, sizeof(Ten)));
  for (int Left = Count == 1 ? 1 : 10; Left != 0; --Left)
    Expect(100, true);
  store(Address, {8});
  Expect(125, false);
  assign<<<1, 1>>>(Address, 10);
  Expect(100, true);
  assign<<<1, 1>>>(Address, 500);
  Expect(2, false);
  OK(cudaMemsetAsync(Address, 1, 1));
  Expect(1000 / 257, false);
  return Failed;
}
