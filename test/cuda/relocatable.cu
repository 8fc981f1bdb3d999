// With -fgpu-rdc a kernel's callees and variables lie in other files, in a
// static library, and in a member that was built without the plugin.
//
// REQUIRES: gpu
// RUN: split-file %s parts && cd parts
// RUN: %cuda -O2 -fgpu-rdc -I%S/Inputs -c main.cu near.cu far.cu
// RUN: %plain_cuda -O2 -fgpu-rdc -c opaque.cu
// RUN: ar rc libdevice-code.a far.o opaque.o
// RUN: %cuda -fgpu-rdc --offload-link main.o near.o libdevice-code.a \
// RUN:   %cuda_link -o program
// RUN: %run ./program | FileCheck %s
//
// The callees' IR is linked in, so no call is left.
// RUN: %compiler --variant program --function chain --set N=2 --block 1 \
// RUN:   --arch %arch --emit ptx | FileCheck %s --check-prefix=PTX \
// RUN:   --implicit-check-not=call
// PTX: .entry {{.*}}chain
//
// CHECK: folded two files away: 1
// CHECK: report: chain({{.*}} calls=2 specialized=2 variants=2
// CHECK: report: fromLibrary({{.*}} calls=1 specialized=1
// CHECK: report: intoOpaque({{.*}} calls=1 specialized={{1|0.*[[:space:]]fallback: intoOpaque}}
// CHECK: report: overridden({{.*}} calls=1 specialized=1

//--- main.cu
#include "Gpu.h"

extern __device__ int Counter, SawConstant;
extern __constant__ int Scale;
__device__ int nearStep(int N);
__device__ int opaqueStep(int N);
void launchFromLibrary(int *Out);

static __device__ int Private = 1;

__global__ JIT(1) void chain(int N, int *Out) {
  Out[0] = nearStep(N) + Private++;
  Out[1] = Counter;
  Out[2] = SawConstant;
}

__global__ JIT(1) void intoOpaque(int N, int *Out) {
  Counter += N;
  Out[0] = opaqueStep(N);
  Out[1] = Counter;
}

__attribute__((weak)) __device__ int replaceable() { return -1; }

__global__ JIT(1) void overridden(int N, int *Out) { *Out = N * replaceable(); }

int main() {
  int *Out = zeros(3), Thousand = 1000;
  chain<<<1, 1>>>(2, Out);
  SAME(load(Out), 2 * 100 + 30 + 20 + 1);
  OK(cudaMemcpyToSymbol(Scale, &Thousand, sizeof(int)));
  chain<<<1, 1>>>(3, Out);
  SAME(load(Out), 3 * 1000 + 31 + 21 + 2);
  SAME(load(Out + 1), 2);
  printf("folded two files away: %d\n", load(Out + 2));

  launchFromLibrary(Out);
  SAME(load(Out), 5 + 32);
  intoOpaque<<<1, 1>>>(4, Out);
  SAME(load(Out), 4 + 6);
  SAME(load(Out + 1), 12);
  overridden<<<1, 1>>>(6, Out);
  SAME(load(Out), 42);
  return Failed;
}

//--- near.cu
__device__ int farStep(int N);

__device__ int Counter;
__constant__ int Scale = 100;
static __device__ int Private = 20;

__device__ int nearStep(int N) { return farStep(N) + Private++; }
__device__ int replaceable() { return 7; }

//--- far.cu
#include "Gpu.h"

extern __device__ int Counter;
extern __constant__ int Scale;
__device__ int SawConstant;
static __device__ int Private = 30;

__device__ int farStep(int N) {
  ++Counter;
  SawConstant = FOLDED(N);
  return N * Scale + Private++;
}

__global__ JIT(1) void fromLibrary(int N, int *Out) { *Out = N + Private; }
void launchFromLibrary(int *Out) { fromLibrary<<<1, 1>>>(5, Out); }

//--- opaque.cu
extern __device__ int Counter;

__device__ int opaqueStep(int N) {
  int Before = Counter;
  Counter *= 2;
  return N + Before;
}
