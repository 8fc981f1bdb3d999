// One time step of the elastic wave equation in a varying medium, to fourth
// order in space, on a stretched grid with absorbing layers.

#include "../harness/Kernel.h"

/// A direction of the grid, seen from one point.
struct Axis {
  int Stride;
  double Spacing;
  const double *Stretch;
};

/// d/da ((MuWeight mu + LambdaWeight lambda) dF/da), in conservative form.
__device__ double along(const double *F, const double *Mu, const double *Lambda,
                        double MuWeight, double LambdaWeight, int P, Axis A) {
  double C[5];
  for (int K = -2; K <= 2; ++K)
    C[K + 2] = (MuWeight * Mu[P + K * A.Stride] +
                LambdaWeight * Lambda[P + K * A.Stride]) *
               A.Stretch[K];
  double Sum = (C[1] - 0.75 * (C[0] + C[2])) * (F[P - 2 * A.Stride] - F[P]) +
               (C[0] + C[3] + 3 * (C[1] + C[2])) * (F[P - A.Stride] - F[P]) +
               (C[1] + C[4] + 3 * (C[2] + C[3])) * (F[P + A.Stride] - F[P]) +
               (C[3] - 0.75 * (C[2] + C[4])) * (F[P + 2 * A.Stride] - F[P]);
  return A.Stretch[0] * Sum / (6 * A.Spacing * A.Spacing);
}

__device__ double slope(const double *F, int P, Axis A, double Near,
                        double Far) {
  return (Near * (F[P + A.Stride] - F[P - A.Stride]) +
          Far * (F[P + 2 * A.Stride] - F[P - 2 * A.Stride])) /
         A.Spacing;
}

/// d/da (C dF/db).
__device__ double across(const double *F, const double *C, int P, Axis A,
                         Axis B, double Near, double Far) {
  int S = A.Stride;
  double Inner = C[P + S] * slope(F, P + S, B, Near, Far) -
                 C[P - S] * slope(F, P - S, B, Near, Far);
  double Outer = C[P + 2 * S] * slope(F, P + 2 * S, B, Near, Far) -
                 C[P - 2 * S] * slope(F, P - 2 * S, B, Near, Far);
  return A.Stretch[0] * B.Stretch[0] * (Near * Inner + Far * Outer) / A.Spacing;
}

KERNEL(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17)
void stencil(int Nx, int Ny, int FirstI, int LastI, int FirstJ, int LastJ,
             int FirstK, int LastK, double Dx, double Dy, double Dz, double Dt,
             double Near, double Far, double Damping, bool Absorbing,
             bool Forced, double Amplitude, const double *U, const double *V,
             const double *W, const double *OldU, const double *OldV,
             const double *OldW, const double *Mu, const double *Lambda,
             const double *Rho, const double *ForceX, const double *ForceY,
             const double *ForceZ, const double *StretchX,
             const double *StretchY, const double *StretchZ,
             const double *SpongeX, const double *SpongeY,
             const double *SpongeZ, double *NewU, double *NewV, double *NewW) {
  int I = FirstI + blockIdx.x * blockDim.x + threadIdx.x;
  int J = FirstJ + blockIdx.y * blockDim.y + threadIdx.y;
  int K = FirstK + blockIdx.z * blockDim.z + threadIdx.z;
  if (I > LastI || J > LastJ || K > LastK)
    return;
  int P = (K * Ny + J) * Nx + I;
  Axis X{1, Dx, StretchX + I}, Y{Nx, Dy, StretchY + J},
      Z{Nx * Ny, Dz, StretchZ + K};

  double Loss =
      Absorbing ? Damping * Dt * (SpongeX[I] + SpongeY[J] + SpongeZ[K]) : 0;
  double Ax =
      along(U, Mu, Lambda, 2, 1, P, X) + along(U, Mu, Lambda, 1, 0, P, Y) +
      along(U, Mu, Lambda, 1, 0, P, Z) + across(V, Lambda, P, X, Y, Near, Far) +
      across(W, Lambda, P, X, Z, Near, Far) +
      across(V, Mu, P, Y, X, Near, Far) + across(W, Mu, P, Z, X, Near, Far);
  double Ay =
      along(V, Mu, Lambda, 1, 0, P, X) + along(V, Mu, Lambda, 2, 1, P, Y) +
      along(V, Mu, Lambda, 1, 0, P, Z) + across(U, Lambda, P, Y, X, Near, Far) +
      across(W, Lambda, P, Y, Z, Near, Far) +
      across(U, Mu, P, X, Y, Near, Far) + across(W, Mu, P, Z, Y, Near, Far);
  double Az =
      along(W, Mu, Lambda, 1, 0, P, X) + along(W, Mu, Lambda, 1, 0, P, Y) +
      along(W, Mu, Lambda, 2, 1, P, Z) + across(U, Lambda, P, Z, X, Near, Far) +
      across(V, Lambda, P, Z, Y, Near, Far) +
      across(U, Mu, P, X, Z, Near, Far) + across(V, Mu, P, Y, Z, Near, Far);
  if (Forced) {
    Ax += Amplitude * ForceX[P];
    Ay += Amplitude * ForceY[P];
    Az += Amplitude * ForceZ[P];
  }
  NewU[P] =
      (2 * U[P] - (1 - Loss) * OldU[P] + Dt * Dt * Ax / Rho[P]) / (1 + Loss);
  NewV[P] =
      (2 * V[P] - (1 - Loss) * OldV[P] + Dt * Dt * Ay / Rho[P]) / (1 + Loss);
  NewW[P] =
      (2 * W[P] - (1 - Loss) * OldW[P] + Dt * Dt * Az / Rho[P]) / (1 + Loss);
}

#ifndef __CUDACC_RTC__
BENCHMARK(stencil) {
  const int Nx = 196, Ny = 196, Nz = 132;
  const size_t Size = size_t{Nx} * Ny * Nz;
  double *Now[3], *Old[3], *Force[3], *Medium[3], *Stretch[3], *Sponge[3],
      *New[3];
  for (int D = 0; D < 3; ++D) {
    Now[D] = Trial.input<double>(Size, -1, 1);
    Old[D] = Trial.input<double>(Size, -1, 1);
    Force[D] = Trial.input<double>(Size, -1, 1);
    Medium[D] = Trial.input<double>(Size, 1, 3);
    Stretch[D] = Trial.input<double>(Nx, 0.8, 1);
    Sponge[D] = Trial.input<double>(Nx, 0, 1);
    New[D] = Trial.output<double>(Size);
  }
  const dim3 Block(32, 4, 2), Grid((Nx - 4) / 32, (Ny - 4) / 4, (Nz - 4) / 2);
  Trial.measure(1e-11, [&] {
    LAUNCH(stencil, Grid, Block, Nx, Ny, 2, Nx - 3, 2, Ny - 3, 2, Nz - 3, 0.03,
           0.03, 0.02, 0.004, 2.0 / 3, -1.0 / 12, 5.0, true, true, 0.7, Now[0],
           Now[1], Now[2], Old[0], Old[1], Old[2], Medium[0], Medium[1],
           Medium[2], Force[0], Force[1], Force[2], Stretch[0], Stretch[1],
           Stretch[2], Sponge[0], Sponge[1], Sponge[2], New[0], New[1], New[2]);
  });
}
#endif
