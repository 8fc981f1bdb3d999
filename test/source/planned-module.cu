// The kernels of source modules go through the planner.
// REQUIRES: gpu
// RUN: %plain_cuda -std=c++17 %s -o planned %cuda_link
// RUN: %run ./planned cuda | FileCheck %s --implicit-check-not="report: plain"
// RUN: %run ./planned host_cuda | FileCheck %s
// CHECK-DAG: report: annotated{{.*}}: calls=4 specialized=4 variants=2
// CHECK-DAG: report: marked{{.*}}: calls=1 specialized=1 variants=1
// CHECK-DAG: report: {{.*}}store<int>{{.*}}: calls=3 specialized=3 variants=2

// RUN: env PROTEUS_AUTO=1 %run ./planned cuda | grep "report: plain.*calls=1"

#include "Inputs/Gpu.h"

#include <proteus/CppJitModule.h>

#include <array>

using namespace proteus;

static const char *const Source = R"(
#include <proteus/JitInterface.h>
__device__ int Launches;
extern __shared__ volatile int Shared[];
__global__ __attribute__((annotate("jit", "N"))) void annotated(int *Out, int N) {
  Shared[0] = N;
  *Out = 100 * Shared[0] + ++Launches;
}
extern "C" __global__ void marked(int *Out, int N) { proteus::jit_arg(N); *Out = N + Launches; }
extern "C" __global__ void plain(int *Out) { *Out = Launches; }
template <typename T> __global__ __attribute__((annotate("jit", 2))) void store(T *Out, T Value) {
  *Out = Value;
}
)";

int main(int, char **Words) {
  CppJitModule Module{Words[1], Source};
  Cell<int> Out;
  auto Annotated = Module.getKernel<void(int *, int)>("annotated");
  for (int N : {1, 1, 2})
    EXPECT(Annotated.launch(1, 1, 4, nullptr, Out.address(), N) == 0);
  EXPECT(Out.read() == 203);

  // A variant follows the attributes of its kernel.
  constexpr int Large = 64 << 10;
  Annotated.setFuncAttribute(JitFuncAttribute::MaxDynamicSharedMemorySize,
                             Large);
  EXPECT(Annotated.launch(1, 1, Large, nullptr, Out.address(), 2) == 0);

  int *Address = Out.address(), N = 10;
  std::array<void *, 2> Args{&Address, &N};
  DispatchResult Result = Module.launch(Module.getKernelAddress("marked"), 1, 1,
                                        Args.data(), 0, nullptr);
  EXPECT(Result.Ret == 0 && Out.read() == 14);
  EXPECT_THROWS(InvalidArgument, "no kernel of this module",
                Module.launch(&N, 1, 1, Args.data(), 0, nullptr));

  EXPECT(Module.getKernel<void(int *)>("plain").launch(1, 1, 0, nullptr,
                                                       Address) == 0);
  EXPECT(Out.read() == 4);

  for (int Value : {5, 6, 6})
    EXPECT(Module.instantiate("store", "int")
                   .launch(1, 1, 0, nullptr, Address, Value) == 0 &&
           Out.read() == Value);
}
