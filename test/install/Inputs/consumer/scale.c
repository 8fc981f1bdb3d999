__attribute__((annotate("jit", 1))) int scale(int Factor, int X) {
  return Factor * X;
}
