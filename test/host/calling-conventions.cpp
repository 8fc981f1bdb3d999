// An index counts source parameters, whatever the ABI splits, drops or adds.
// Each function is called with one selected value and changing other arguments,
// so fixing the wrong one would show as more variants.
//
// RUN: %cxx %opt -Wno-psabi %s %link -o program
// RUN: %run ./program | FileCheck %s

#include "Expect.h"

struct Tag {};
struct Range {
  long Begin, End;
};
struct Mixed {
  float Weight;
  char Kind;
  double Value;
};
struct alignas(64) Line {
  long Words[8];
};

// CHECK-DAG: report: afterDropped({{.*}} calls=3 specialized=3 variants=1
[[clang::annotate("jit", 3)]] int afterDropped(Tag, Tag, int K, int X) {
  return K * X;
}

// CHECK-DAG: report: afterSplit({{.*}} calls=3 specialized=3 variants=1
[[clang::annotate("jit", 3)]] Mixed afterSplit(Range R, Mixed M, int K) {
  return {M.Weight * K, M.Kind, M.Value + R.End - R.Begin};
}

// CHECK-DAG: report: afterHiddenResult({{.*}} calls=3 specialized=3 variants=1
[[clang::annotate("jit", 2)]] Line afterHiddenResult(Line L, int K) {
  EXPECT(reinterpret_cast<unsigned long>(&L) % alignof(Line) == 0);
  L.Words[K] += 10;
  return L;
}

// The registers run out in the middle of R, and K follows it.
// CHECK-DAG: report: onStack({{.*}} calls=3 specialized=3 variants=1
[[clang::annotate("jit", 6, 8, 9)]] long onStack(long A, long B, long C, long D,
                                                 long E, Range R, long F,
                                                 __int128 K, char Last) {
  return A + B + C + D + E + R.End * F + static_cast<long>(K >> 64) + Last;
}

struct Tracked {
  static inline int Copies, Alive;
  Tracked *Self = this;
  int Value;
  explicit Tracked(int Value) : Value(Value) { ++Alive; }
  Tracked(const Tracked &Other) : Tracked(Other.Value) { ++Copies; }
  ~Tracked() { --Alive; }
};

// CHECK-DAG: report: nonTrivial({{.*}} calls=3 specialized=3 variants=1
[[clang::annotate("jit", 2)]] Tracked nonTrivial(Tracked T, int K) {
  EXPECT(T.Self == &T);
  return Tracked(T.Value * K);
}

// CHECK-DAG: report: onX87({{.*}} calls=3 specialized=3 variants=1
[[clang::annotate("jit", 2)]] _Complex long double onX87(long double X, int K) {
  return {X * K, X + K};
}

using Float4 = float __attribute__((vector_size(16)));
using Float8 = float __attribute__((vector_size(32)));

// CHECK-DAG: report: narrowVector({{.*}} calls=3 specialized=3 variants=1
[[clang::annotate("jit", 1)]] Float4 narrowVector(Float4 K, Float4 X) {
  return K * X;
}

// A baseline build returns these in two SSE registers, and AVX code in one. The
// variant must agree with its caller and with the program's functions.
[[gnu::weak]] Float8 doubled(Float8 X) { return X + X; }

// CHECK-DAG: report: wideVector({{.*}} calls=3 specialized=3 variants=1
[[clang::annotate("jit", 2)]] Float8 wideVector(Float8 X, float K) {
  return doubled(X) * K;
}

// CHECK-DAG: report: windows({{.*}} calls=3 specialized=3 variants=1
[[gnu::ms_abi, clang::annotate("jit", 3)]] double windows(Range R, double X,
                                                          int K) {
  return R.End + X * K;
}

// CHECK-DAG: report: preserving({{.*}} calls=3 specialized=3 variants=1
[[clang::preserve_most, clang::annotate("jit", 1)]] long preserving(int K,
                                                                    long X) {
  return K * X;
}

int main() {
  for (int I = 1; I <= 3; ++I) {
    EXPECT(afterDropped({}, {}, 7, I) == 7 * I);

    const Mixed M = afterSplit({I, 3L * I}, {1.0F * I, 'm', 0.5 * I}, 4);
    EXPECT(M.Weight == 4 * I && M.Kind == 'm' && M.Value == 2.5 * I);

    const Line L = {{I, 0, 0, 0, 0, 0, 0, I}};
    EXPECT(afterHiddenResult(L, 7).Words[7] == I + 10 && L.Words[7] == I);

    const __int128 Big = static_cast<__int128>(100) << 64;
    EXPECT(onStack(I, I, I, I, I, {0, 2}, I, Big, -1) == 7 * I + 99);

    {
      const Tracked T = nonTrivial(Tracked(I), 5);
      EXPECT(T.Value == 5 * I && T.Self == &T);
    }
    EXPECT(Tracked::Copies == 0 && Tracked::Alive == 0);

    const _Complex long double Z = onX87(I, 6);
    EXPECT(__real__ Z == 6 * I && __imag__ Z == 6 + I);

    const float F = I;
    EXPECT(narrowVector(Float4{1, 2, 3, 4}, Float4{F, F, F, F})[3] == 4 * F);
    const Float8 Wide = wideVector(Float8{F, 0, 0, 0, 0, 0, 0, -F}, 3);
    EXPECT(Wide[0] == 6 * F && Wide[7] == -6 * F);

    EXPECT(windows({0, I}, I, 2) == 3 * I);
    EXPECT(preserving(9, I) == 9 * I);
  }
}
