// Bulk cloud microphysics, a column of the atmosphere for each thread: rain
// falls, cloud turns to rain, rain evaporates or freezes, and vapour condenses.

#include "../harness/Kernel.h"

constexpr int MaxLevels = 80;

KERNEL(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13)
void microphysics(int Columns, int Levels, int Substeps, float Dt,
                  float GasConstant, float HeatCapacity, float LatentHeat,
                  float FallSpeed, float FallExponent, float AccretionExponent,
                  float CloudThreshold, bool Evaporation, bool Freezing,
                  const float *Thickness, const float *Pressure,
                  const float *Theta, const float *Vapour, const float *Cloud,
                  const float *Rain, float *NewTheta, float *NewVapour,
                  float *NewCloud, float *NewRain, float *Precipitation) {
  int Column = blockIdx.x * blockDim.x + threadIdx.x;
  if (Column >= Columns)
    return;
  float Exner[MaxLevels], Temperature[MaxLevels], Density[MaxLevels];
  float Qr[MaxLevels], Flux[MaxLevels + 1];
  for (int K = 0; K < Levels; ++K) {
    int P = K * Columns + Column;
    Exner[K] = powf(Pressure[P] / 1e5f, GasConstant / HeatCapacity);
    Temperature[K] = Theta[P] * Exner[K];
    Density[K] =
        Pressure[P] / (GasConstant * Temperature[K] * (1 + 0.61f * Vapour[P]));
    Qr[K] = Rain[P];
  }

  Precipitation[Column] = 0;
  Flux[Levels] = 0;
  for (int Step = 0; Step < Substeps; ++Step) {
    for (int K = 0; K < Levels; ++K) {
      float Speed = FallSpeed * powf(1e-3f * Density[K] * Qr[K], FallExponent) *
                    sqrtf(Density[0] / Density[K]);
      Flux[K] = Density[K] * Qr[K] * Speed;
    }
    for (int K = 0; K < Levels; ++K)
      Qr[K] = fmaxf(Qr[K] + Dt / Substeps * (Flux[K + 1] - Flux[K]) /
                                (Density[K] * Thickness[K]),
                    0.f);
    Precipitation[Column] += Flux[0] * Dt / Substeps;
  }

  for (int K = 0; K < Levels; ++K) {
    int P = K * Columns + Column;
    float T = Temperature[K], Qv = Vapour[P], Qc = Cloud[P];
    float Collected = Dt * (1e-3f * fmaxf(Qc - CloudThreshold, 0.f) +
                            2.2f * Qc * powf(Qr[K], AccretionExponent));
    Collected = fminf(Collected, Qc);
    Qc -= Collected;
    Qr[K] += Collected;

    float Partial = 611.2f * expf(6816.f * (1 / 273.15f - 1 / T) +
                                  5.1309f * logf(273.15f / T));
    float Saturation = 0.622f * Partial / (Pressure[P] - Partial);
    float Slope = Saturation * LatentHeat / (461.5f * T * T);
    float Condensed =
        fmaxf((Qv - Saturation) / (1 + Slope * LatentHeat / HeatCapacity), -Qc);

    float Evaporated = 0;
    if (Evaporation && Qv < Saturation) {
      float Content = 1e-3f * Density[K] * Qr[K];
      float Ventilation = 1.6f + 124.9f * powf(Content, 0.2046f);
      float Resistance = 5.4e5f + 2.55e8f / (Pressure[P] * Saturation);
      Evaporated = Dt * (1 - Qv / Saturation) * Ventilation *
                   powf(Content, 0.525f) / (1e-3f * Density[K] * Resistance);
      Evaporated = fminf(Evaporated, Qr[K]);
    }
    Qr[K] -= Evaporated;
    float Frozen = 0;
    if (Freezing && T < 273.15f)
      Frozen =
          Qr[K] * fminf(1e-7f * Dt * (expf(0.66f * (273.15f - T)) - 1), 1.f);

    float Heat = LatentHeat * (Condensed - Evaporated) + 3.34e5f * Frozen;
    NewTheta[P] = Theta[P] + Heat / (HeatCapacity * Exner[K]);
    NewVapour[P] = Qv - Condensed + Evaporated;
    NewCloud[P] = Qc + Condensed;
    NewRain[P] = Qr[K] - Frozen;
  }
}

#ifndef __CUDACC_RTC__
BENCHMARK(microphysics) {
  const int Columns = 360 * 360, Levels = 60;
  const size_t Size = size_t{Columns} * Levels;
  auto *Thickness = Trial.input<float>(Levels, 150, 400);
  auto *Pressure = Trial.input<float>(Size, 6e4, 1e5);
  auto *Theta = Trial.input<float>(Size, 290, 305);
  auto *Vapour = Trial.input<float>(Size, 2e-3, 1.5e-2);
  auto *Cloud = Trial.input<float>(Size, 0, 2e-3);
  auto *Rain = Trial.input<float>(Size, 1e-5, 3e-3);
  auto *NewTheta = Trial.output<float>(Size),
       *NewVapour = Trial.output<float>(Size);
  auto *NewCloud = Trial.output<float>(Size),
       *NewRain = Trial.output<float>(Size);
  auto *Precipitation = Trial.output<float>(Columns);
  Trial.measure(2e-3, [&] {
    LAUNCH(microphysics, bench::blocksFor(Columns, 128), 128, Columns, Levels,
           4, 20.f, 287.f, 1004.f, 2.5e6f, 36.34f, 0.1364f, 0.875f, 1e-3f, true,
           true, Thickness, Pressure, Theta, Vapour, Cloud, Rain, NewTheta,
           NewVapour, NewCloud, NewRain, Precipitation);
  });
}
#endif
