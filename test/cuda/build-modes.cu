// Debug and link-time-optimized builds are specialized, and a variant keeps the
// line information that compute-sanitizer and ncu show.
//
// REQUIRES: gpu
// RUN: %cuda -O0 -g %s %cuda_link -o debug
// RUN: %cuda -O2 -gline-tables-only -flto -fuse-ld=lld %s %cuda_link -o lto
// RUN: %run ./debug | FileCheck %s
// RUN: %run ./lto | FileCheck %s
//
// RUN: %compiler --variant debug --function smooth --set Radius=2 --block 8 \
// RUN:   --arch %arch --emit ptx | FileCheck %s --check-prefix=PTX
// RUN: %compiler --variant lto --function smooth --set Radius=2 --block 8 \
// RUN:   --arch %arch --emit ptx | FileCheck %s --check-prefix=PTX

#include "Inputs/Gpu.h"

#include <proteus/JitInterface.h>

struct Boundary {
  int Size;
  __device__ int wrap(int I) const { return (I + Size) % Size; }
};

__constant__ float Gain = 2;
static __device__ int Launches;

// CHECK: report: smooth({{.*}} calls=2 specialized=2 variants=2
__global__ void smooth(Boundary Edge, int Radius, const float *In, float *Out) {
  proteus::jit_arg(Radius);
  __shared__ float Tile[8];
  Tile[threadIdx.x] = sqrtf(In[threadIdx.x]);
  __syncthreads();
  float Sum = 0;
  for (int I = -Radius; I <= Radius; ++I)
    Sum += Tile[Edge.wrap(threadIdx.x + I)];
  // PTX-DAG: .loc {{[0-9]+}} [[@LINE+1]] {{[0-9]+}}
  Out[threadIdx.x] = Gain * Sum;
  // PTX-DAG: .file {{.*}}build-modes.cu
  if (threadIdx.x == 0)
    ++Launches;
}

// CHECK: report: void once<{{.*}} calls=1 specialized=1
template <typename F> __global__ JIT() void once(F Body) { Body(); }

int main() {
  float *In = holding<float>({1, 4, 9, 16, 25, 36, 49, 64}),
        *Out = zeros<float>(8);
  smooth<<<1, 8>>>({8}, 1, In, Out);
  SAME(load(Out), 2 * (8 + 1 + 2));
  smooth<<<1, 8>>>({8}, 2, In, Out);
  SAME(load(Out + 7), 2 * (6 + 7 + 8 + 1 + 2));
  once<<<1, 1>>>(
      [Out, N = proteus::jit_variable(21)] __device__ { *Out = N * Launches; });
  SAME(load(Out), 42);
  return Failed;
}
