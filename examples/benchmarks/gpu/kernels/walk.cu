// Solves a diffusion problem with absorption inside an ellipsoid by Monte
// Carlo: from each point, walkers move at random until they reach the surface.

#include "../harness/Kernel.h"

__device__ double nextUniform(unsigned long long &State) {
  State = State * 6364136223846793005ULL + 1442695040888963407ULL;
  return (double)(State >> 11) / 9007199254740992.0;
}

__device__ double radiusSquared(double X, double Y, double Z, double A,
                                double B, double C) {
  return X * X / (A * A) + Y * Y / (B * B) + Z * Z / (C * C);
}

KERNEL(1, 2, 3, 4, 5, 6, 7, 8, 9, 10)
void walk(int Points, int Walkers, int MaxSteps, double A, double B, double C,
          double Diffusivity, double Absorption, double TimeStep,
          bool Trapezoidal, unsigned long long Seed, const double *Start,
          double *Solution, double *ExitTime) {
  int P = blockIdx.x * blockDim.x + threadIdx.x;
  if (P >= Points)
    return;
  unsigned long long State = Seed + 0x9e3779b97f4a7c15ULL * P;
  Solution[P] = 0;
  ExitTime[P] = 0;
  for (int W = 0; W < Walkers; ++W) {
    double X = A * Start[3 * P], Y = B * Start[3 * P + 1],
           Z = C * Start[3 * P + 2];
    double Radius2 = radiusSquared(X, Y, Z, A, B, C);
    double Weight = 1;
    int Steps = 0;
    while (Radius2 < 1 && Steps < MaxSteps) {
      // A uniform step with the variance of Brownian motion.
      double Width = sqrt(24 * Diffusivity * TimeStep);
      X += Width * (nextUniform(State) - 0.5);
      Y += Width * (nextUniform(State) - 0.5);
      Z += Width * (nextUniform(State) - 0.5);
      double Before = Absorption * (1 + Radius2);
      Radius2 = radiusSquared(X, Y, Z, A, B, C);
      double After = Absorption * (1 + Radius2);
      Weight *= exp(-TimeStep * (Trapezoidal ? (Before + After) / 2 : Before));
      ++Steps;
    }
    Solution[P] += Weight * (2 + X / A) / Walkers;
    ExitTime[P] += Steps * TimeStep / Walkers;
  }
}

#ifndef __CUDACC_RTC__
BENCHMARK(walk) {
  const int Points = 200000;
  auto *Start = Trial.input<double>(size_t{3} * Points, -0.5, 0.5);
  auto *Solution = Trial.output<double>(Points);
  auto *ExitTime = Trial.output<double>(Points);
  Trial.measure(1e-10, [&] {
    LAUNCH(walk, bench::blocksFor(Points, 128), 128, Points, 8, 10000, 3.1, 2.3,
           1.2, 0.7, 0.4, 0.01, true, 20240229ULL, Start, Solution, ExitTime);
  });
}
#endif
