#include <proteus/JitInterface.h>
#include <stdio.h>

extern "C" int scale(int Factor, int X);

int shift(int Amount, int X) {
  proteus::jit_arg(Amount);
  return X + Amount;
}

int main() { printf("result %d\n", shift(2, scale(4, 10))); }
