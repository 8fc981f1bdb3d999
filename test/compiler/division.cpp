// proteus-expand-divisions gives the bits of a real division. The pass runs on
// the first half of this file, and the second half checks what it made.
//
// RUN: %plain_cxx -std=c++20 -O1 -DQUOTIENTS -S -emit-llvm %s -o before.ll
// RUN: sed -i 's/^target triple.*/target triple = "nvptx64-nvidia-cuda"/; /^target datalayout/d; /^attributes/s/{.*}/{ nounwind }/' before.ll
// RUN: %compiler --variant before.ll --run proteus-share-reciprocals,proteus-expand-divisions > after.ll
// RUN: FileCheck %s < after.ll
// RUN: sed -i '/^target /d' after.ll
// RUN: %plain_cxx -std=c++20 -O1 -Wno-override-module %s after.ll -o program
// RUN: ./program
//
// CHECK-COUNT-20: call float @llvm.fma.f32
// CHECK-COUNT-20: call double @llvm.fma.f64
// CHECK-COUNT-4: fdiv {{float|double}} 1.000000e+00

// The ends of the range that is expanded, and mantissas that are nearly 1
// and 2.
#define FOR_FLOATS(X)                                                          \
  X(float, 0, 3.F)                                                             \
  X(float, 1, 0.1F)                                                            \
  X(float, 2, -7.F)                                                            \
  X(float, 3, 0x1.fffffep0F)                                                   \
  X(float, 4, 0x1.000002p0F)                                                   \
  X(float, 5, 0x1.fffffep30F)                                                  \
  X(float, 6, 0x1.fffffep-30F)                                                 \
  X(float, 7, -0x1.6a09e6p30F) X(float, 8, 0x1.921fb6p-30F) X(float, 9, 1e9F)
#define FOR_DOUBLES(X)                                                         \
  X(double, 0, 3.)                                                             \
  X(double, 1, 0.1)                                                            \
  X(double, 2, -7.)                                                            \
  X(double, 3, 0x1.fffffffffffffp0)                                            \
  X(double, 4, 0x1.0000000000001p0)                                            \
  X(double, 5, 0x1.fffffffffffffp200)                                          \
  X(double, 6, 0x1.fffffffffffffp-200)                                         \
  X(double, 7, -0x1.6a09e667f3bcdp200)                                         \
  X(double, 8, 0x1.921fb54442d18p-200) X(double, 9, 1e50)

#define DECLARE(T, Index, Divisor) extern "C" T T##Quotient##Index(T X);
FOR_FLOATS(DECLARE)
FOR_DOUBLES(DECLARE)

/// Divides three numbers in place.
template <typename T> using Shared = void(T *X, T Divisor);
extern "C" Shared<float> floatsInLoop, floatsSideBySide;
extern "C" Shared<double> doublesInLoop, doublesSideBySide;

#ifdef QUOTIENTS

#define DEFINE(T, Index, Divisor)                                              \
  T T##Quotient##Index(T X) { return X / (Divisor); }
FOR_FLOATS(DEFINE)
FOR_DOUBLES(DEFINE)

#define DEFINE_SHARED(T)                                                       \
  void T##sInLoop(T *X, T Divisor) {                                           \
    for (int I = 0; I != 3; ++I)                                               \
      X[I] /= Divisor;                                                         \
  }                                                                            \
  void T##sSideBySide(T *X, T Divisor) {                                       \
    T A = X[0] / Divisor, B = X[1] / Divisor, C = X[2] / Divisor;              \
    X[0] = A;                                                                  \
    X[1] = B;                                                                  \
    X[2] = C;                                                                  \
  }
DEFINE_SHARED(float)
DEFINE_SHARED(double)

#else

#include "Expect.h"

#include <array>
#include <cmath>
#include <random>

namespace {

template <typename T> bool isQuotient(T Got, T X, volatile T Divisor) {
  T Wanted = X / Divisor;
  return (std::isnan(Got) && std::isnan(Wanted)) ||
         (Got == Wanted && std::signbit(Got) == std::signbit(Wanted));
}

template <typename T> void checkShared(Shared<T> *Divide) {
  using Limits = std::numeric_limits<T>;
  auto Compare = [&](std::array<T, 3> X, T Divisor) {
    std::array<T, 3> Got = X;
    Divide(Got.data(), Divisor);
    for (int I = 0; I != 3; ++I)
      EXPECT(isQuotient(Got[I], X[I], Divisor));
  };
  const std::array<T, 7> Edges{0,
                               1,
                               3,
                               Limits::denorm_min(),
                               Limits::max(),
                               Limits::infinity(),
                               Limits::quiet_NaN()};
  for (T X : Edges)
    for (T Divisor : Edges)
      for (T Sign : {1, -1})
        Compare({X, -X, 1}, Sign * Divisor);
  std::mt19937_64 Random(1); // NOLINT(bugprone-random-generator-seed)
  std::uniform_real_distribution<T> Mantissa(1, 2);
  std::uniform_int_distribution<int> Exponent(-Limits::max_exponent / 2,
                                              Limits::max_exponent / 2);
  for (int Round = 0; Round != 500000; ++Round) {
    T Divisor = Round % 8 ? Mantissa(Random) : std::nextafter(T(2), T(0));
    T Tie =
        std::fma(Mantissa(Random), Divisor, Divisor * Limits::epsilon() / 2);
    Compare({std::ldexp(Tie, Exponent(Random)), -Tie, Mantissa(Random)},
            std::ldexp(Round % 2 ? Divisor : -Divisor, Exponent(Random)));
  }
}

template <typename T> void check(T (*Expanded)(T), T Divisor) {
  auto Compare = [&](T X) { EXPECT(isQuotient(Expanded(X), X, Divisor)); };
  using Limits = std::numeric_limits<T>;
  for (T X : {T(0), Limits::denorm_min(), Limits::min(), Limits::max(),
              Limits::infinity(), Limits::quiet_NaN()}) {
    Compare(X);
    Compare(-X);
  }
  std::mt19937_64 Random(1); // NOLINT(bugprone-random-generator-seed)
  std::uniform_real_distribution<T> Mantissa(1, 2);
  std::uniform_int_distribution<int> Exponent(
      Limits::min_exponent - Limits::digits, Limits::max_exponent);
  T Scaled = std::ldexp(Divisor, -std::ilogb(Divisor));
  for (int Round = 0; Round != 200000; ++Round) {
    // The hard quotients lie halfway between two numbers.
    T X = std::fma(Mantissa(Random), Scaled, Scaled * Limits::epsilon() / 2);
    Compare(std::ldexp(Round % 2 ? X : -X, Exponent(Random)));
  }
}

} // namespace

int main() {
  checkShared(floatsInLoop);
  checkShared(floatsSideBySide);
  checkShared(doublesInLoop);
  checkShared(doublesSideBySide);
#define RUN_ONE(T, Index, Divisor) check<T>(T##Quotient##Index, Divisor);
  FOR_FLOATS(RUN_ONE)
  FOR_DOUBLES(RUN_ONE)
  for (float X = 1; X != 2; X = std::nextafter(X, 2.F)) // NOLINT
    EXPECT(floatQuotient0(X) == X / 3 && floatQuotient1(X) == X / 0.1F &&
           floatQuotient3(X) == X / 0x1.fffffep0F);
}

#endif
