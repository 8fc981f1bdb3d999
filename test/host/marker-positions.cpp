// Markers are honoured through the wrapping that macros, templates and
// inheritance add. Each function tells whether its value was folded.
//
// RUN: %cxx -O2 -std=c++17 -Werror %s %link -o program
// RUN: %run ./program | FileCheck %s --implicit-check-not=fallback:
// CHECK: report: inner({{.*}} specialized=1
// CHECK: report: optional({{.*}} calls=2 specialized=2 variants=1

#include "Expect.h"

#include <cstring>
#include <optional>
#include <proteus/JitInterface.h>
#include <utility>

#define OPAQUE __attribute__((noinline))
#define FOLDED(Value) __builtin_constant_p(Value)

OPAQUE bool inMacro(const int *Begin, const int *End) {
  do {
    (void)proteus::jit_array(Begin, End - Begin);
  } while (false);
  return FOLDED(Begin[1]);
}

template <int N> OPAQUE bool ofArray(const int (&Values)[N]) {
  if constexpr (N < 8)
    proteus::jit_array(Values, N);
  return FOLDED(Values[N - 1]);
}

struct First {
  long Other;
};
struct Second {
  int Radius;
};
struct Both : First, Second {
  OPAQUE bool inherited() const {
    proteus::jit_object(Radius);
    return FOLDED(Radius) && !FOLDED(Other);
  }
};

OPAQUE constexpr bool ofPair(std::pair<int, int> Size) {
  proteus::jit_arg(Size);
  return FOLDED(Size.second);
}

struct Padded {
  char Tag;
  long Value;
};
OPAQUE long optional(const std::optional<Padded> &Maybe) {
  proteus::jit_object(Maybe);
  return Maybe->Value;
}

template <typename F> void forall(int Count, F Body) {
  for (int I = 0; I < Count; ++I)
    Body(I);
}
__attribute__((annotate("jit", 1))) int inner(int Count) {
  int Folded = 0;
  forall(Count, [&](int) { Folded = FOLDED(Count); });
  return Folded;
}
__attribute__((annotate("jit"))) int outer(int Count) { return inner(Count); }

template <typename T> struct Holder {
  static inline auto Twice = [](T K) __attribute__((annotate("jit", 2))) {
    return FOLDED(K);
  };
};

int main(int Count, char **) {
  int Values[] = {Count, 2, 3};
  EXPECT(inMacro(Values, Values + 3) && ofArray(Values));
  EXPECT(Both{{Count}, {Count}}.inherited() && ofPair({Count, Count}));
  EXPECT(outer(Count) && Holder<int>::Twice(Count));
  for (int Garbage : {0, 1}) {
    std::optional<Padded> Maybe = Padded{};
    std::memset(&*Maybe, Garbage, sizeof(Padded));
    Maybe->Tag = 1;
    Maybe->Value = 2;
    EXPECT(optional(Maybe) == 2);
  }
}
