// The identity on which the compiler's division by constants rests: within its
// ranges, a product and two fused multiply-adds give the bits of the quotient.

#include "Expect.h"

#include <bit>
#include <cmath>
#include <cstdint>
#include <random>

namespace {

template <typename T> void check(T X, T Divisor) {
  T Reciprocal = 1 / Divisor, Rough = X * Reciprocal;
  T Short = std::fma(std::fma(Rough, Divisor, -X), -Reciprocal, Rough);
  EXPECT(Short == X / Divisor && std::signbit(Short) == std::signbit(X));
}

template <typename T> void checkNearTies(int DivisorRange, int DividendRange) {
  std::mt19937_64 Random(1); // NOLINT(bugprone-random-generator-seed)
  std::uniform_real_distribution<T> Mantissa(1, 2);
  for (int Round = 0; Round != 500000; ++Round) {
    T Divisor = Round % 8 ? Mantissa(Random) : std::nextafter(T(2), T(0));
    // The hard quotients lie halfway between two numbers.
    T Quotient = Mantissa(Random);
    T X = std::fma(Quotient, Divisor,
                   Divisor * std::numeric_limits<T>::epsilon() / 2);
    for (int Sign : {-1, 0, 1})
      for (int Other : {-1, 1})
        check(std::ldexp(Round % 2 ? X : -X, Sign * (DividendRange - 2)),
              std::ldexp(Divisor, Other * DivisorRange));
  }
  check<T>(0., 3);
  check<T>(-0., 3);
}

} // namespace

int main() {
  checkNearTies<float>(30, 64);
  checkNearTies<double>(200, 700);
  for (float Divisor : {3.F, 0.1F, 1.9999999F})
    for (uint32_t Bits = 0x3f800000; Bits != 0x40000000; ++Bits)
      check(std::bit_cast<float>(Bits), Divisor);
}
