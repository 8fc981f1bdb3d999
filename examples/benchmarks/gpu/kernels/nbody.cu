// All-pairs forces in a run-time number of dimensions.

#include "../harness/Kernel.h"

KERNEL(1, 2) void nbody(int N, int Dim, const float *Pos, float *Force) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I >= N)
    return;
  for (int D = 0; D < Dim; ++D)
    Force[I * Dim + D] = 0;
  for (int J = 0; J < N; ++J) {
    float R2 = 1e-3f;
    for (int D = 0; D < Dim; ++D) {
      float Delta = Pos[J * Dim + D] - Pos[I * Dim + D];
      R2 += Delta * Delta;
    }
    float Inv = rsqrtf(R2);
    Inv = Inv * Inv * Inv;
    for (int D = 0; D < Dim; ++D)
      Force[I * Dim + D] += Inv * (Pos[J * Dim + D] - Pos[I * Dim + D]);
  }
}

#ifndef __CUDACC_RTC__
BENCHMARK(nbody) {
  const int N = 32768, Dim = 4;
  auto *Pos = Trial.input<float>(size_t{N} * Dim, 0, 1);
  auto *Force = Trial.output<float>(size_t{N} * Dim, 0, 1);
  Trial.measure(5e-4, [&] { LAUNCH(nbody, N / 128, 128, N, Dim, Pos, Force); });
}
#endif
