// A vector update with a few elements for each thread.

#include "../harness/Kernel.h"

KERNEL(1, 2)
void axpy(int N, int PerThread, float A, const float *X, float *Y) {
  int First = (blockIdx.x * blockDim.x + threadIdx.x) * PerThread;
  if (First + PerThread > N)
    return;
  for (int I = 0; I < PerThread; ++I)
    Y[First + I] = A * X[First + I] + Y[First + I];
}

#ifndef __CUDACC_RTC__
BENCHMARK(axpy) {
  const int N = 1 << 25, PerThread = 4;
  auto *X = Trial.input<float>(N, 0, 1);
  auto *Y = Trial.output<float>(N, 0, 1);
  Trial.measure(1e-6, [&] {
    LAUNCH(axpy, N / PerThread / 256, 256, N, PerThread, 0.5f, X, Y);
  });
}
#endif
