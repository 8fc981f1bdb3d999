// A batch of small matrix products, one for each thread.

#include "../harness/Kernel.h"

KERNEL(1, 2)
void bgemm(int N, int Count, const float *A, const float *B, float *C) {
  int T = blockIdx.x * blockDim.x + threadIdx.x;
  if (T >= Count)
    return;
  long Base = (long)T * N * N;
  for (int I = 0; I < N; ++I)
    for (int J = 0; J < N; ++J) {
      C[Base + I * N + J] = 0;
      for (int K = 0; K < N; ++K)
        C[Base + I * N + J] += A[Base + I * N + K] * B[Base + K * N + J];
    }
}

#ifndef __CUDACC_RTC__
BENCHMARK(bgemm) {
  const int N = 4, Count = 1 << 21;
  const size_t Size = size_t{Count} * N * N;
  auto *A = Trial.input<float>(Size, 0, 1);
  auto *B = Trial.input<float>(Size, 0, 1);
  auto *C = Trial.output<float>(Size, 0, 1);
  Trial.measure(1e-5,
                [&] { LAUNCH(bgemm, Count / 128, 128, N, Count, A, B, C); });
}
#endif
