// Without fast math, folding a value into a formula keeps the special cases and
// the accuracy of the ahead-of-time kernel.
//
// REQUIRES: gpu
// RUN: %cuda -O2 -ffp-contract=off %s %cuda_link -o program
// RUN: %run ./program | FileCheck %s
//
// RUN: %compiler --variant program --function unfused --set Times=1 --block 1 \
// RUN:   --arch %arch --emit ptx | FileCheck %s --check-prefix=PTX \
// RUN:   --implicit-check-not=fma
// PTX: mul.rn.f32
// PTX: add.rn.f32

#include "Inputs/Gpu.h"

#include <cmath>
#include <limits>

// The first three are correctly rounded, and must not change at all.
constexpr int Formulas = 8, Exact = 3, Inputs = 12;

template <typename T> __device__ void evaluate(T C, const T *In, T *Out) {
  T X = In[threadIdx.x];
  T Results[Formulas] = {X / C,     X * C + 0,  fmod(X, C), pow(X, C),
                         pow(C, X), exp(C) * X, sin(C) * X, log(X * C)};
  for (int I = 0; I < Formulas; ++I)
    Out[I * Inputs + threadIdx.x] = Results[I];
}

// CHECK-DAG: report: void formulas<float>({{.*}} calls=8 specialized=8
// CHECK-DAG: report: void formulas<double>({{.*}} calls=8 specialized=8
template <typename T>
__global__ JIT(1) void formulas(T C, const T *In, T *Out) {
  evaluate(C, In, Out);
}
template <typename T> __global__ void formulasTwin(T C, const T *In, T *Out) {
  evaluate(C, In, Out);
}

template <typename T> bool agree(T Got, T Wanted, int Ulps) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(Wanted))
    return std::isnan(Got);
  if (std::signbit(Got) != std::signbit(Wanted))
    return false;
  T Ulp =
      std::fmax(Limits::epsilon() * std::fabs(Wanted), Limits::denorm_min());
  return Got == Wanted ||
         (std::isfinite(Wanted) && std::fabs(Got - Wanted) <= Ulps * Ulp);
}

template <typename T> void compareWithTwin() {
  using Limits = std::numeric_limits<T>;
  const T *In = holding<T>({0, -T(0), 1, -1, T(0.3), T(-2.5), 7, T(1e10),
                            Limits::min() / 4, Limits::infinity(),
                            -Limits::infinity(), Limits::quiet_NaN()});
  T *Out = zeros<T>(Formulas * Inputs), *Twin = zeros<T>(Formulas * Inputs);
  for (T C : {0., 0.5, -0.5, -1., 2., 3., -2., 10.}) {
    formulas<<<1, Inputs>>>(C, In, Out);
    formulasTwin<<<1, Inputs>>>(C, In, Twin);
    for (int I = 0; I < Formulas * Inputs; ++I) {
      T Got = load(Out + I), Wanted = load(Twin + I);
      if (agree(Got, Wanted, I / Inputs < Exact ? 0 : 6))
        continue;
      fprintf(stderr, "%zu-byte formula %d of X=%g, C=%g is %.17g, not %.17g\n",
              sizeof(T), I / Inputs, load(In + I % Inputs), C, Got, Wanted);
      Failed = 1;
    }
  }
}

// CHECK-DAG: report: unfused({{.*}} calls=1 specialized=1
__global__ JIT(1) void unfused(int Times, float *Values) {
  for (int I = 0; I < Times; ++I)
    Values[0] = Values[0] * Values[1] + Values[2];
}

// CHECK-DAG: report: directed({{.*}} calls=1 specialized=1
__global__ JIT(1, 2) void directed(float A, float B, float *Out) {
  Out[0] = __fdiv_ru(A, B) - __fdiv_rd(A, B);
  Out[1] = __float2int_rn(2.5f * A) + __float2int_rz(1e30f * B) / (1 << 30);
}

static void roundingIsKept() {
  float *Values = holding({1 + 0x1p-13f, 1 - 0x1p-13f, -1.f});
  unfused<<<1, 1>>>(1, Values);
  SAME(load(Values), 0);
  directed<<<1, 1>>>(1, 3, Values);
  SAME(load(Values), 0x1p-25);
  SAME(load(Values + 1), 3);
}

int main() {
  compareWithTwin<float>();
  compareWithTwin<double>();
  roundingIsKept();
  return Failed;
}
