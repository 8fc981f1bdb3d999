// A variant that starts early still follows all that its stream order puts
// before it.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: %compiler --variant program --function advance --arch sm_90 --pointers apart --emit summary \
// RUN:   | grep "may start early"
// RUN: %run ./program | FileCheck %s --implicit-check-not=fallback:

#include "Inputs/Gpu.h"

#include <utility>

constexpr int Blocks = 4096, Threads = 256, Count = Blocks * Threads;

/// Each block reads what others wrote, and what it has itself read before.
// CHECK: report: advance({{.*}} calls=[[CALLS:[0-9]+]] specialized=[[CALLS]]
__global__ JIT() void advance(const int *__restrict__ In, int *Out) {
  unsigned At = blockIdx.x * Threads + threadIdx.x;
  Out[At] = min(In[(At + 37 * Threads) % Count], In[Count - 1 - At]) + 1;
}

__global__ void setLate(int Value, int *Cells) {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
  dawdle();
  for (unsigned At = threadIdx.x; At < Count; At += Threads)
    Cells[At] = Value;
}

static int *In, *Out;

static int advanced(cudaStream_t Stream, int Steps = 1) {
  for (int Step = 0; Step != Steps; ++Step) {
    advance<<<Blocks, Threads, 0, Stream>>>(In, Out);
    std::swap(In, Out);
  }
  return load(In + Count / 2);
}

static void onOneStream(cudaStream_t Stream) {
  setLate<<<1, Threads, 0, Stream>>>(10, In);
  SAME(advanced(Stream, 5000), 5010);

  setLate<<<1, Threads, 0, Stream>>>(30, Out);
  OK(cudaMemcpyAsync(In, Out, Count * sizeof(int), cudaMemcpyDefault, Stream));
  SAME(advanced(Stream), 31);
  setLate<<<1, Threads, 0, Stream>>>(40, In);
  OK(cudaMemsetAsync(In, 0, Count * sizeof(int), Stream));
  SAME(advanced(Stream), 1);
}

static void acrossStreams() {
  cudaStream_t First = newStream(), Second = newStream(), Blocking = nullptr;
  cudaEvent_t Done = nullptr;
  OK(cudaEventCreateWithFlags(&Done, cudaEventDisableTiming));
  advanced(Second);
  setLate<<<1, Threads, 0, First>>>(50, In);
  OK(cudaEventRecord(Done, First));
  OK(cudaStreamWaitEvent(Second, Done));
  SAME(advanced(Second), 51);

  // The legacy stream and blocking ones wait for each other.
  OK(cudaStreamCreate(&Blocking));
  advanced(nullptr);
  setLate<<<1, Threads, 0, Blocking>>>(60, In);
  SAME(advanced(nullptr), 61);
  advanced(Blocking);
  setLate<<<1, Threads>>>(70, In);
  SAME(advanced(Blocking), 71);
}

int main() {
  In = zeros(Count);
  Out = zeros(Count);
  // The first launch loads the variant, which waits for all earlier work.
  SAME(advanced(nullptr), 1);
  onOneStream(nullptr);
  onOneStream(newStream());
  acrossStreams();
  return Failed;
}
