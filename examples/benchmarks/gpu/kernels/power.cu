// An iterated map with a run-time exponent.

#include "../harness/Kernel.h"

KERNEL(1, 2, 3)
void power(int N, int Steps, float Exponent, const float *X, float *Y) {
  int T = blockIdx.x * blockDim.x + threadIdx.x;
  if (T >= N)
    return;
  float V = X[T];
  for (int I = 0; I < Steps; ++I)
    V = powf(V, Exponent) * 0.5f + 0.25f;
  Y[T] = V;
}

#ifndef __CUDACC_RTC__
BENCHMARK(power) {
  const int N = 1 << 24;
  auto *X = Trial.input<float>(N, 0, 1);
  auto *Y = Trial.output<float>(N);
  Trial.measure(1e-5, [&] { LAUNCH(power, N / 256, 256, N, 8, 2.f, X, Y); });
}
#endif
