// jit_object fixes an object given by value, by reference or by pointer.
//
// RUN: %cxx %opt %s %link -o program
// RUN: %run ./program | FileCheck %s

#include "Expect.h"

#include <proteus/JitInterface.h>

struct Model {
  bool Clamp;
  double Slope;
  int Steps[3];
};

static double evaluate(const Model &M, double X) {
  const double Y = M.Slope * X + M.Steps[2];
  return M.Clamp && Y > 10 ? 10 : Y;
}

// CHECK-DAG: report: byValue({{.*}} calls=6 specialized=6 variants=3
double byValue(Model M, double X) {
  proteus::jit_object(M);
  return evaluate(M, X);
}

// CHECK-DAG: report: byReference({{.*}} calls=6 specialized=6 variants=3
double byReference(const Model &M, double X) {
  proteus::jit_object(M);
  return evaluate(M, X);
}

// CHECK-DAG: report: byPointer({{.*}} calls=7 specialized={{[67]}} variants={{[34]}}
double byPointer(const Model *M, double X) {
  proteus::jit_object(M);
  return M ? evaluate(*M, X) : -1;
}

struct View {
  int *Data;
  int Stride;
};

// What a fixed object points to may change.
// CHECK-DAG: report: bump({{.*}} calls=2 specialized=2 variants=1
int bump(const View &V, int Row) {
  proteus::jit_object(V);
  return ++V.Data[Row * V.Stride];
}

static void expectAll(const Model &M, double X, double Y) {
  EXPECT(byValue(M, X) == Y && byReference(M, X) == Y && byPointer(&M, X) == Y);
}

int main() {
  for (int Padding = 0; Padding < 2; ++Padding) {
    Model M;
    __builtin_memset(&M, Padding, sizeof M);
    M.Clamp = false;
    M.Slope = 4;
    M.Steps[0] = M.Steps[1] = M.Steps[2] = 1;
    expectAll(M, 3, 13);
    M.Steps[2] = 2;
    expectAll(M, 3, 14);
    M.Clamp = true;
    expectAll(M, 3, 10);
  }
  EXPECT(byPointer(nullptr, 0) == -1);

  int Cells[4] = {};
  EXPECT(bump({Cells, 2}, 1) == 1 && bump({Cells, 2}, 1) == 2 && Cells[2] == 2);
}
