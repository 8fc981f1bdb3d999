// The user's floating-point flags carry over: fast math gives the fast forms,
// and denormals are flushed where the ordinary kernels flush them.
//
// REQUIRES: gpu
// RUN: %cuda -O2 -ffast-math -fgpu-flush-denormals-to-zero %s %cuda_link -o program
// RUN: %run ./program | FileCheck %s
//
// RUN: %compiler --variant program --function decay --set Steps=1 --block 64 \
// RUN:   --arch %arch --emit ptx | FileCheck %s --check-prefix=PTX \
// RUN:   --implicit-check-not=bra --implicit-check-not=div.rn
// PTX: lg2.approx.ftz
// PTX: ex2.approx.ftz

#include "Inputs/Gpu.h"

// CHECK: report: decay({{.*}} calls=1 specialized=1
__global__ JIT(1) void decay(int Steps, float Exponent, float *Values) {
  for (int I = 0; I < Steps; ++I)
    Values[threadIdx.x] = powf(Values[threadIdx.x], Exponent) / Exponent;
}

// CHECK: report: halve({{.*}} calls=1 specialized=1
__global__ JIT(1) void halve(float Half, float *Value) { *Value *= Half; }

// CHECK: report: square({{.*}} calls=1 specialized=1
__global__ JIT(1) void square(float Exponent, float *Value) {
  *Value = powf(*Value, Exponent);
}

int main() {
  float *Values = holding({4.f, 9.f});
  decay<<<1, 2>>>(1, 1.5f, Values);
  EXPECT(fabsf(load(Values + 1) - 18) < 1e-3f);

  // Read as bits, since the host too may flush denormals under these flags.
  halve<<<1, 1>>>(0.5f, store(Values, {0x1p-126f}));
  SAME(load(reinterpret_cast<int *>(Values)), 0);

  square<<<1, 1>>>(2, store(Values, {-3.f}));
  EXPECT(fabsf(load(Values) - 9) < 1e-3f);
  return Failed;
}
