// Prints the triangular number of each argument, from a variant for each.

#include <stdio.h>
#include <stdlib.h>

__attribute__((annotate("jit", "Rows"), noinline)) long triangle(int Rows) {
  long Sum = 0;
  for (int Row = 1; Row <= Rows; ++Row)
    Sum += Row;
  return Sum;
}

int main(int Count, char **Words) {
  for (int I = 1; I < Count; ++I)
    printf("result %ld\n", triangle((int)strtol(Words[I], NULL, 10)));
  return 0;
}
