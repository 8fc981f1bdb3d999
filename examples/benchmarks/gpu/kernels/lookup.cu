// Neutron cross sections from a windowed multipole library: for each nuclide of
// a material, sums the Doppler-broadened resonances near the neutron's energy.

#include "../harness/Kernel.h"

struct Complex {
  double Re, Im;
};
struct Pole {
  Complex Position, Total, Absorption, Fission;
  int Wave;
};
struct Window {
  double Total, Absorption, Fission;
  int FirstPole, EndPole;
};
struct Library {
  int Windows, Waves, MaxNuclides, SeriesTerms;
};

__device__ Complex operator+(Complex A, Complex B) {
  return {A.Re + B.Re, A.Im + B.Im};
}
__device__ Complex operator-(Complex A, Complex B) {
  return {A.Re - B.Re, A.Im - B.Im};
}
__device__ Complex operator*(double A, Complex B) {
  return {A * B.Re, A * B.Im};
}
__device__ Complex operator*(Complex A, Complex B) {
  return {A.Re * B.Re - A.Im * B.Im, A.Re * B.Im + A.Im * B.Re};
}
__device__ Complex operator/(Complex A, Complex B) {
  double Norm = B.Re * B.Re + B.Im * B.Im;
  return {(A.Re * B.Re + A.Im * B.Im) / Norm,
          (A.Im * B.Re - A.Re * B.Im) / Norm};
}

/// The Faddeeva function in the upper half plane: a Fourier series near the
/// origin, and Gauss-Hermite quadrature far from it.
__device__ Complex faddeeva(Complex Z, int Terms) {
  const double Pi = 3.141592653589793, Tau = 12;
  const Complex I{0, 1}, One{1, 0};
  if (sqrt(Z.Re * Z.Re + Z.Im * Z.Im) >= 6)
    return I * Z *
           (Complex{0.5124242247547685, 0} /
                (Z * Z - Complex{0.2752551286084110, 0}) +
            Complex{0.0517653587929878, 0} /
                (Z * Z - Complex{2.7247448713915890, 0}));
  Complex Phase = exp(-Tau * Z.Im) * Complex{cos(Tau * Z.Re), sin(Tau * Z.Re)};
  Complex Sum{0, 0};
  for (int N = 1; N <= Terms; ++N) {
    double Frequency2 = N * N * Pi * Pi;
    Sum = Sum + exp(-Frequency2 / (Tau * Tau)) *
                    (((N % 2 ? -1.0 : 1.0) * Phase - One) /
                     (Complex{Frequency2, 0} - Tau * Tau * (Z * Z)));
  }
  return I * ((One - Phase) / (Tau * Z) + 2 * Tau * (Z * Sum));
}

/// The hard-sphere phase shift of a partial wave.
__device__ double phaseShift(int Wave, double Rho) {
  if (Wave == 1)
    return Rho - atan(Rho);
  if (Wave == 2)
    return Rho - atan(3 * Rho / (3 - Rho * Rho));
  if (Wave == 3)
    return Rho - atan(Rho * (15 - Rho * Rho) / (15 - 6 * Rho * Rho));
  return Rho;
}

KERNEL(1, 2, 3, 4)
void lookup(int Neutrons, Library Sizes, bool Broaden, double Doppler,
            const double *Energy, const int *Material, const int *NuclideCount,
            const int *Nuclides, const double *Density, const double *Radius,
            const Window *Windows, const Pole *Poles, double *Sigma) {
  int N = blockIdx.x * blockDim.x + threadIdx.x;
  if (N >= Neutrons)
    return;
  double E = Energy[N];
  int M = Material[N];
  double Macro[4] = {0, 0, 0, 0};
  for (int K = 0; K < NuclideCount[M]; ++K) {
    int Nuclide = Nuclides[M * Sizes.MaxNuclides + K];
    Complex Factor[4];
    for (int L = 0; L < Sizes.Waves; ++L) {
      double Phi = phaseShift(L, Radius[Nuclide * Sizes.Waves + L] * sqrt(E));
      Factor[L] = {cos(2 * Phi), -sin(2 * Phi)};
    }

    Window Near = Windows[Nuclide * Sizes.Windows + (int)(E * Sizes.Windows)];
    double Total = E * Near.Total, Absorption = E * Near.Absorption,
           Fission = E * Near.Fission;
    for (int P = Near.FirstPole; P < Near.EndPole; ++P) {
      Pole Resonance = Poles[P];
      Complex Offset = Complex{sqrt(E), 0} - Resonance.Position;
      Complex Shape = Broaden ? faddeeva(Doppler * Offset, Sizes.SeriesTerms)
                              : Complex{0, 1} / (E * Offset);
      Total += (Resonance.Total * Shape * Factor[Resonance.Wave]).Re;
      Absorption += (Resonance.Absorption * Shape).Re;
      Fission += (Resonance.Fission * Shape).Re;
    }

    double Micro[4] = {Total, Absorption, Fission, Total - Absorption};
    for (int R = 0; R < 4; ++R)
      Macro[R] += Density[M * Sizes.MaxNuclides + K] * Micro[R];
  }
  for (int R = 0; R < 4; ++R)
    Sigma[4 * N + R] = Macro[R];
}

#ifndef __CUDACC_RTC__
BENCHMARK(lookup) {
  const int Neutrons = 150000, NuclideKinds = 68;
  const Library Sizes{100, 4, 34, 10};
  // Fuel, cladding, coolant, and structures that mix them.
  const std::vector<int> NuclideCount{34, 5, 4, 4, 27, 21, 21, 12, 9, 9};
  size_t Draws = 0;
  auto Random = [&] { return bench::uniform(99, Draws++); };
  auto Below = [&](size_t Limit) { return int(Random() * double(Limit)); };

  std::vector<Window> Windows;
  std::vector<Pole> Poles;
  for (int W = 0; W < NuclideKinds * Sizes.Windows; ++W) {
    int First = int(Poles.size()), End = First + 4 + Below(12);
    Windows.push_back({Random(), Random(), Random(), First, End});
    for (int P = First; P < End; ++P)
      Poles.push_back({{Random(), -0.001 - 0.05 * Random()},
                       {Random(), Random()},
                       {Random(), Random()},
                       {Random(), Random()},
                       Below(Sizes.Waves)});
  }
  std::vector<int> Materials(Neutrons),
      Members(NuclideCount.size() * Sizes.MaxNuclides);
  for (int &M : Materials)
    M = Below(NuclideCount.size());
  for (int &Nuclide : Members)
    Nuclide = Below(NuclideKinds);

  auto *Energy = Trial.input<double>(Neutrons, 0, 1);
  auto *Density = Trial.input<double>(Members.size(), 0, 1);
  auto *Radius =
      Trial.input<double>(size_t{NuclideKinds} * Sizes.Waves, 0.1, 1);
  auto *Material = Trial.table(Materials), *Counts = Trial.table(NuclideCount);
  auto *Nuclides = Trial.table(Members);
  auto *WindowTable = Trial.table(Windows);
  auto *PoleTable = Trial.table(Poles);
  auto *Sigma = Trial.output<double>(size_t{4} * Neutrons);
  Trial.measure(1e-9, [&] {
    LAUNCH(lookup, bench::blocksFor(Neutrons, 256), 256, Neutrons, Sizes, true,
           250.0, Energy, Material, Counts, Nuclides, Density, Radius,
           WindowTable, PoleTable, Sigma);
  });
}
#endif
