// Steps of the Adam optimizer, with bias correction. Built with fast math.

#include "../harness/Kernel.h"

enum class WeightDecay { Coupled, Decoupled };

KERNEL(1, 2, 3, 4, 5, 6, 7, 8, 9)
void adam(long Count, int Steps, float Rate, float Beta1, float Beta2,
          float Epsilon, float LossScale, float Decay, WeightDecay Mode,
          const float *Gradient, float *Mean, float *Variance, float *Weight) {
  for (long I = blockIdx.x * (long)blockDim.x + threadIdx.x; I < Count;
       I += (long)gridDim.x * blockDim.x) {
    for (int Step = 1; Step <= Steps; ++Step) {
      float G = Gradient[I] / LossScale;
      if (Mode == WeightDecay::Coupled)
        G += Decay * Weight[I];
      Mean[I] = Beta1 * Mean[I] + (1 - Beta1) * G;
      Variance[I] = Beta2 * Variance[I] + (1 - Beta2) * G * G;
      float UnbiasedMean = Mean[I] / (1 - powf(Beta1, (float)Step));
      float UnbiasedVariance = Variance[I] / (1 - powf(Beta2, (float)Step));
      float Update = UnbiasedMean / (sqrtf(UnbiasedVariance) + Epsilon);
      if (Mode == WeightDecay::Decoupled)
        Update += Decay * Weight[I];
      Weight[I] -= Rate * Update;
    }
  }
}

#ifndef __CUDACC_RTC__
BENCHMARK(adam) {
  const long Count = 4000000;
  auto *Gradient = Trial.input<float>(Count, -128, 128);
  auto *Mean = Trial.output<float>(Count, -0.1, 0.1);
  auto *Variance = Trial.output<float>(Count, 0.01, 0.1);
  auto *Weight = Trial.output<float>(Count, -1, 1);
  Trial.measure(1e-3, [&] {
    LAUNCH(adam, bench::blocksFor(Count, 256), 256, Count, 50, 1e-3f, 0.9f,
           0.999f, 1e-8f, 256.f, 0.01f, WeightDecay::Decoupled, Gradient, Mean,
           Variance, Weight);
  });
}
#endif
