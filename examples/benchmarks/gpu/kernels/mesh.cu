// A matrix-free finite-element diffusion operator on an unstructured mesh. Each
// thread gathers an element's nodes, integrates, and scatters the residual.

#include "../harness/Kernel.h"

constexpr int MaxNodes = 27;

KERNEL(1, 2, 3, 4)
void mesh(int Elements, int NodesPerElement, int QuadraturePoints,
          double Conductivity, const int *Connectivity,
          const double *Coordinates, const double *ShapeGradient,
          const double *Weight, const double *Coefficient, const double *Field,
          double *Residual) {
  int E = blockIdx.x * blockDim.x + threadIdx.x;
  if (E >= Elements)
    return;
  double X[MaxNodes][3], U[MaxNodes], R[MaxNodes];
  for (int A = 0; A < NodesPerElement; ++A) {
    int Node = Connectivity[E * NodesPerElement + A];
    for (int D = 0; D < 3; ++D)
      X[A][D] = Coordinates[3 * Node + D];
    U[A] = Field[Node];
    R[A] = 0;
  }

  for (int Q = 0; Q < QuadraturePoints; ++Q) {
    const double *G = ShapeGradient + Q * NodesPerElement * 3;
    double J[3][3] = {}, Local[3] = {};
    for (int A = 0; A < NodesPerElement; ++A)
      for (int I = 0; I < 3; ++I) {
        Local[I] += G[3 * A + I] * U[A];
        for (int D = 0; D < 3; ++D)
          J[I][D] += G[3 * A + I] * X[A][D];
      }

    double Cofactor[3][3];
    for (int I = 0; I < 3; ++I)
      for (int D = 0; D < 3; ++D)
        Cofactor[I][D] =
            J[(I + 1) % 3][(D + 1) % 3] * J[(I + 2) % 3][(D + 2) % 3] -
            J[(I + 1) % 3][(D + 2) % 3] * J[(I + 2) % 3][(D + 1) % 3];
    double Volume = J[0][0] * Cofactor[0][0] + J[0][1] * Cofactor[0][1] +
                    J[0][2] * Cofactor[0][2];
    double Scale = Conductivity * Coefficient[E] * Weight[Q] / Volume;

    double Flux[3] = {};
    for (int D = 0; D < 3; ++D) {
      double Gradient = 0;
      for (int I = 0; I < 3; ++I)
        Gradient += Cofactor[I][D] * Local[I];
      for (int I = 0; I < 3; ++I)
        Flux[I] += Scale * Cofactor[I][D] * Gradient;
    }
    for (int A = 0; A < NodesPerElement; ++A)
      for (int I = 0; I < 3; ++I)
        R[A] += G[3 * A + I] * Flux[I];
  }

  for (int A = 0; A < NodesPerElement; ++A)
    atomicAdd(&Residual[Connectivity[E * NodesPerElement + A]], R[A]);
}

#ifndef __CUDACC_RTC__
namespace {

constexpr int Cells = 96, Side = Cells + 1, Nodes = Side * Side * Side;

/// Scrambles the numbers within runs of 256 nodes, as a mesh generator would.
int nodeNumber(int I, int J, int K) {
  int Plain = (K * Side + J) * Side + I;
  return Plain >= Nodes / 256 * 256
             ? Plain
             : Plain / 256 * 256 + Plain % 256 * 77 % 256;
}

std::vector<double> jitteredCoordinates() {
  std::vector<double> Coordinates(size_t{3} * Nodes);
  for (int N = 0; N < Nodes; ++N) {
    int Place[3] = {N % Side, N / Side % Side, N / Side / Side};
    size_t First = size_t{3} * nodeNumber(Place[0], Place[1], Place[2]);
    for (int D = 0; D < 3; ++D)
      Coordinates[First + D] = Place[D] + 0.25 * bench::uniform(D, N);
  }
  return Coordinates;
}

std::vector<int> hexahedra() {
  std::vector<int> Connectivity;
  for (int E = 0; E < Cells * Cells * Cells; ++E)
    for (int A = 0; A < 8; ++A)
      Connectivity.push_back(nodeNumber(E % Cells + A % 2,
                                        E / Cells % Cells + A / 2 % 2,
                                        E / Cells / Cells + A / 4));
  return Connectivity;
}

/// Of the trilinear shape functions, at the eight Gauss points.
std::vector<double> shapeGradients() {
  auto Sign = [](int Corner, int D) { return Corner >> D & 1 ? 1.0 : -1.0; };
  std::vector<double> Gradients;
  for (int Q = 0; Q < 8; ++Q)
    for (int A = 0; A < 8; ++A)
      for (int I = 0; I < 3; ++I) {
        double Value = Sign(A, I) / 8;
        for (int D : {(I + 1) % 3, (I + 2) % 3})
          Value *= 1 + Sign(A, D) * Sign(Q, D) / sqrt(3.0);
        Gradients.push_back(Value);
      }
  return Gradients;
}

} // namespace

BENCHMARK(mesh) {
  const int Elements = Cells * Cells * Cells;
  auto *Connectivity = Trial.table(hexahedra());
  auto *Coordinates = Trial.table(jitteredCoordinates());
  auto *Gradients = Trial.table(shapeGradients());
  auto *Weight = Trial.input<double>(8, 1, 1);
  auto *Coefficient = Trial.input<double>(Elements, 0.5, 2);
  auto *Field = Trial.input<double>(Nodes, 0, 1);
  auto *Residual = Trial.output<double>(Nodes);
  Trial.needsEveryBlock();
  Trial.measure(1e-10, [&] {
    LAUNCH(mesh, bench::blocksFor(Elements, 128), 128, Elements, 8, 8, 0.6,
           Connectivity, Coordinates, Gradients, Weight, Coefficient, Field,
           Residual);
  });
}
#endif
