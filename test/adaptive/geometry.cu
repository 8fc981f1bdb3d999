// The tuner finds a geometry, and launches with it where that is allowed. A
// fake driver stands in for the GPU.
//
// REQUIRES: cuda
// RUN: %cuda -O2 -c %s -o program.o
// RUN: %S/../runtime/Inputs/link-with-fake-cuda %prefix program.o
// RUN: export LD_LIBRARY_PATH=.:$LD_LIBRARY_PATH
// RUN: PROTEUS_TUNE=1 %run ./program 80
//
// A later run starts with the winner, and so does one with the exported file.
// RUN: %run ./program 1 small
// RUN: %proteus tuned -o tuned.json
// RUN: FileCheck %s < tuned.json
// CHECK: "Geometry": "128/4"
// RUN: rm -r .proteus
// RUN: PROTEUS_TUNED_KERNELS=tuned.json %run ./program 1
//
// RUN: echo '{"scale": {"Geometry": "128/0", "Constants": [[0, 4]]}}' > bad.json
// RUN: PROTEUS_TUNED_KERNELS=bad.json not ./program 1 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: bad.json:1:24: Geometry must be a block of up to 1024 threads
// BAD: bad.json:1:46: Constants must be a list of [variable, offset, size, bits]

#include "Expect.h"

#include <cstdint>

extern "C" unsigned LastGrid, LastBlock, FastGrid;

__global__ __attribute__((annotate("jit"))) void scale(float *Cells) {
  Cells[blockIdx.x * blockDim.x + threadIdx.x] *= 2;
}

static bool launchesAs(unsigned Grid, unsigned Block, unsigned Blocks,
                       unsigned Attributes = 0) {
  auto *Cells = reinterpret_cast<float *>(uintptr_t{1} << 24);
  void *Args[] = {&Cells};
  cudaLaunchAttribute Cluster{};
  Cluster.id = cudaLaunchAttributeClusterDimension;
  Cluster.val.clusterDim = {2, 1, 1};
  cudaLaunchConfig_t Config{Blocks, 256, 0, nullptr, &Cluster, Attributes};
  cudaLaunchKernelExC(&Config, reinterpret_cast<void *>(scale), Args);
  return LastGrid == Grid && LastBlock == Block;
}

int main(int Count, char **Words) {
  FastGrid = 2000;
  for (long Left = strtol(Words[1], nullptr, 10); Left > 1; --Left)
    launchesAs(0, 0, 4000);
  EXPECT(launchesAs(2000, 128, 4000));
  EXPECT(launchesAs(4000, 256, 4000, /*Attributes=*/1));
  EXPECT(launchesAs(2000, 128, 4000));

  // The tuner does not carry its choice over to a grid of another kind.
  if (Count == 3)
    EXPECT(launchesAs(10, 256, 10));

  // The last block of the second grid is half empty. A fourth keeps its shape.
  EXPECT(launchesAs(2001, 128, 4001));
  EXPECT(launchesAs(2500, 128, 5000));
  EXPECT(launchesAs(6000, 256, 6000));
}
