// Every scalar type can be selected, and each distinct value is one variant.
//
// RUN: %cxx %opt %s %link -o program
// RUN: %run ./program | FileCheck %s

#include "Expect.h"

enum class Shade : unsigned char { Dark = 1, Light = 250 };
enum Offset { Behind = -70000, Ahead = 3 };

// CHECK-DAG: report: same8({{.*}} calls=4 specialized=4 variants=2
[[clang::annotate("jit", 1, 2)]] long same8(signed char S, unsigned char U) {
  return S * 1000L + U;
}

// CHECK-DAG: report: same16({{.*}} calls=2 specialized=2 variants=2
[[clang::annotate("jit", 1, 2)]] long same16(short S, unsigned short U) {
  return S * 100000L + U;
}

// CHECK-DAG: report: choose({{.*}} calls=3 specialized=3 variants=3
[[clang::annotate("jit", 1, 2, 3)]] int choose(bool Flip, Shade S, Offset O) {
  return (Flip ? -1 : 1) * static_cast<int>(S) + O;
}

// CHECK-DAG: report: highHalf({{.*}} calls=3 specialized=3 variants=3
[[clang::annotate("jit", 1)]] __int128 highHalf(__int128 V) { return V >> 64; }

// CHECK-DAG: report: oddWidth({{.*}} calls=3 specialized=3 variants=2
[[clang::annotate("jit", 1, 2)]] long oddWidth(_BitInt(5) Small,
                                               unsigned _BitInt(100) Wide) {
  return Small + static_cast<long>(Wide >> 90);
}

// CHECK-DAG: report: excess({{.*}} calls=3 specialized=3 variants=2
[[clang::annotate("jit", 1)]] long double excess(long double V) {
  return (V - 2) * 0x1p61L;
}

// These need the compiler's support library, which the program may not link.
// CHECK-DAG: report: exotic({{.*}} calls=2 specialized=2 variants=2
[[clang::annotate("jit", 1, 2)]] double exotic(_Float16 H, __float128 Q,
                                               __float128 Divisor) {
  return static_cast<double>(Q / Divisor) + static_cast<float>(H);
}

// CHECK-DAG: report: rotate({{.*}} calls=2 specialized=2 variants=2
[[clang::annotate("jit", 1)]] _Complex double rotate(_Complex double By,
                                                     _Complex double Z) {
  return By * Z;
}

// Values are told apart by their bits: -0 is not 0, and a NaN equals itself.
// CHECK-DAG: report: bitsOf({{.*}} calls=5 specialized=5 variants=4
[[clang::annotate("jit", 1)]] unsigned bitsOf(float V) {
  return __builtin_bit_cast(unsigned, V);
}

// CHECK-DAG: report: widen({{.*}} calls=2 specialized=2 variants=1
[[clang::annotate("jit", 1)]] long widen(int Scale, signed char C,
                                         unsigned short U, bool B) {
  return Scale * (static_cast<long>(C) + U + B);
}

// CHECK-DAG: report: digits({{.*}} calls=3 specialized=3 variants=2
[[clang::annotate("jit", 1)]] int digits(unsigned long V) {
  int Count = 0;
  for (; V; V /= 10)
    ++Count;
  return Count;
}

int main() {
  for (int Round = 0; Round < 2; ++Round) {
    EXPECT(same8(-128, 255) == -127745);
    EXPECT(same8(127, 128) == 127128);
  }
  EXPECT(same16(-32768, 65535) == -3276734465);
  EXPECT(same16(1, 32768) == 132768);

  EXPECT(choose(true, Shade::Light, Ahead) == -247);
  EXPECT(choose(false, Shade::Light, Ahead) == 253);
  EXPECT(choose(false, Shade::Dark, Behind) == -69999);

  const __int128 High = static_cast<__int128>(1) << 64;
  EXPECT(highHalf(5 * High + 1) == 5);
  EXPECT(highHalf(6 * High + 1) == 6);
  EXPECT(highHalf(-High) == -1);

  const auto Wide = static_cast<unsigned _BitInt(100)>(700) << 90;
  EXPECT(oddWidth(-16, Wide) == 684);
  EXPECT(oddWidth(15, Wide) == 715);
  EXPECT(oddWidth(-16, Wide) == 684);

  EXPECT(excess(2 + 0x1p-61L) == 1);
  EXPECT(excess(2 + 0x1p-60L) == 2);
  EXPECT(excess(2 + 0x1p-61L) == 1);

  EXPECT(exotic(0.5, 9, 3) == 3.5);
  EXPECT(exotic(-2, 9, 2) == 2.5);

  const _Complex double Quarter = {0, 1}, Point = {2, 3};
  EXPECT(__real__ rotate(Quarter, Point) == -3);
  EXPECT(__imag__ rotate(-Quarter, Point) == -2);

  for (unsigned Bits :
       (unsigned[]){0, 1U << 31, 0x7fc00001, 0x7fc00002, 0x7fc00001})
    EXPECT(bitsOf(__builtin_bit_cast(float, Bits)) == Bits);

  volatile unsigned Dirty = 0xabcdff85;
  EXPECT(widen(2, Dirty, Dirty, Dirty) == 2 * (-123 + 0xff85 + 1));
  EXPECT(widen(2, 1, 1, false) == 4);

  EXPECT(digits(~0UL) == 20);
  EXPECT(digits(0) == 0);
  EXPECT(digits(~0UL) == 20);
}
