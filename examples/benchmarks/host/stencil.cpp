// A 3-D finite-difference Laplacian whose order is known only at run time.

#include "Measure.h"

#include <proteus/JitInterface.h>

__attribute__((noinline, annotate("jit", "Reach", "N"))) void
laplacian(int Reach, int N, const double *Coefficients, const double *In,
          double *Out) {
  proteus::jit_array(Coefficients, Reach + 1);
  for (int Z = Reach; Z < N - Reach; ++Z)
    for (int Y = Reach; Y < N - Reach; ++Y)
      for (int X = Reach; X < N - Reach; ++X) {
        const int I = (Z * N + Y) * N + X;
        double Sum = 3 * Coefficients[0] * In[I];
        for (int R = 1; R <= Reach; ++R)
          Sum += Coefficients[R] *
                 (In[I - R] + In[I + R] + In[I - R * N] + In[I + R * N] +
                  In[I - R * N * N] + In[I + R * N * N]);
        Out[I] = Sum;
      }
}

int main() {
  const int Reach = fromInput(2), N = fromInput(68);
  const double Coefficients[] = {-5.0 / 2, 4.0 / 3, -1.0 / 12};
  const auto In = sampleData<double>(N * N * N);
  std::vector<double> Out(In.size());
  measureKernel(
      Out, [&] { laplacian(Reach, N, Coefficients, In.data(), Out.data()); });
}
