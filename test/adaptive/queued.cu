// An automatic build specializes launches that are all queued at once, and
// never hangs a program whose kernels or streams wait for the host.
//
// REQUIRES: gpu
// RUN: %cuda -O2 -mllvm -proteus-auto %s %cuda_link -o program
// RUN: %run ./program queued
// RUN: for run in 1 2; do %run ./program kernel; %run ./program stream; done

#include "../cuda/Inputs/Gpu.h"

#include <atomic>
#include <string>
#include <unistd.h>

__global__ void work(int Steps, float *Cell, int *Specialized) {
  float Value = *Cell;
  for (int I = 0; I < Steps; ++I)
    Value = Value * Value * 0.25F + 0.5F;
  *Cell = Value;
  *Specialized += FOLDED(Steps);
}

__global__ void awaitHost(const volatile int *Flag) {
  while (!*Flag) {
  }
}

/// Long enough for a compile to finish, and for each launch to want it loaded.
static void launchForAWhile(cudaStream_t Stream, float *Cell, int *Count) {
  for (int I = 0; I != 300; ++I) {
    work<<<1, 1, 0, Stream>>>(1000, Cell, Count);
    usleep(5000);
  }
}

int main(int, char **Words) {
  alarm(120);
  std::string Case = Words[1];
  float *Cell = zeros<float>();
  int *Specialized = zeros();
  if (Case == "queued") {
    // The driver's queue takes them all, so the host would not be held up.
    for (int I = 0; I != 500; ++I)
      work<<<1, 1>>>(3000000, Cell, Specialized);
    EXPECT(load(Specialized) > 0);
    return Failed;
  }

  // CUDA itself may wait for running kernels at the first launch of each.
  work<<<1, 1>>>(999, Cell, Specialized);
  OK(cudaDeviceSynchronize());
  cudaStream_t Stream = newStream();
  if (Case == "kernel") {
    int *Flag = nullptr;
    OK(cudaMallocHost(&Flag, sizeof *Flag));
    *Flag = 0;
    awaitHost<<<1, 1, 0, newStream()>>>(Flag);
    launchForAWhile(Stream, Cell, Specialized);
    __atomic_store_n(Flag, 1, __ATOMIC_SEQ_CST);
  } else {
    static std::atomic<bool> Open;
    auto Gate = [](void *) {
      while (!Open)
        usleep(1000);
    };
    OK(cudaLaunchHostFunc(Stream, Gate, nullptr));
    launchForAWhile(Stream, Cell, Specialized);
    Open = true;
  }
  EXPECT(load(Cell) > 0.5F);
  return Failed;
}
