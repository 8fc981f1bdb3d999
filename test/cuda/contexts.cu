// Each context has variables and attributes of its own: after a device reset,
// beside another context, and on every GPU that the binary can run on.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -L%cuda_home/lib64/stubs -lcuda -o program
// RUN: %run ./program | FileCheck %s

#include "Inputs/Gpu.h"

#include <cuda.h>

__device__ int Calls;
__constant__ int Scale = 10;

template <int Case> __global__ JIT(1) void visit(int N, int *Out) {
  *Out = N * Scale + ++Calls;
}

template <int Case> int visited(size_t SharedBytes = 0) {
  int *Out = zeros();
  visit<Case><<<1, 1, SharedBytes>>>(3, Out);
  return load(Out);
}

static void setScale(int Value) {
  OK(cudaMemcpyToSymbol(Scale, &Value, sizeof(int)));
}

// CHECK-DAG: report: first({{.*}} calls=2 specialized=2
__global__ JIT(1) void first(int N) { Calls += N; }

// CHECK-DAG: report: void visit<0>({{.*}} calls=4 specialized=4 {{.*}} compiled=1
static void resets() {
  for (int Round = 0; Round < 2; ++Round) {
    // No context exists until this launch makes one.
    first<<<1, 1>>>(4);
    SAME(visited<0>(), 35);
    setScale(100);
    const int Bytes = 60 * 1024;
    OK(cudaFuncSetAttribute(
        visit<0>, cudaFuncAttributeMaxDynamicSharedMemorySize, Bytes));
    SAME(visited<0>(Bytes), 306);
    OK(cudaDeviceReset());
  }
}

static CUcontext createContext() {
  CUcontext Context = nullptr;
  EXPECT(cuCtxCreate_v4(&Context, nullptr, 0, 0) == CUDA_SUCCESS);
  return Context;
}

// CHECK-DAG: report: void visit<1>({{.*}} calls=7 specialized=7 {{.*}} compiled=1
static void twoContexts() {
  CUcontext Primary = nullptr;
  SAME(visited<1>(), 31);
  EXPECT(cuCtxGetCurrent(&Primary) == CUDA_SUCCESS);
  // The second round's context may get the address of the first's.
  for (int Round = 0; Round < 2; ++Round) {
    CUcontext Other = createContext();
    SAME(visited<1>(), 31);
    setScale(1000);
    EXPECT(cuCtxPushCurrent(Primary) == CUDA_SUCCESS);
    SAME(visited<1>(), 32 + Round);
    EXPECT(cuCtxPopCurrent(&Primary) == CUDA_SUCCESS);
    SAME(visited<1>(), 3002);
    EXPECT(cuCtxDestroy(Other) == CUDA_SUCCESS);
    EXPECT(cuCtxSetCurrent(Primary) == CUDA_SUCCESS);
  }
}

// CHECK-DAG: report: void visit<2>({{.*}} calls=[[CALLS:[0-9]+]] specialized=[[CALLS]]
static void everyDevice() {
  int Devices = 0;
  OK(cudaGetDeviceCount(&Devices));
  for (int Device = 0; Device < Devices; ++Device) {
    cudaFuncAttributes Attributes;
    OK(cudaSetDevice(Device));
    if (cudaFuncGetAttributes(&Attributes, visit<2>) != cudaSuccess) {
      cudaGetLastError();
      continue;
    }
    setScale(100 * (Device + 1));
    SAME(visited<2>() / 100, 3 * (Device + 1));
  }
}

int main() {
  resets();
  twoContexts();
  everyDevice();
  return Failed;
}
