// Prints a result for each argument. STEP and the helper stand for any constant
// and any callee.

#include <stdio.h>
#include <stdlib.h>

#ifndef STEP
#define STEP 1
#endif
#ifndef TERM
#define TERM(I) (I)
#endif

static const int Step = STEP;

static long term(int I) { return TERM(I); }

__attribute__((annotate("jit", 1))) long sum(int N) {
  long Total = 0;
  for (int I = 1; I <= N; I += Step)
    Total += term(I);
  return Total;
}

int main(int Count, char **Words) {
  for (int I = 1; I < Count; ++I)
    printf("result %ld\n", sum(strtol(Words[I], NULL, 10)));
  return 0;
}
