// A batch of small matrix products, as in a finite-element code.

#include "Measure.h"

__attribute__((noinline, annotate("jit", "Rows", "Columns", "Inner"))) void
multiply(int Rows, int Columns, int Inner, int Count,
         const double *__restrict A, const double *__restrict B,
         double *__restrict C) {
  for (int M = 0; M < Count; ++M) {
    for (int I = 0; I < Rows; ++I)
      for (int J = 0; J < Columns; ++J) {
        double Sum = 0;
        for (int K = 0; K < Inner; ++K)
          Sum += A[I * Inner + K] * B[K * Columns + J];
        C[I * Columns + J] = Sum;
      }
    A += Rows * Inner;
    B += Inner * Columns;
    C += Rows * Columns;
  }
}

int main() {
  const int Rows = fromInput(6), Columns = fromInput(4), Inner = fromInput(6);
  const int Count = fromInput(4096);
  const auto A = sampleData<double>(Count * Rows * Inner);
  const auto B = sampleData<double>(Count * Inner * Columns);
  std::vector<double> C(Count * Rows * Columns);
  measureKernel(C, [&] {
    multiply(Rows, Columns, Inner, Count, A.data(), B.data(), C.data());
  });
}
