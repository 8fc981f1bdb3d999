// A selected pointer fixes the address and not what lies there, and its
// variants stay off the disk. A selected const reference fixes the value.
//
// RUN: %cxx %opt %s %link -o program
// RUN: %run ./program | FileCheck %s
// RUN: %run ./program | FileCheck %s --check-prefixes=CHECK,WARM

#include "Expect.h"

// CHECK-DAG: report: drain({{.*}} calls=4 specialized=4 variants=3 compiled={{[23]}}
[[clang::annotate("jit", 1)]] int drain(int *Tank) {
  if (!Tank)
    return -1;
  const int Level = *Tank;
  *Tank = 0;
  return Level;
}

static int negate(int V) { return -V; }
static int square(int V) { return V * V; }

// CHECK-DAG: report: sumOver({{.*}} calls=3 specialized=3 variants=2 compiled=2 disk_hits=0
[[clang::annotate("jit", 1)]] int sumOver(int (*Term)(int), int N) {
  int Sum = 0;
  for (int I = 1; I <= N; ++I)
    Sum += Term(I);
  return Sum;
}

struct Box {
  int Width, Height;
  int area() const { return Width * Height; }
  virtual int rim() const { return 2 * (Width + Height); }
};

// CHECK-DAG: report: field({{.*}} calls=2 specialized=2 variants=2
[[clang::annotate("jit", 1)]] int field(int Box::*Which, const Box &B) {
  return B.*Which;
}

// CHECK-DAG: report: measure({{.*}} calls=2 specialized=2 variants=2 compiled=2 disk_hits=0
[[clang::annotate("jit", 1)]] int measure(int (Box::*How)() const,
                                          const Box &B) {
  return (B.*How)();
}

struct Text {
  const char *Data;
  long Size;
};

// CHECK-DAG: report: last({{.*}} calls=2 specialized=2 variants=1 compiled=1 disk_hits=0
[[clang::annotate("jit", 1)]] char last(Text T) { return T.Data[T.Size - 1]; }

// WARM-DAG: report: cube({{.*}} calls=3 specialized=3 variants=2 compiled=0 disk_hits=2
[[clang::annotate("jit", 1)]] long cube(const long &V) { return V * V * V; }

// The value is fixed, but the reference still names the caller's object.
// WARM-DAG: report: addressOf({{.*}} calls=2 specialized=2 variants=1 compiled=0 disk_hits=1
[[clang::annotate("jit", 1)]] const long *addressOf(const long &V) {
  return &V;
}

int main() {
  int Left = 4, Right = 9;
  EXPECT(drain(&Left) == 4 && Left == 0);
  EXPECT(drain(&Right) == 9);
  EXPECT(drain(nullptr) == -1);
  Left = 6;
  EXPECT(drain(&Left) == 6);

  EXPECT(sumOver(negate, 3) == -6);
  EXPECT(sumOver(square, 3) == 14);
  EXPECT(sumOver(square, 4) == 30);

  Box B;
  B.Width = 3;
  B.Height = 5;
  EXPECT(field(&Box::Width, B) == 3 && field(&Box::Height, B) == 5);
  EXPECT(measure(&Box::area, B) == 15 && measure(&Box::rim, B) == 16);

  char Word[] = "cat";
  EXPECT(last({Word, 3}) == 't');
  Word[2] = 'r';
  EXPECT(last({Word, 3}) == 'r');

  long Edge = 2, Twin = 3;
  EXPECT(cube(Edge) == 8);
  Edge = 3;
  EXPECT(cube(Edge) == 27 && cube(Twin) == 27);
  EXPECT(addressOf(Edge) == &Edge && addressOf(Twin) == &Twin);
}
