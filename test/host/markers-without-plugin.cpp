// Without the plugin the markers do nothing, from C++14 on and in any compiler.
//
// DEFINE: %{strict} = -std=c++14 -Wall -Wextra -Wpedantic -Werror
// RUN: %plain_cxx %{strict} %s %link -o clang
// RUN: %run ./clang | FileCheck %s
// RUN: g++ %{strict} -I%prefix/include %s %link -o gcc
// RUN: %run ./gcc | FileCheck %s
// RUN: %if cuda %{ nvcc -std=c++14 -Werror all-warnings -I%prefix/include -x cu -c %s %}

// CHECK: 12 34
// CHECK-NOT: report:

#include <proteus/JitInterface.h>
#include <stdio.h>
#include <type_traits>

struct Scale {
  int Factor;
};

static int weigh(const int *Values, int Count, const Scale &S) {
  proteus::jit_arg(Count);
  proteus::jit_array(Values, Count);
  proteus::jit_object(S);
  return Values[Count - 1] * S.Factor;
}

int main() {
  proteus::init();
  proteus::disable();
  proteus::enable();
  const int Values[] = {1, 4};
  const short Tens = 3;
  static_assert(
      std::is_same<decltype(proteus::jit_variable(Tens)), short>::value, "");
  auto Lambda =
      proteus::register_lambda([Tens = proteus::jit_variable(Tens)](int Ones) {
        return 10 * Tens + Ones;
      });
  printf("%d %d\n", weigh(Values, 2, {3}), Lambda(4));
  proteus::finalize();
}
