// Every kind of scalar can be fixed, and each value gets its own variant.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: %run ./program | FileCheck %s
//
// A second run finds the variants on the disk.
// RUN: %run ./program | FileCheck %s --check-prefix=WARM
// WARM: report: floats({{.*}} compiled=0 disk_hits=3
//
// RUN: %compiler --variant program --function series --set Terms=100 \
// RUN:   --block 32 --arch %arch --emit ptx | FileCheck %s --check-prefix=PTX
// PTX: .maxntid 32
// PTX-NOT: bra
// PTX: 5050

#include "Inputs/Gpu.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

// CHECK-DAG: report: series({{.*}} calls=3 specialized=3 variants=2
__global__ JIT("Terms") void series(int Terms, int *Out) {
  int Sum = 0;
  for (; Terms > 0; --Terms)
    Sum += Terms;
  *Out = Sum;
}

static void repeatedValues() {
  int *Out = zeros();
  for (int Terms : {100, 3, 100}) {
    series<<<1, 1>>>(Terms, Out);
    SAME(load(Out), Terms * (Terms + 1) / 2);
  }
}

enum class Sign : signed char { Minus = -1, Plus = 1 };

// CHECK-DAG: report: integers({{.*}} calls=2 specialized=2
// CHECK-DAG: integers folded: 7
__global__ JIT(1, 2, 3, 4, 5, 6,
               7) void integers(bool B, signed char C, unsigned char U, short S,
                                long L, Sign E, __int128 Wide, long *Out) {
  Out[0] = (B + C + U + S + L + long(Wide >> 64)) * int(E);
  Out[1] = FOLDED(B) + FOLDED(C) + FOLDED(U) + FOLDED(S) + FOLDED(L) +
           FOLDED(int(E)) + FOLDED(Wide);
}

static void widthsAndSigns() {
  long *Out = zeros<long>(2);
  integers<<<1, 1>>>(true, -3, 200, -1000, 1L << 40, Sign::Plus,
                     __int128{5} << 64, Out);
  SAME(load(Out), (1L << 40) - 797);
  integers<<<1, 1>>>(false, 3, 255, 7, -(1L << 33), Sign::Minus, -1, Out);
  SAME(load(Out), (1L << 33) - 264);
  printf("integers folded: %ld\n", load(Out + 1));
}

// CHECK-DAG: report: floats({{.*}} calls=4 specialized=4 variants=3
__global__ JIT(1, R"({"arg":2})") void floats(float F, double D, int *Out) {
  Out[0] = __float_as_int(F);
  Out[1] = __double2hiint(D);
}

static void zerosAndNaNsCountByTheirBits() {
  int *Out = zeros(2);
  floats<<<1, 1>>>(0.f, 0., Out);
  SAME(load(Out) | load(Out + 1), 0);
  floats<<<1, 1>>>(-0.f, -0., Out);
  SAME(unsigned(load(Out) & load(Out + 1)), 0x80000000);
  for (int I = 0; I < 2; ++I)
    floats<<<1, 1>>>(__builtin_nanf("5"), 1., Out);
  SAME(load(Out), 0x7fc00005);
}

// CHECK-DAG: report: halves({{.*}} calls=2 specialized=2 variants=2
__global__ JIT(1, 2, 3) void halves(__half H, __nv_bfloat16 B, __half2 Pair,
                                    float *Out) {
  __half2 Squares = __hmul2(Pair, Pair);
  *Out = __half2float(__hfma(H, __low2half(Squares), __high2half(Squares))) +
         __bfloat162float(B);
}

static void halfPrecision() {
  float *Out = zeros<float>();
  for (float Value : {1.5f, -2.f}) {
    halves<<<1, 1>>>(__float2half(Value), __float2bfloat16(64 * Value),
                     __floats2half2_rn(2, 3), Out);
    SAME(load(Out), 68 * Value + 9);
  }
}

// An address is valid in one process only, so it is compiled in every run.
// CHECK-DAG: report: mark({{.*}} specialized=2 variants=2 compiled=2 disk_hits=0
__global__ JIT(1) void mark(int *Where) { ++*Where; }

static void fixedAddress() {
  int *Out = zeros(8);
  mark<<<1, 1>>>(Out);
  mark<<<1, 1>>>(Out + 4);
  SAME(load(Out) * load(Out + 4), 1);
}

// CHECK-DAG: report: void {{.*}}total<int, 2, char>({{.*}} calls=1 specialized=1
// CHECK-DAG: report: void {{.*}}total<double, 3>({{.*}} calls=1 specialized=1
namespace {
template <typename T, int Times, typename... Rest>
__global__ JIT(2) void total(double *Out, T First, Rest... Others) {
  *Out = Times * (First + ... + Others);
}
} // namespace

static void templates() {
  double *Out = zeros<double>();
  total<int, 2, char><<<1, 1>>>(Out, 5, 1);
  SAME(load(Out), 12);
  total<double, 3><<<1, 1>>>(Out, 0.5);
  SAME(load(Out), 1.5);
}

int main() {
  repeatedValues();
  widthsAndSigns();
  zerosAndNaNsCountByTheirBits();
  halfPrecision();
  fixedAddress();
  templates();
  return Failed;
}
