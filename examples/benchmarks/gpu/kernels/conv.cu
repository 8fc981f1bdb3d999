// A two-dimensional convolution with a run-time radius.

#include "../harness/Kernel.h"

KERNEL(1, 2, 3)
void conv(int W, int H, int R, const float *In, const float *Taps, float *Out) {
  int X = blockIdx.x * blockDim.x + threadIdx.x,
      Y = blockIdx.y * blockDim.y + threadIdx.y;
  if (X < R || Y < R || X >= W - R || Y >= H - R)
    return;
  float Sum = 0;
  for (int J = -R; J <= R; ++J)
    for (int I = -R; I <= R; ++I)
      Sum += In[(Y + J) * W + X + I] * Taps[(J + R) * (2 * R + 1) + I + R];
  Out[Y * W + X] = Sum;
}

#ifndef __CUDACC_RTC__
BENCHMARK(conv) {
  const int W = 8192, H = 4096, R = 3;
  auto *In = Trial.input<float>(size_t{W} * H, 0, 1);
  auto *Taps = Trial.input<float>(size_t{2 * R + 1} * (2 * R + 1), 0, 1);
  auto *Out = Trial.output<float>(size_t{W} * H);
  Trial.measure(1e-5, [&] {
    LAUNCH(conv, dim3(W / 32, H / 8), dim3(32, 8), W, H, R, In, Taps, Out);
  });
}
#endif
