// Launches the kernels of source modules, made by Clang and by nvcc.
// REQUIRES: gpu
// RUN: %plain_cuda -std=c++17 %s -o launch %cuda_link
// RUN: %run ./launch clang | FileCheck %s
// RUN: %run ./launch nvcc | FileCheck %s
// RUN: %run ./launch ir | grep "report: cuda module .* calls=1"
// CHECK: report: total<1024>: calls=1 {{.*}} compiled=2

#include "Inputs/Gpu.h"

#include <proteus/CppJitModule.h>
#include <proteus/LLVMIRJitModule.h>

using namespace proteus;

namespace {

constexpr int Large = 64 << 10;
constexpr auto MaxShared = JitFuncAttribute::MaxDynamicSharedMemorySize;

const std::string Kernels = R"(
extern __shared__ char Shared[];
extern "C" __global__ void fill(double *Out, double Value) { *Out = Value; }
extern "C" __global__ void viaShared(double *Out, int Last) {
  Shared[Last] = 5;
  __syncthreads();
  *Out = Shared[Last];
}
template <typename T, int N> __global__ void __launch_bounds__(64) times(T *Out, T Value) {
  *Out = N * Value;
})";

void launchesKernels(const char *Target, CppJitCompilerBackend By) {
  CppJitModule Module{Target, Kernels, {}, By};
  Cell<double> Out;
  cudaError_t Result = Module.getKernel<void(double *, double)>("fill").launch(
      {1, 1, 1}, dim3(1), 0, nullptr, Out.address(), 3);
  EXPECT(Result == cudaSuccess && Out.read() == 3);
  EXPECT_THROWS(InvalidArgument, "no kernel 'absent'",
                Module.getKernel<void()>("absent"));

  auto ViaShared = Module.getKernel<void(double *, int)>("viaShared");
  EXPECT(ViaShared.launch(1, 1, Large, nullptr, Out.address(), Large - 1) != 0);
  ViaShared.setFuncAttribute(MaxShared, Large);
  EXPECT(ViaShared.launch(1, 1, Large, nullptr, Out.address(), Large - 1) ==
             0 &&
         Out.read() == 5);

  auto &Times = Module.instantiate("times", "double", "4");
  EXPECT(Times.launch(1, 1, 0, nullptr, Out.address(), 2) == 0 &&
         Out.read() == 8);
  EXPECT(Times.launch(1, 1, Large, nullptr, Out.address(), 3) != 0);
  Times.setFuncAttribute(MaxShared, Large);
  EXPECT(Times.launch(1, 1, Large, nullptr, Out.address(), 3) == 0 &&
         Out.read() == 12);
}

// With no bound this takes more registers than a block of 1024 can have.
void fitsInstancesToTheBlock(CppJitCompilerBackend By) {
  CppJitModule Module{"cuda",
                      R"(
    #include <cub/block/block_reduce.cuh>
    template <int Block> __global__ void __launch_bounds__(Block) total(double *Out, int Rounds) {
      double Live[48];
      _Pragma("unroll") for (int I = 0; I < 48; ++I) Live[I] = *Out + I;
      while (Rounds--) {
        _Pragma("unroll") for (int I = 0; I < 48; ++I) Live[I] *= Live[(I + 7) % 48];
      }
      double Sum = 0;
      _Pragma("unroll") for (int I = 0; I < 48; ++I) Sum += Live[I];
      __shared__ typename cub::BlockReduce<double, Block>::TempStorage Storage;
      Sum = cub::BlockReduce<double, Block>(Storage).Sum(Sum);
      if (threadIdx.x == 0) *Out = Sum;
    })",
                      {},
                      By};
  Cell<double> Out;
  EXPECT(Module.instantiate("total", "1024")
             .launch(1, 1024, 0, nullptr, Out.address(), 0) == 0);
  EXPECT(Out.read() == 1024 * 47 * 24);
}

void launchesIR() {
  LLVMIRJitModule Module{"cuda", R"(
    declare double @__nv_cbrt(double)
    define ptx_kernel void @root(ptr %out, double %x) {
      %r = call double @__nv_cbrt(double %x)
      store double %r, ptr %out
      ret void
    })"};
  Cell<double> Out;
  EXPECT(Module.getKernel<void(double *, double)>("root").launch(
             1, 1, 0, nullptr, Out.address(), 27) == 0);
  EXPECT(Out.read() == 3);
}

} // namespace

int main(int, char **Words) {
  if (has(Words[1], "ir")) {
    launchesIR();
    return 0;
  }
  auto By = has(Words[1], "nvcc") ? CppJitCompilerBackend::Nvcc
                                  : CppJitCompilerBackend::Clang;
  launchesKernels("cuda", By);
  launchesKernels("host_cuda", By);
  fitsInstancesToTheBlock(By);
}
