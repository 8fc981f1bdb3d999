// Swaps two axes of a four-dimensional tensor.

#include "../harness/Kernel.h"

KERNEL(1, 2, 3, 4)
void permute(long D0, long D1, long D2, long D3, const float *In, float *Out) {
  long T = blockIdx.x * (long)blockDim.x + threadIdx.x;
  if (T >= D0 * D1 * D2 * D3)
    return;
  long L = T % D3, K = T / D3 % D2, J = T / D3 / D2 % D1, I = T / D3 / D2 / D1;
  Out[((K * D1 + J) * D0 + I) * D3 + L] = In[T];
}

#ifndef __CUDACC_RTC__
BENCHMARK(permute) {
  const long D0 = 61, D1 = 67, D2 = 59, D3 = 128, Size = D0 * D1 * D2 * D3;
  auto *In = Trial.input<float>(Size, 0, 1);
  auto *Out = Trial.output<float>(Size);
  Trial.measure(0, [&] {
    LAUNCH(permute, bench::blocksFor(Size, 256), 256, D0, D1, D2, D3, In, Out);
  });
}
#endif
