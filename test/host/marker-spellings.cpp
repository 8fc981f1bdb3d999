// Other ways to write the markers, as RAJA and older programs have them.
//
// RUN: %cxx %opt -Werror %s %link -o program
// RUN: %run ./program | FileCheck %s
// RUN: not --crash ./program fatal 2>&1 | grep 'fatal error: no mesh'

#include "Expect.h"

#include <proteus/Error.h>
#include <proteus/JitInterface.hpp>

template <typename T> T viaTemplate(T Value) {
  return proteus::jit_variable(std::move(Value));
}
template <typename T> auto viaTwo(T Value) { return viaTemplate(Value); }

static_assert(std::is_class_v<proteus::detail::LambdaFunctorWrapper<1, int>>);

// Each of three captures takes two values, so each must be in the key.
// CHECK: report: captures({{.*}} calls=4 specialized=4 variants=4
long captures(int A, int B, int C) {
  return proteus::register_lambda(
      [A = static_cast<long>(proteus::jit_variable(A)), B = viaTemplate(B),
       C = viaTwo(C)] { return A + B + C; })();
}

// CHECK: report: firstTwo({{.*}} calls=3 specialized=3 variants=2
int firstTwo(const void *Numbers) {
  proteus::jit_object(Numbers, 2 * sizeof(int));
  return static_cast<const int *>(Numbers)[1] +
         static_cast<const int *>(Numbers)[2];
}

// CHECK: report: last({{.*}} calls=2 specialized=2 variants=2
int last(int *Numbers, int Count) {
  proteus::jit_array<int *>(Numbers, Count);
  return Numbers[Count - 1];
}

int main(int Argc, char **) {
  if (Argc > 1)
    proteus::reportFatalError(std::string("no mesh"));
  EXPECT(captures(1, 1, 1) == 3 && captures(2, 1, 1) == 4);
  EXPECT(captures(1, 3, 1) == 5 && captures(1, 1, 4) == 6);

  int Numbers[] = {1, 2, 3};
  EXPECT(firstTwo(Numbers) == 5 && last(Numbers, 3) == 3);
  Numbers[2] = 4;
  EXPECT(firstTwo(Numbers) == 6 && last(Numbers, 3) == 4);
  Numbers[1] = 5;
  EXPECT(firstTwo(Numbers) == 9);
}
