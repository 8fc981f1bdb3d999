// Other tools' annotations may stand on and inside an annotated function.
//
// RUN: %cxx %opt %s %link -o program
// RUN: %run ./program | FileCheck %s

#include "Expect.h"

struct Record {
  [[clang::annotate("serialize")]] int Field;
};

// CHECK: report: audited({{.*}} calls=2 specialized=2 variants=1
[[clang::annotate("audit", 99), clang::annotate("jit", 2)]] int
audited(const Record &R, [[clang::annotate("unit", 1)]] int Stride) {
  [[clang::annotate("local")]] const int Product = R.Field * Stride;
  return __builtin_annotation(Product, "result");
}

int main() { EXPECT(audited({2}, 5) == 10 && audited({3}, 5) == 15); }
