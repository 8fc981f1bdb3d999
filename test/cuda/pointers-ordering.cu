// Buffers are separate, but other threads write them. No access may move across
// a barrier, a fence or an atomic, and volatile ones all stay.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: %run ./program | FileCheck %s

#include "Inputs/Gpu.h"

enum Barrier { Block, Counting, Warp, InCallee, InAssembly };

__device__ __noinline__ void waitForBlock() { __syncthreads(); }

template <int Kind> __device__ void meet() {
  if (Kind == Block)
    __syncthreads();
  else if (Kind == Counting)
    __syncthreads_count(1);
  else if (Kind == Warp)
    __syncwarp();
  else if (Kind == InCallee)
    waitForBlock();
  else
    asm volatile("barrier.sync 1;" ::: "memory");
}

// In each round one thread writes, and all read what it wrote.
// CHECK-DAG: report: void relay<0>({{.*}} calls=1 specialized=1
// CHECK-DAG: report: void relay<1>({{.*}} calls=1 specialized=1
// CHECK-DAG: report: void relay<2>({{.*}} calls=1 specialized=1
// CHECK-DAG: report: void relay<3>({{.*}} calls=1 specialized=1
// CHECK-DAG: report: void relay<4>({{.*}} calls=1 specialized=1
template <int Kind>
__global__ JIT(1) void relay(int Rounds, int *Baton, int *Out) {
  for (int Round = 0; Round < Rounds; ++Round) {
    if (threadIdx.x == blockDim.x - 1 - Round)
      *Baton = Round + 1;
    meet<Kind>();
    Out[threadIdx.x] = Out[threadIdx.x] * 10 + *Baton;
    meet<Kind>();
  }
}

template <int Kind> int relayed() {
  int *Out = zeros(128);
  relay<Kind><<<1, Kind == Warp ? 32 : 128>>>(4, zeros(), Out);
  return load(Out);
}

enum Signal { Volatile, Atomic, Acquire };

template <int Kind> __device__ bool raised(int *Flag) {
  if (Kind == Acquire)
    return __atomic_load_n(Flag, __ATOMIC_ACQUIRE);
  bool Seen =
      Kind == Atomic ? atomicAdd(Flag, 0) : *static_cast<volatile int *>(Flag);
  __threadfence();
  return Seen;
}

// The reader has loaded the message once before it is sent. Waits are bounded,
// so that a load hoisted from the loop fails the test and does not hang it.
// CHECK-DAG: report: void post<0>({{.*}} calls=1 specialized=1
// CHECK-DAG: report: void post<1>({{.*}} calls=1 specialized=1
// CHECK-DAG: report: void post<2>({{.*}} calls=1 specialized=1
template <int Kind>
__global__ JIT(1) void post(int Value, int *Message, int *Flag, int *Out) {
  int Before = *Message;
  __syncthreads();
  if (threadIdx.x == 32) {
    *Message = Value;
    __threadfence();
    atomicExch(Flag, 1);
  } else if (threadIdx.x == 0) {
    for (int Tries = 0; Tries < 1000000 && !raised<Kind>(Flag);)
      ++Tries;
    *Out = *Message - Before;
  }
}

template <int Kind> int posted() {
  int *Out = zeros();
  post<Kind><<<1, 64>>>(42, zeros(), zeros(), Out);
  return load(Out);
}

// CHECK-DAG: report: lastBlockSums({{.*}} calls=1 specialized=1
__global__ JIT(1) void lastBlockSums(unsigned Blocks, int *Parts,
                                     unsigned *Done, int *Out) {
  Parts[blockIdx.x] = blockIdx.x + 1;
  __threadfence();
  if (atomicInc(Done, Blocks) != Blocks - 1)
    return;
  __threadfence();
  for (unsigned I = 0; I < Blocks; ++I)
    *Out += Parts[I];
}

// The total is an ordinary variable, which only the lock protects.
// CHECK-DAG: report: locked({{.*}} calls=1 specialized=1
__global__ JIT(1) void locked(int Rounds, int *Lock, int *Total) {
  for (int I = 0; I < Rounds; ++I) {
    while (atomicCAS(Lock, 0, 1)) {
    }
    __threadfence();
    *Total += 1;
    __threadfence();
    atomicExch(Lock, 0);
  }
}

// CHECK-DAG: report: aroundAtomic({{.*}} calls=1 specialized=1
__global__ JIT(1) void aroundAtomic(int Step, int *Counter, int *Out) {
  int Before = *Counter;
  atomicAdd(Counter, Step);
  *Out = *Counter - Before;
}

int main() {
  SAME(relayed<Block>(), 1234);
  SAME(relayed<Counting>(), 1234);
  SAME(relayed<Warp>(), 1234);
  SAME(relayed<InCallee>(), 1234);
  SAME(relayed<InAssembly>(), 1234);
  SAME(posted<Volatile>(), 42);
  SAME(posted<Atomic>(), 42);
  SAME(posted<Acquire>(), 42);

  int *Sum = zeros(), *Total = zeros(), *Change = zeros();
  lastBlockSums<<<40, 1>>>(40, zeros(40), zeros<unsigned>(), Sum);
  SAME(load(Sum), 820);
  locked<<<16, 1>>>(8, zeros(), Total);
  SAME(load(Total), 128);
  aroundAtomic<<<1, 1>>>(5, zeros(), Change);
  SAME(load(Change), 5);
  return Failed;
}
