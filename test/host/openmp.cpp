// OpenMP inside and around annotated functions.
//
// REQUIRES: openmp
// RUN: %cxx %opt -fopenmp %s %link -o program
// RUN: env OMP_WAIT_POLICY=passive %run ./program | FileCheck %s

#include "Expect.h"

// CHECK-DAG: report: reduce({{.*}} calls=2 specialized=2 variants=2
[[clang::annotate("jit", 1, 2)]] long reduce(int N, int Power) {
  long Sum = 0;
#pragma omp parallel for reduction(+ : Sum) schedule(dynamic, 7) num_threads(3)
  for (long I = 1; I <= N; ++I)
    Sum += Power == 2 ? I * I : I;
  return Sum;
}

// CHECK-DAG: report: tasks({{.*}} calls=1 specialized=1
[[clang::annotate("jit", 1)]] int tasks(int Count) {
  int Sum = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
  for (int I = 0; I < Count; ++I) {
#pragma omp task firstprivate(I) shared(Sum)
#pragma omp atomic
    Sum += I;
  }
  return Sum;
}

long Shared;
int Private;
#pragma omp threadprivate(Private)

// The variants and main must take the same lock.
// CHECK-DAG: report: locked({{.*}} calls=2000 specialized=2000 variants=2 compiled=2
[[clang::annotate("jit", 1)]] void locked(int Amount) {
  ++Private;
#pragma omp critical(shared)
  Shared += Amount;
}

// The loop binds to the caller's parallel region.
// CHECK-DAG: report: orphaned({{.*}} calls=4 specialized=4 variants=1 compiled=1
[[clang::annotate("jit", 1)]] void orphaned(int N, int *Visits) {
#pragma omp for
  for (int I = 0; I < N; ++I)
    ++Visits[I];
}

int main() {
  EXPECT(reduce(100, 1) == 5050 && reduce(100, 2) == 338350);
  EXPECT(tasks(10) == 45);

  int Visits[64] = {};
#pragma omp parallel num_threads(4)
  {
    for (int I = 0; I < 500; ++I) {
      locked(1 + I % 2);
#pragma omp critical(shared)
      ++Shared;
    }
    EXPECT(Private == 500);
    orphaned(64, Visits);
  }
  EXPECT(Shared == 5000);
  for (int Count : Visits)
    EXPECT(Count == 1);
}
