// What the compiler makes of pointer facts, and what it reports back.
//
// REQUIRES: cuda
// RUN: %cuda -O2 -c %s -o object.o
// DEFINE: %{variant} = %compiler --variant object.o --block 128 --arch sm_90 --disable start-early \
// DEFINE:   --function

#define JIT(...) __global__ __attribute__((annotate("jit", ##__VA_ARGS__)))

// RUN: %{variant} rows --set N=1000 --set Width=4 --pointers apart --emit ptx \
// RUN:   | FileCheck %s --check-prefix=APART --implicit-check-not=global.b32
// APART: ld.global.nc.v4
// APART: st.global.v4
//
// RUN: %{variant} rows --set N=1000 --set Width=4 --pointers same --emit ptx \
// RUN:   | FileCheck %s --check-prefix=SAME --implicit-check-not=.nc
// SAME-COUNT-4: st.global.b32
//
// RUN: %{variant} rows --set N=1000 --set Width=4 --pointers apart --emit summary \
// RUN:   | FileCheck %s --check-prefix=RANGES
// RANGES: In: read [0, 16000)
// RANGES: Out: written [0, 16000)
JIT(1, 2) void rows(int N, int Width, const float *In, float *Out) {
  int Row = blockIdx.x * blockDim.x + threadIdx.x;
  if (Row < N)
    for (int I = 0; I < Width; ++I)
      Out[Row * Width + I] = In[Row * Width + I] + 1;
}

// A pointer inside a struct counts too, and a load may go backwards.
// RUN: %{variant} backwards --pointers apart --emit summary | FileCheck %s --check-prefix=BACK
// BACK: Span.End: read [-512, 0)
struct Range {
  const int *Begin, *End;
};
JIT() void backwards(Range Span, int *Out) {
  Out[threadIdx.x] = Span.End[-1 - int(threadIdx.x)];
}

// A store through a pointer from memory may hit anything.
// RUN: %{variant} table --pointers apart --emit ptx \
// RUN:   | FileCheck %s --check-prefix=TABLE --implicit-check-not=.nc
// TABLE: ld.global.b32
// TABLE: st.{{.*}}b32
// TABLE: ld.global.b32
JIT() void table(const int *In, int *const *Table, int *Out) {
  *Table[0] = *In + 1;
  *Out = *In;
}

// Another thread writes between the barriers.
// RUN: %{variant} barrier --pointers apart --emit ptx | FileCheck %s --check-prefix=BARRIER
// BARRIER: ld.global.b32
// BARRIER-COUNT-2: bar.sync
// BARRIER: ld.global.b32
JIT() void barrier(int *Box, int *Out) {
  int Before = *Box;
  __syncthreads();
  if (threadIdx.x == 5)
    *Box = 42;
  __syncthreads();
  Out[threadIdx.x] = *Box - Before;
}
