// A program may queue hundreds of launches behind work that waits for its host.
// They must still fit the driver's queue with whatever Proteus adds: copies of
// constants, events and graphs. No variant may make the driver grow its stacks
// either, which would wait for that work.
//
// REQUIRES: gpu
// RUN: nvcc -w -arch=%arch -I%S/../harness %s -o program
// RUN: echo '{"bins": {"Geometry": "128/4"}}' >tuned.json
// RUN: export PROTEUS_ASYNC_COMPILATION=0 PROTEUS_TUNED_KERNELS=tuned.json
// RUN: %run %proteus run -- ./program | FileCheck %s
// RUN: PROTEUS_BATCH=always %run %proteus run -- ./program | FileCheck %s
// CHECK: fallback: bins({{.*}}: variant needs more stack
// CHECK: report: filter({{.*}} specialized={{[1-9][0-9][0-9]+}}
// CHECK: fallback: filter({{.*}}: too much queued to add a copy

#include "../cuda/Inputs/Gpu.h"

constexpr int Threads = 1 << 20, Queued = 750;

__constant__ float Taps[256];

/// It sets the second flag if the first takes seconds to come.
__global__ void await(volatile int *Flags) {
  for (const long long Start = clock64(); !Flags[0] && !Flags[1];)
    Flags[1] = clock64() - Start > 1e10;
}

__global__ void filter(float *Values, int Count) {
  float &Value = Values[(blockIdx.x * blockDim.x) + threadIdx.x];
  float Sum = 0;
  for (int I = 0; I < Count; ++I)
    Sum = (Sum * Value) + Taps[I];
  Value = Sum;
}

/// Four of these in a thread need more than the default stack.
__global__ void bins(unsigned *Values) {
  unsigned &Value = Values[(blockIdx.x * blockDim.x) + threadIdx.x];
  unsigned Counts[200] = {};
  for (unsigned I = 0; I != 20; ++I)
    Counts[((Value >> I) + I) % 200] += I;
  Value += Counts[Value % 200] + 1;
}

__global__ void add(unsigned *Sum, unsigned Term) { *Sum += Term; }

template <typename Work> void behindTheHost(Work Launch) {
  static int *Flags = nullptr;
  if (!Flags)
    OK(cudaMallocHost(&Flags, 2 * sizeof(int)));
  for (int I = 1; I <= 400; ++I) {
    Launch(I);
    if (I % 100 == 0)
      OK(cudaDeviceSynchronize());
  }
  volatile int *Shared = Flags;
  Shared[0] = Shared[1] = 0;
  await<<<1, 1>>>(Shared);
  for (int I = 0; I != Queued; ++I)
    Launch(I);
  Shared[0] = 1;
  OK(cudaDeviceSynchronize());
  SAME(Shared[1], 0);
}

int main() {
  auto *Reals = zeros<float>(Threads);
  auto *Words = zeros<unsigned>(Threads);
  size_t StackBefore = 0, StackAfter = 0;
  OK(cudaDeviceGetLimit(&StackBefore, cudaLimitStackSize));
  behindTheHost([&](int) { filter<<<Threads / 256, 256>>>(Reals, 256); });
  behindTheHost([&](int) { bins<<<Threads / 1024, 128>>>(Words); });
  behindTheHost([&](int I) { add<<<1 + (I % 4), 1 + (I % 7)>>>(Words, I); });
  OK(cudaDeviceGetLimit(&StackAfter, cudaLimitStackSize));
  SAME(StackAfter, StackBefore);
  return Failed;
}
