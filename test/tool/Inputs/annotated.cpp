#include <proteus/JitInterface.h>

__attribute__((annotate("jit", 1, "Count"))) double scale(double Gain, double X,
                                                          int Count) {
  return Gain * X * Count;
}

int sum(const int *Terms, int Length) {
  proteus::jit_array(Terms, Length);
  int Total = 0;
  for (int I = 0; I < Length; ++I)
    Total += Terms[I];
  return Total;
}

__attribute__((annotate("jit", 1))) int first(int Value, ...) { return Value; }

int plain() { return 0; }
