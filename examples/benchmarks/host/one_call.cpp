// A process that makes one call and ends. spawn.cpp measures it.

__attribute__((noinline, annotate("jit", "N"))) int triangle(int N) {
  int Sum = 0;
  for (int I = 1; I <= N; ++I)
    Sum += I;
  return Sum;
}

int main(int Argc, char **) { return triangle(Argc + 3) != 10; }
