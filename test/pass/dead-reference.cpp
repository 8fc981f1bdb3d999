// The program links although a symbol is undefined, because the optimizer
// removes its only use. The table of addresses must not bring it back.
//
// RUN: %cxx -O2 %s %link -o program
// RUN: %run ./program | FileCheck %s
// CHECK: report: scale(int): calls=1 specialized=1

void neverDefined();

static bool broken(int Size) { return Size != sizeof(int); }

__attribute__((annotate("jit", 1))) int scale(int K) {
  if (broken(4))
    neverDefined();
  return 3 * K;
}

int main() { return scale(2) - 6; }
