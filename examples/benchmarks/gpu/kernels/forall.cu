// Two loops of a discrete-ordinates transport code, written against a small
// portability layer: a forall that takes a lambda, and views with strides.

#include "../harness/Kernel.h"

template <typename T> struct View {
  T *Data;
  int Strides[3];

  __device__ T &operator()(int I, int J, int K = 0) const {
    return Data[I * Strides[0] + J * Strides[1] + K * Strides[2]];
  }
};

constexpr int BlockSize = 256;

template <typename Body> KERNEL(1) void forall(int Count, Body Iteration) {
  Body Private = Iteration;
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < Count)
    Private(I);
}

template <typename Body> LAUNCHER(1) void execute(int Count, Body Iteration) {
#if defined(__CUDACC_RTC__)
  forall(Count, Iteration);
#elif defined(BENCH_REFERENCE)
  LAUNCH(forall, bench::blocksFor(Count, BlockSize), BlockSize, Count,
         Iteration);
#else
  forall<<<bench::blocksFor(Count, BlockSize), BlockSize>>>(Count, Iteration);
#endif
}

/// Takes the moments of the angular flux.
LAUNCHER(1, 2, 3, 4)
void toMoments(int Moments, int Directions, int Groups, int Zones,
               View<const double> Ell, View<const double> Psi,
               View<double> Phi) {
  execute(Moments * Groups * Zones,
          [=, FIXED(Directions), FIXED(Groups), FIXED(Zones)] ON_DEVICE(int I) {
            int Z = I % Zones, G = I / Zones % Groups, M = I / Zones / Groups;
            Phi(M, G, Z) = 0;
            for (int D = 0; D < Directions; ++D)
              Phi(M, G, Z) += Ell(M, D) * Psi(D, G, Z);
          });
}

/// Adds the particles that scatter into each energy group from the others.
LAUNCHER(1, 2, 3)
void scatter(int Moments, int Groups, int Zones, View<const double> Sigma,
             View<const double> Density, View<const double> Phi,
             View<double> Source) {
  execute(Moments * Groups * Zones, [=, FIXED(Groups),
                                     FIXED(Zones)] ON_DEVICE(int I) {
    int Z = I % Zones, G = I / Zones % Groups, M = I / Zones / Groups;
    for (int From = 0; From < Groups; ++From)
      Source(M, G, Z) += Density(0, Z) * Sigma(M, G, From) * Phi(M, From, Z);
  });
}

#ifndef __CUDACC_RTC__
BENCHMARK(forall) {
  const int Moments = 16, Directions = 48, Groups = 32, Zones = 20 * 20 * 20;
  auto In = [&](int A, int B, int C) {
    return View<const double>{Trial.input<double>(size_t(A) * B * C, 0, 1),
                              {B * C, C, 1}};
  };
  auto Out = [&](int A, int B, int C) {
    return View<double>{Trial.output<double>(size_t(A) * B * C, 0, 1),
                        {B * C, C, 1}};
  };
  auto Ell = In(Moments, Directions, 1), Psi = In(Directions, Groups, Zones);
  auto Sigma = In(Moments, Groups, Groups), Density = In(1, Zones, 1);
  auto OldPhi = In(Moments, Groups, Zones);
  auto Phi = Out(Moments, Groups, Zones), Source = Out(Moments, Groups, Zones);
  Trial.measure(1e-12, [&] {
    CALL(toMoments,
         bench::blocksFor(size_t{Moments} * Groups * Zones, BlockSize),
         BlockSize, Moments, Directions, Groups, Zones, Ell, Psi, Phi);
    CALL(scatter, bench::blocksFor(size_t{Moments} * Groups * Zones, BlockSize),
         BlockSize, Moments, Groups, Zones, Sigma, Density, OldPhi, Source);
  });
}
#endif
