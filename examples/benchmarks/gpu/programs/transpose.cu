// A loop over one index-heavy kernel that has no annotation. Its extents never
// change, and its scale is new at every launch.

#include "../harness/Kernel.h"

__global__ void transpose(long D0, long D1, long D2, long D3, long D4,
                          float Scale, const float *In, float *Out) {
  long T = blockIdx.x * (long)blockDim.x + threadIdx.x;
  if (T >= D0 * D1 * D2 * D3 * D4)
    return;
  long E = T % D4, D = T / D4 % D3, C = T / D4 / D3 % D2;
  long B = T / D4 / D3 / D2 % D1, A = T / D4 / D3 / D2 / D1;
  Out[(((D * D2 + C) * D1 + B) * D0 + A) * D4 + E] = Scale * In[T];
}

BENCHMARK(transpose) {
  const long D0 = 21, D1 = 23, D2 = 25, D3 = 27, D4 = 96;
  const long Size = D0 * D1 * D2 * D3 * D4;
  const int LaunchesPerStep = 20;
  auto *In = Trial.input<float>(Size, 0, 1);
  auto *Out = Trial.output<float>(Size);
  Trial.loop([&](int Step) {
    for (int I = 0; I < LaunchesPerStep; ++I) {
      float Scale = 1 + 1e-3f * float(Step * LaunchesPerStep + I);
      transpose<<<bench::blocksFor(Size, 256), 256>>>(D0, D1, D2, D3, D4, Scale,
                                                      In, Out);
    }
  });
}
