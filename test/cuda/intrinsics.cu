// Atomics, warp intrinsics, inline PTX, recursion and textures in variants.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: %run ./program | FileCheck %s

#include "Inputs/Gpu.h"

struct Totals {
  int Largest;
  unsigned Wrapped, Bits;
  unsigned long long Swapped;
  float Single;
  double Double;
};

// CHECK-DAG: report: atomics({{.*}} calls=1 specialized=1
__global__ JIT(1) void atomics(int Step, Totals *Out) {
  __shared__ int InBlock;
  if (threadIdx.x == 0)
    InBlock = 0;
  __syncthreads();
  atomicMax(&Out->Largest, atomicAdd_block(&InBlock, Step));
  atomicInc(&Out->Wrapped, 99);
  atomicOr(&Out->Bits, 1U << threadIdx.x % Step);
  atomicAdd(&Out->Single, 0.5f * Step);
  atomicAdd_system(&Out->Double, 0.25 * Step);
  unsigned long long Guess = 0, Found = 0;
  do {
    Guess = Found;
    Found = atomicCAS(&Out->Swapped, Guess, Guess + Step);
  } while (Found != Guess);
}

static void atomicOperations() {
  Totals *Out = zeros<Totals>();
  atomics<<<2, 64>>>(3, Out);
  Totals Got = load(Out);
  SAME(Got.Largest, 189);
  SAME(Got.Wrapped, 28);
  SAME(Got.Bits, 7);
  SAME(Got.Single, 192);
  SAME(Got.Double, 96);
  SAME(Got.Swapped, 384);
}

// CHECK-DAG: report: warp({{.*}} calls=2 specialized=2
__global__ JIT(1) void warp(int Width, unsigned *Out) {
  unsigned Lane = threadIdx.x % warpSize, Sum = Lane;
  for (int Distance = Width / 2; Distance; Distance /= 2)
    Sum += __shfl_xor_sync(~0U, Sum, Distance, Width);
  unsigned Leaders = __ballot_sync(~0U, Lane % Width == 0);
  unsigned Peers = __match_any_sync(~0U, Lane / Width);
  if (Lane % Width == 0)
    Sum += 1000 * __shfl_sync(Leaders, Lane, 32 - Width);
  if (threadIdx.x == 32) {
    Out[0] = Sum;
    Out[1] = __popc(Leaders);
    Out[2] = __popc(Peers);
  }
}

static void warpOperations() {
  unsigned *Out = zeros<unsigned>(3);
  for (int Width : {4, 32}) {
    warp<<<1, 64>>>(Width, Out);
    SAME(load(Out), Width * (Width - 1) / 2 + 1000 * (32 - Width));
    SAME(load(Out + 1), 32 / Width);
    SAME(load(Out + 2), Width);
  }
}

// Each unrolled copy declares a register, and one statement writes memory.
// CHECK-DAG: report: assembly({{.*}} calls=1 specialized=1
__global__ JIT(1) void assembly(int Rounds, unsigned *Out) {
  unsigned Value, Before = *Out;
  asm("mov.u32 %0, %%ntid.x;" : "=r"(Value));
  for (int I = 0; I < Rounds; ++I)
    asm("{ .reg .u32 twice; shl.b32 twice, %0, 1; add.u32 %0, twice, %1; }"
        : "+r"(Value)
        : "r"(Rounds));
  asm volatile("st.u32 [%0], %1;" ::"l"(Out), "r"(Value) : "memory");
  Out[1] = *Out - Before;
}

__device__ int fibonacci(int N) {
  return N < 2 ? N : fibonacci(N - 1) + fibonacci(N - 2);
}

// CHECK-DAG: report: recursive({{.*}} calls=1 specialized=1
__global__ JIT(1) void recursive(int N, unsigned *Out) {
  Out[threadIdx.x] = fibonacci(N + threadIdx.x);
}

static void assemblyAndRecursion() {
  unsigned *Out = holding({1U, 0U});
  assembly<<<1, 1>>>(3, Out);
  SAME(load(Out + 1), 28);
  recursive<<<1, 2>>>(9, Out);
  SAME(load(Out + 1), 55);
}

// CHECK-DAG: report: paint({{.*}} calls=1 specialized=1
__global__ JIT(2) void paint(cudaSurfaceObject_t Surface, int Scale) {
  surf2Dwrite(float(Scale * threadIdx.y + threadIdx.x), Surface,
              4 * threadIdx.x, threadIdx.y);
}

// CHECK-DAG: report: sample({{.*}} calls=2 specialized=2
__global__ JIT(1, 2) void sample(cudaTextureObject_t Texture, float X,
                                 float *Out) {
  *Out = tex2D<float>(Texture, X, 2.5f);
}

static void texturesAndSurfaces() {
  cudaChannelFormatDesc Format = cudaCreateChannelDesc<float>();
  cudaResourceDesc Image{};
  Image.resType = cudaResourceTypeArray;
  OK(cudaMallocArray(&Image.res.array.array, &Format, 4, 4,
                     cudaArraySurfaceLoadStore));
  cudaSurfaceObject_t Surface = 0;
  OK(cudaCreateSurfaceObject(&Surface, &Image));
  paint<<<1, dim3(4, 4)>>>(Surface, 10);

  float *Out = zeros<float>();
  for (auto Filter : {cudaFilterModePoint, cudaFilterModeLinear}) {
    cudaTextureDesc Sampling{};
    Sampling.filterMode = Filter;
    cudaTextureObject_t Texture = 0;
    OK(cudaCreateTextureObject(&Texture, &Image, &Sampling, nullptr));
    sample<<<1, 1>>>(Texture, 1.75f, Out);
    SAME(load(Out), Filter == cudaFilterModePoint ? 21 : 21.25);
  }
}

int main() {
  atomicOperations();
  warpOperations();
  assemblyAndRecursion();
  texturesAndSurfaces();
  return Failed;
}
