// The ways to name a parameter, and the places where an annotation may stand.
//
// RUN: %cxx %opt %s %link -o program
// RUN: %run ./program | FileCheck %s

#include "Expect.h"

// CHECK-DAG: report: byName({{.*}} calls=4 specialized=4 variants=2
__attribute__((annotate("jit", "Stride"))) int byName(int Index, int Stride) {
  return Index * Stride;
}

// CHECK-DAG: report: byJson({{.*}} calls=4 specialized=4 variants=2
[[clang::annotate("jit", R"({"arg":2})")]] int byJson(int Index, int Stride) {
  return Index * Stride;
}

// CHECK-DAG: report: repeated({{.*}} calls=4 specialized=4 variants=2
[[clang::annotate("jit", 2, "Stride", 2)]] int repeated(int Index, int Stride);
[[clang::annotate("jit", 2)]] int repeated(int Index, int Stride) {
  return Index * Stride;
}

// CHECK-DAG: report: declared({{.*}} calls=4 specialized=4 variants=2
[[clang::annotate("jit", 2)]] int declared(int, int);
int declared(int Index, int Stride) { return Index * Stride; }

// CHECK-DAG: report: combined({{.*}} calls=4 specialized=4 variants=4
[[clang::annotate("jit", 1)]] [[clang::annotate("jit", 2)]] int
combined(int Index, int Stride) {
  return Index * Stride;
}

// CHECK-DAG: report: nothing({{.*}} calls=4 specialized=4 variants=1
[[clang::annotate("jit")]] int nothing(int Index, int Stride) {
  return Index * Stride;
}

// CHECK-DAG: report: {{.*}}dependent<1>({{.*}} calls=4 specialized=4 variants=2
// CHECK-DAG: report: {{.*}}dependent<2>({{.*}} calls=4 specialized=4 variants=2
template <int Which>
[[clang::annotate("jit", Which)]] int dependent(int Index, int Stride) {
  return Index * Stride;
}

// CHECK-DAG: report: {{.*}}afterPack<{{.*}} calls=4 specialized=4 variants=2
template <typename... Ts>
[[clang::annotate("jit", "Stride")]] int afterPack(Ts... Indexes, int Stride) {
  return (Indexes + ...) * Stride;
}

// CHECK-DAG: report: folded({{.*}} calls=4 specialized=4 variants=2
[[clang::annotate("jit", 2)]] constexpr int folded(int Index, int Stride) {
  return Index * Stride;
}
static_assert(folded(2, 3) == 6);

int main() {
  for (int Index = 1; Index <= 2; ++Index)
    for (int Stride = 10; Stride <= 20; Stride += 10) {
      for (auto *Function :
           (int (*[])(int, int)){byName, byJson, repeated, declared, combined,
                                 nothing, dependent<1>, dependent<2>, folded})
        EXPECT(Function(Index, Stride) == Index * Stride);
      EXPECT(afterPack<int, int>(Index, 0, Stride) == Index * Stride);
    }
}
