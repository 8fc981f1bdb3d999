// The wrong place for an annotation: a lambda that is called for each element.

#include "Measure.h"

#include <proteus/JitInterface.h>

template <typename Body>
__attribute__((noinline)) void forall(int N, Body Step) {
  for (int I = 0; I < N; ++I)
    Step(I);
}

int main() {
  const int N = fromInput(65536);
  const double Scale = fromInput(0.5);
  std::vector<double> In = sampleData<double>(N), Out(N);
  measureKernel(Out, [&] {
    forall(N, proteus::register_lambda([X = In.data(), Y = Out.data(),
                                        A = proteus::jit_variable(Scale)](
                                           int I) { Y[I] += A * X[I]; }));
  });
}
