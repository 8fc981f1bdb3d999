// A formula from an input file, held as a table of steps and applied to a
// field.

#include "Measure.h"

#include <proteus/JitInterface.h>

enum class Operation {
  Add,
  Multiply,
  AddInput,
  MultiplyByInput,
  Invert,
  AtMost
};

struct Step {
  Operation Op;
  double Operand;
};

__attribute__((noinline)) void evaluate(const Step *Steps, int Length, int N,
                                        const double *In, double *Out) {
  proteus::jit_arg(Length);
  proteus::jit_array(Steps, Length);
  for (int I = 0; I < N; ++I) {
    const double X = In[I];
    double Value = X;
    for (int S = 0; S < Length; ++S) {
      const double Operand = Steps[S].Operand;
      switch (Steps[S].Op) {
      case Operation::Add:
        Value += Operand;
        break;
      case Operation::Multiply:
        Value *= Operand;
        break;
      case Operation::AddInput:
        Value += Operand * X;
        break;
      case Operation::MultiplyByInput:
        Value *= X;
        break;
      case Operation::Invert:
        Value = Operand / Value;
        break;
      case Operation::AtMost:
        Value = std::min(Value, Operand);
        break;
      }
    }
    Out[I] = Value;
  }
}

int main() {
  const std::vector<Step> Formula = {
      {Operation::Multiply, 0.3},      {Operation::Add, 1.2},
      {Operation::MultiplyByInput, 0}, {Operation::Add, 0.7},
      {Operation::Invert, 2},          {Operation::AddInput, 0.25},
      {Operation::AtMost, 2.5},        {Operation::Multiply, 9.81}};
  const int Length = fromInput(Formula.size()), N = fromInput(65536);
  const auto In = sampleData<double>(N);
  std::vector<double> Out(N);
  measureKernel(
      Out, [&] { evaluate(Formula.data(), Length, N, In.data(), Out.data()); });
}
