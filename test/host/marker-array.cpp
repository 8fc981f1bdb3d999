// jit_array fixes the contents and the length of an array, and not its address.
//
// RUN: %cxx %opt %s %link -o program
// RUN: %run ./program | FileCheck %s

#include "Expect.h"

#include <proteus/JitInterface.h>
#include <sys/mman.h>

// CHECK-DAG: report: horner({{.*}} calls=7 specialized=7 variants=4
double horner(const double *Coefficients, unsigned Count, double X) {
  proteus::jit_array(Coefficients, Count);
  double Value = 0;
  for (unsigned I = 0; I < Count; ++I)
    Value = Value * X + Coefficients[I];
  return Value;
}

// CHECK-DAG: report: corner({{.*}} calls=3 specialized=3 variants=3
int corner(const short *Window, int Radius) {
  proteus::jit_array(Window, (2 * Radius + 1) * (2 * Radius + 1));
  return Window[4 * Radius * (Radius + 1)];
}

// CHECK-DAG: report: largest({{.*}} calls=2 specialized=2 variants=1
const int *largest(const int *Values) {
  proteus::jit_array(Values, 3);
  const int *Best = Values;
  for (int I = 1; I < 3; ++I)
    if (Values[I] > *Best)
      Best = Values + I;
  return Best;
}

// Elements after the fixed ones are read from memory.
// CHECK-DAG: report: lookUp({{.*}} calls=3 specialized=3 variants=1
int lookUp(const int *Table, int Index) {
  proteus::jit_array(Table, 2);
  return Table[Index];
}

struct Tap {
  char Offset;
  double Weight;
};

// CHECK-DAG: report: filter({{.*}} calls=2 specialized=2 variants=1
double filter(const Tap *Taps, const double *Signal) {
  proteus::jit_array(Taps, 2);
  return Taps[0].Weight * Signal[+Taps[0].Offset] +
         Taps[1].Weight * Signal[+Taps[1].Offset];
}

// The length is nonsense in calls that never reach the array.
// CHECK-DAG: report: guarded({{.*}} calls=4
// CHECK-DAG: fallback: guarded({{.*}}: array too large:
long guarded(const char *Bytes, long Total, long Parts) {
  if (!Bytes || Total < 0 || Parts == 0)
    return -1;
  proteus::jit_array(Bytes, Total / Parts);
  return Bytes[Total / Parts - 1];
}

int main() {
  double Poly[] = {1, 2, 3};
  const double Copy[] = {1, 2, 3};
  EXPECT(horner(Poly, 3, 10) == 123 && horner(Poly, 3, 1) == 6);
  EXPECT(horner(Copy, 3, 10) == 123);
  Poly[2] = 7;
  EXPECT(horner(Poly, 3, 10) == 127 && horner(Poly, 2, 10) == 12);
  EXPECT(horner(nullptr, 0, 10) == 0);

  // Nothing past the end is read: the next page is out of bounds.
  char *Pages = static_cast<char *>(mmap(nullptr, 8192, PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  EXPECT(mprotect(Pages + 4096, 4096, PROT_NONE) == 0);
  double *AtEdge = reinterpret_cast<double *>(Pages + 4096) - 2;
  AtEdge[0] = 1;
  AtEdge[1] = 2;
  EXPECT(horner(AtEdge, 2, 10) == 12);

  short Window[9] = {4, 0, 0, 0, 0, 0, 0, 0, 5};
  EXPECT(corner(Window, 0) == 4 && corner(Window, 1) == 5);
  Window[8] = 6;
  EXPECT(corner(Window, 1) == 6);

  int First[] = {1, 9, 2}, Second[] = {1, 9, 2};
  EXPECT(largest(First) == First + 1 && largest(Second) == Second + 1);
  EXPECT(lookUp(First, 1) == 9 && lookUp(First, 2) == 2);
  First[2] = 8;
  EXPECT(lookUp(First, 2) == 8);

  for (int Padding = 0; Padding < 2; ++Padding) {
    Tap Taps[2];
    __builtin_memset(Taps, Padding, sizeof Taps);
    for (int I = 0; I < 2; ++I) {
      Taps[I].Offset = 2 * I;
      Taps[I].Weight = 0.5;
    }
    EXPECT(filter(Taps, Copy) == 2);
  }

  static char Big[1 << 20];
  Big[sizeof Big - 1] = 3;
  EXPECT(guarded(Big, sizeof Big, 1) == 3);
  EXPECT(guarded(Big, 8, 0) == -1 && guarded(Big, -8, 1) == -1);
  EXPECT(guarded(nullptr, 8, 1) == -1);
}
