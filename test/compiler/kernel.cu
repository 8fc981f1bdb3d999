// Launch shape, captures, shared arrays, variables, and the survey of scalars.
//
// REQUIRES: cuda
// RUN: %cuda -O2 -c %s -o object.o
// DEFINE: %{variant} = %compiler --variant object.o --block 64,2 --arch sm_90 --function

#include <proteus/JitInterface.h>

#define JIT(...) __global__ __attribute__((annotate("jit", ##__VA_ARGS__)))

// RUN: %{variant} shape --grid 5 --emit ptx \
// RUN:   | FileCheck %s --check-prefix=SHAPE --implicit-check-not=%ntid --implicit-check-not=nctaid
// SHAPE: .maxntid 128
// SHAPE: st.global.b32 {{.*}}, 640;
JIT() void shape(unsigned *Out) { *Out = blockDim.x * blockDim.y * gridDim.x; }

// The capture is folded although the closure, which is indexed at run time, is
// copied; and there is no local memory.
// RUN: %{variant} each --set Scale=7 --emit ptx \
// RUN:   | FileCheck %s --check-prefix=CAPTURE --implicit-check-not=.local
// CAPTURE: mul.lo.s32 {{.*}}, 7;
template <typename F> JIT() void each(F Body) {
  F Mine = Body;
  Mine(threadIdx.x);
}
void launch(int Scale, int *Out) {
  int Weights[8] = {1, 2, 3};
  each<<<1, 1>>>([=, Scale = proteus::jit_variable(Scale)] __device__(int I) {
    Out[I] = Scale * Weights[I % 8];
  });
}

// RUN: %{variant} tile --set N=10 --emit ptx | FileCheck %s --check-prefix=TILE
// TILE: .shared {{.*}}[40];
JIT(1) void tile(int N, int *Out) {
  int *Tile = proteus::shared_array<int, 1000>(N);
  Tile[threadIdx.x % N] = N;
  __syncthreads();
  *Out = Tile[*Out];
}

// RUN: %{variant} count --emit ptx \
// RUN:   | FileCheck %s --check-prefix=BOUND --implicit-check-not=Counter
// BOUND: .const .align 16 .b8 __proteus_bound[8];
// BOUND: ld.const.b64
__device__ int Counter;
JIT() void count() { ++Counter; }

// The program's table is aligned to 4 bytes only, whatever its copy could be.
// RUN: %{variant} publish --pointers apart --emit ptx \
// RUN:   | FileCheck %s --check-prefix=ALIGNED --implicit-check-not=.nc.v
// ALIGNED-COUNT-4: ld.global.nc.b32
static const __device__ int Rows[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
JIT() void publish(const int **Address, int *Out) {
  *Address = Rows;
  for (int I = 0; I < 4; ++I)
    Out[I] = Rows[threadIdx.x % 4 * 4 + I];
}

// RUN: %{variant} resample --emit survey | FileCheck %s --check-prefix=SURVEY \
// RUN:   --match-full-lines --implicit-check-not={{.}}
// SURVEY: Size.Count
// SURVEY: Size.Stride
// SURVEY: Period
struct Layout {
  int Count, Stride, Step;
};
JIT() void resample(Layout Size, int Period, float Scale, float *Out) {
  for (int I = 0; I < Size.Count; ++I)
    Out[I * Size.Stride % Period] = Scale * float(Size.Step);
}
