// A little of everything, for the tests that vary how a program is built.

#include "Expect.h"

#include <proteus/JitInterface.h>

static int Calls;
thread_local double Floor = 0.5;
double weightOf(int Index);

struct Extent {
  long Begin, End;
};

static double squared(double X) { return X * X; }

[[clang::annotate("jit", 1)]] double energy(Extent E, const double *Values) {
  ++Calls;
  if (E.End < E.Begin)
    throw E.End;
  double Sum = Floor;
  for (long I = E.Begin; I < E.End; ++I)
    Sum += weightOf(I) * squared(Values[I]);
  return Sum;
}

int main() {
  const double Values[] = {1, 2, 3};
  EXPECT(energy({0, 3}, Values) == 36.5 && energy({1, 2}, Values) == 8.5);
  try {
    energy({2, 1}, Values);
  } catch (long End) {
    Calls += 10 * End;
  }
  const auto Plus = proteus::register_lambda(
      [Base = proteus::jit_variable(Calls)](int X) { return Base + X; });
  EXPECT(Plus(1) == 14);
}
