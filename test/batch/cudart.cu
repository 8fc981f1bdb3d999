// A program that nvcc built is batched, and cannot tell. This also shows that
// cudart makes no call between two launches that would end a batch.
//
// REQUIRES: gpu
// RUN: nvcc -arch=%arch -I%S/../harness %s -o static
// RUN: %gpu nvcc -arch=%arch -I%S/../harness %s -cudart=shared -Xlinker -rpath=%cuda_home/lib64 -o shared
// RUN: %gpu %prefix/bin/proteus-nvcc -arch=%arch -I%S/../harness %s -o attached
// RUN: PROTEUS_REPORT=report.json PROTEUS_REPORT_CALLS=1 %gpu %proteus run -- ./static
// RUN: %gpu %proteus report report.json | grep -E '^waits +[0-9]'
// RUN: export PROTEUS_BATCH=always PROTEUS_SUMMARY=1
// RUN: %gpu ./static
// RUN: %gpu %proteus run -- ./static
//
// Timed launches are not batched, and on a shared GPU most would be timed.
// RUN: export PROTEUS_TUNE=0 PROTEUS_AUTO=0 PROTEUS_ASYNC_COMPILATION=0
// RUN: %gpu %proteus run -- ./static 2>&1 | FileCheck %s
// RUN: export PROTEUS_AUTO=1 PROTEUS_FROZEN=1 PROTEUS_CACHE_DIR=none
// RUN: %gpu %proteus run -- ./shared 2>&1 | FileCheck %s
// RUN: %gpu ./attached 2>&1 | FileCheck %s
// CHECK: printed by the last kernel
// CHECK: proteus: batched {{[0-9][0-9][0-9][0-9]+}} of

#include "Expect.h"

#include <thread>
#include <unistd.h>

using Word = unsigned long long;

struct Terms {
  char Small;
  Word Large[40];
};

// A variant would need a copy of a constant before each launch, and no batch
// holds a copy.
__device__ Word Offset;

__global__ void mix(Word *Cell, Terms Given) {
  extern __shared__ Word Shared[];
  if (threadIdx.x != 0 || blockIdx.x != 0)
    return;
  Shared[0] = Given.Small + Given.Large[39] + blockDim.x + gridDim.x + Offset;
  *Cell = (*Cell * 3) + Shared[0];
}

__global__ void post(volatile Word *Flag, const Word *Cell) { *Flag = *Cell; }
__global__ void say() { printf("printed by the last kernel\n"); }

static Word *Cell, Expected, OffsetOnHost;

static void step(cudaStream_t Stream, int Turn) {
  for (int I = 0; I != 20; ++I) {
    Terms Given{char(I), {}};
    Given.Large[39] = Turn;
    const int Grid = 1 + (Turn % 5), Block = 32 * (1 + (I % 4));
    mix<<<Grid, Block, 8, Stream>>>(Cell, Given);
    EXPECT(cudaGetLastError() == cudaSuccess);
    Expected = (Expected * 3) + I + Turn + Block + Grid + OffsetOnHost;
  }
}

static void check() {
  Word Value = 0;
  EXPECT(cudaMemcpy(&Value, Cell, 8, cudaMemcpyDeviceToHost) == cudaSuccess);
  EXPECT(Value == Expected);
}

static void runOn(cudaStream_t Stream) {
  Word *Flag = nullptr;
  EXPECT(cudaHostAlloc(&Flag, 8, cudaHostAllocMapped) == cudaSuccess);
  for (int Turn = 0; Turn != 600; ++Turn) {
    step(Stream, Turn);
    if (Turn % 6 == 0) {
      check();
    } else if (Turn % 6 == 1) {
      std::thread(check).join();
    } else if (Turn % 6 == 2) {
      post<<<1, 1, 0, Stream>>>(Flag, Cell);
      while (*static_cast<volatile Word *>(Flag) != Expected) {
      }
    } else if (Turn % 6 == 3) {
      ++OffsetOnHost;
      EXPECT(cudaMemcpyToSymbol(Offset, &OffsetOnHost, 8) == cudaSuccess);
    } else if (Turn % 6 == 4) {
      mix<<<1, 2048, 8, Stream>>>(Cell, {});
      EXPECT(cudaGetLastError() != cudaSuccess);
    }
  }
  check();
}

int main() {
  alarm(120);
  for (int Round = 0; Round != 2; ++Round) {
    EXPECT(cudaDeviceReset() == cudaSuccess);
    Expected = OffsetOnHost = 0;
    EXPECT(cudaMalloc(&Cell, 8) == cudaSuccess);
    EXPECT(cudaMemset(Cell, 0, 8) == cudaSuccess);
    cudaStream_t Stream = nullptr;
    runOn(Stream);
    EXPECT(cudaStreamCreateWithPriority(&Stream, 0, -1) == cudaSuccess);
    runOn(Stream);
  }
  say<<<1, 1>>>();
  EXPECT(cudaDeviceSynchronize() == cudaSuccess);
  fflush(stdout);
  // The exit finds launches that are held.
  step(nullptr, 0);
}
