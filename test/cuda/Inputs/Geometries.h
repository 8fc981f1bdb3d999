// What the kernels of generate_geometries.py call, and how they are run.

#ifndef PROTEUS_TEST_GEOMETRIES_H
#define PROTEUS_TEST_GEOMETRIES_H

#include "Differential.h"

#include <cuda_fp16.h>

/// No launch has more threads than a row has elements.
constexpr int Row = 8192;

struct Settings {
  int Limit;
  unsigned Weights[4];
  unsigned *Counters;
};

__device__ unsigned Variable[Watched::Words];
__constant__ Settings Tuning;

__device__ __noinline__ unsigned scramble(unsigned X) {
  return X & 1 ? X * 2654435761U : X >> 3;
}

__device__ __noinline__ unsigned threadInBlock() { return threadIdx.x; }

__device__ inline unsigned lane() {
  unsigned Lane = 0;
  asm("mov.u32 %0, %%laneid;" : "=r"(Lane));
  return Lane;
}

/// The carry passes between two statements.
__device__ inline unsigned withCarry(unsigned Left, unsigned Right) {
  asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(Left) : "r"(Right));
  asm volatile("addc.u32 %0, %0, 0;" : "+r"(Left));
  return Left;
}

struct Case {
  using Kernel = void(int N, int Width, int Free, const unsigned *In,
                      unsigned *Out, unsigned char *Bytes, Settings Given);

  const char *Name;
  Kernel *Function;
  dim3 Grid, Block;
  int N, Width;
  int Offset; ///< Of the pointers, in elements.
};

template <size_t Count> int runAll(const Case (&Cases)[Count]) {
  Differential Both(Variable);
  Settings Given{3, {2, 3, 5, 7}, Both.buffer<unsigned>(3)};
  OK(cudaMemcpyToSymbol(Tuning, &Given, sizeof(Given)));
  for (const Case &C : Cases)
    Both.check(C.Name, [&] {
      C.Function<<<C.Grid, C.Block>>>(
          C.N, C.Width, C.Width - 1, Both.buffer<unsigned>(0) + Row + C.Offset,
          Both.buffer<unsigned>(1) + C.Offset,
          Both.buffer<unsigned char>(2) + C.Offset, Given);
    });
  return Failed;
}

#endif
