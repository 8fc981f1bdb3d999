// Host threads race to the first launch of the same and of different variants.
// Each variant is compiled once.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: %run ./program | FileCheck %s
//
// RUN: env PROTEUS_ASYNC_COMPILATION=1 PROTEUS_ASYNC_THREADS=2 \
// RUN:   PROTEUS_ASYNC_TEST_BLOCKING=1 PROTEUS_USE_STORED_CACHE=0 \
// RUN:   %run ./program | FileCheck %s

#include "Inputs/Gpu.h"

#include <atomic>
#include <thread>
#include <vector>

__device__ int Launches;

// CHECK: report: add({{.*}} calls=4800 specialized=4800 variants=6 compiled=6
__global__ JIT(1) void add(int N, int *Out) {
  *Out += N;
  atomicAdd(&Launches, 1);
}

// CHECK: report: fresh({{.*}} calls=1 specialized=1
__global__ JIT(1) void fresh(int N, int *Out) { *Out = N; }

constexpr int Threads = 16, Rounds = 300;

static void racingLaunches() {
  std::atomic<int> Waiting{Threads};
  std::vector<std::thread> Team;
  Team.reserve(Threads);
  for (int Id = 0; Id < Threads; ++Id)
    Team.emplace_back([&Waiting, Id, Out = zeros(), Stream = newStream()] {
      for (--Waiting; Waiting;)
        std::this_thread::yield();
      for (int I = 0; I < Rounds; ++I)
        add<<<1, 1, 0, Stream>>>(1 + (Id + I) % 6, Out);
      EXPECT(load(Out) == Rounds / 6 * 21);
    });
  for (std::thread &Member : Team)
    Member.join();
  int Counted = 0;
  OK(cudaMemcpyFromSymbol(&Counted, Launches, sizeof(int)));
  SAME(Counted, Threads * Rounds);
}

// A thread has no current context until its first call into CUDA.
static void aLaunchIsAThreadsFirstCall() {
  int *Out = zeros();
  std::thread([Out] {
    fresh<<<1, 1>>>(5, Out);
    OK(cudaGetLastError());
  }).join();
  SAME(load(Out), 5);
}

int main() {
  racingLaunches();
  aLaunchIsAThreadsFirstCall();
  return Failed;
}
