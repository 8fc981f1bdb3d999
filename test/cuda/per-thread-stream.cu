// With per-thread default streams, every form of launch, and the read of a
// jit_array, goes to the calling thread's stream.
//
// REQUIRES: gpu
// RUN: %cuda -O2 -Xclang -fgpu-default-stream=per-thread \
// RUN:   -DCUDA_API_PER_THREAD_DEFAULT_STREAM %s %cuda_link -o program
// RUN: %run ./program | FileCheck %s

#include "Inputs/Graph.h"

#include <proteus/JitInterface.h>
#include <thread>

// CHECK-DAG: report: add({{.*}} calls=12 specialized=12
__global__ JIT(1) void add(int N, int *Out) { *Out += N; }

static void launchEachWay(int *Out) {
  int N = 1;
  void *Args[] = {&N, &Out};
  cudaLaunchConfig_t Launch{dim3(1), dim3(1), 0, nullptr, nullptr, 0};
  add<<<1, 1>>>(N, Out);
  OK(cudaLaunchKernel(add, 1, 1, Args));
  OK(cudaLaunchKernelEx(&Launch, add, N, Out));
  OK(cudaLaunchCooperativeKernel(add, 1, 1, Args));
}

static void aCaptureOfTheThreadsStreamGetsThemAll() {
  int *Out = zeros();
  launchEachWay(Out);
  SAME(load(Out), 4);
  cudaGraph_t Graph = nullptr;
  size_t Nodes = 0;
  OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  launchEachWay(Out);
  OK(cudaStreamEndCapture(cudaStreamPerThread, &Graph));
  OK(cudaGraphGetNodes(Graph, nullptr, &Nodes));
  SAME(Nodes, 4);
  SAME(load(Out), 4);
  replay(instantiate(Graph));
  SAME(load(Out), 8);
}

// A launch on the legacy stream would be an error while this thread captures.
static void anotherThreadsLaunchesStayOutOfTheCapture() {
  int *Out = zeros();
  cudaGraph_t Graph = nullptr;
  size_t Nodes = 0;
  OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeRelaxed));
  std::thread([&] {
    launchEachWay(Out);
    OK(cudaStreamSynchronize(cudaStreamPerThread));
  }).join();
  OK(cudaStreamEndCapture(cudaStreamPerThread, &Graph));
  OK(cudaGraphGetNodes(Graph, nullptr, &Nodes));
  SAME(Nodes, 0);
  SAME(load(Out), 4);
}

__global__ void writeLate(int *Cell) {
  dawdle();
  *Cell = 7;
}

// CHECK-DAG: report: first({{.*}} calls=1 specialized=1
__global__ void first(const int *Cells, int *Out) {
  proteus::jit_array(Cells, 1);
  *Out = *Cells;
}

static void anArrayIsReadInOrder() {
  int *Cell = zeros(), *Out = zeros();
  writeLate<<<1, 1>>>(Cell);
  first<<<1, 1>>>(Cell, Out);
  SAME(load(Out), 7);
}

int main() {
  aCaptureOfTheThreadsStreamGetsThemAll();
  anotherThreadsLaunchesStayOutOfTheCapture();
  anArrayIsReadInOrder();
  return Failed;
}
