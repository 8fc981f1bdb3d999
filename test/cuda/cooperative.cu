// Cooperative launches and cooperative groups. A grid that the original kernel
// just fits must fit as a variant too.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: %run ./program | FileCheck %s

#include "Inputs/Gpu.h"

#include <cooperative_groups.h>

namespace cg = cooperative_groups;

// Folding Terms unrolls the loop, which asks for more registers.
// CHECK-DAG: report: rotate({{.*}} calls=3 specialized=2
__global__ JIT(1) void rotate(int Terms, const int *Weights, int *Slots,
                              int *Out) {
  cg::grid_group Grid = cg::this_grid();
  int Rank = Grid.thread_rank(), Next = (Rank + blockDim.x) % Grid.size();
  int Before = Slots[Next], Sum = Rank;
  for (int I = 0; I < Terms; ++I)
    Sum += Weights[I] * Weights[Terms - 1 - I + threadIdx.x];
  Grid.sync();
  Slots[Rank] = Sum + 1;
  Grid.sync();
  Out[Rank] = Slots[Next] - Before;
}

static void aGridThatFillsTheDevice() {
  const int Block = 256;
  int PerProcessor = 0, Processors = 0, Terms = 64;
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&PerProcessor, rotate, Block,
                                                   0));
  OK(cudaDeviceGetAttribute(&Processors, cudaDevAttrMultiProcessorCount, 0));
  const int Blocks = PerProcessor * Processors, Threads = Blocks * Block;
  int *Weights = zeros(Terms + Block), *Slots = zeros(Threads),
      *Out = zeros(Threads);
  void *Args[] = {&Terms, &Weights, &Slots, &Out};
  OK(cudaLaunchCooperativeKernel(rotate, Blocks, Block, Args));
  SAME(load(Out + 3), Block + 4);
  SAME(load(Out + Threads - 1), Block);

  Slots = zeros(Threads);
  cudaLaunchAttribute Together{};
  Together.id = cudaLaunchAttributeCooperative;
  Together.val.cooperative = 1;
  cudaLaunchConfig_t Launch{dim3(Blocks), dim3(Block), 0,
                            nullptr,      &Together,   1};
  OK(cudaLaunchKernelEx(&Launch, rotate, Terms, Weights, Slots, Out + 0));
  SAME(load(Out + 5), Block + 6);

  SAME(cudaLaunchCooperativeKernel(rotate, 16 * Blocks, Block, Args),
       cudaErrorCooperativeLaunchTooLarge);
  SAME(cudaGetLastError(), cudaErrorCooperativeLaunchTooLarge);
}

// CHECK-DAG: report: tiles({{.*}} calls=1 specialized=1
__global__ JIT(1) void tiles(int Every, int *Out) {
  auto Tile = cg::tiled_partition<8>(cg::this_thread_block());
  int Sum = threadIdx.x;
  for (int Distance = Tile.size() / 2; Distance; Distance /= 2)
    Sum += Tile.shfl_down(Sum, Distance);
  int Votes = __popc(Tile.ballot(threadIdx.x % Every == 0));
  if (Tile.thread_rank() == 0)
    Out[Tile.meta_group_rank()] = 10 * Sum + Votes;
}

static void tilesOfABlock() {
  int *Out = zeros(8);
  tiles<<<1, 64>>>(3, Out);
  SAME(load(Out), 283);
  SAME(load(Out + 7), 4763);
}

int main() {
  aGridThatFillsTheDevice();
  tilesOfABlock();
  return Failed;
}
