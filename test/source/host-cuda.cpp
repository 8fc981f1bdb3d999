// A host_cuda module launches its kernels whichever cudart the application has.
// REQUIRES: gpu
// RUN: %plain_cxx -std=c++17 %s -o none %link
// RUN: %plain_cxx -std=c++17 -DHAS_CUDART -I%cuda_home/include -c %s -o main.o
// RUN: %plain_cxx main.o -o shared %cuda_link
// RUN: %plain_cxx main.o -o static -rdynamic %link -L%cuda_home/lib64 -lcudart_static -ldl -lrt
// RUN: %run ./none | FileCheck %s -DCOMPILED=2
// RUN: %run ./static | FileCheck %s -DCOMPILED=0
// RUN: env -u CUDA_HOME %run ./shared | FileCheck %s -DCOMPILED=0
// RUN: env -u CUDA_HOME LD_LIBRARY_PATH=%cuda_home/lib64:$LD_LIBRARY_PATH %run ./none \
// RUN:   | FileCheck %s -DCOMPILED=0
// CHECK: report: host_cuda module {{.*}} compiled=[[COMPILED]]
// CHECK: report: scaled<3>: calls=2 {{.*}} compiled=[[COMPILED]]

#include "Inputs/Cases.h"

#include <proteus/CppJitModule.h>

#ifdef HAS_CUDART
#include "Inputs/Gpu.h"
#endif

using namespace proteus;

static const char *const Source = R"(
__global__ void add(int *Value, int Amount) { *Value += Amount; }
extern "C" int *make() {
  int *Value = nullptr;
  cudaMalloc(&Value, sizeof(int));
  cudaMemset(Value, 0, sizeof(int));
  return Value;
}
extern "C" int addAndRead(int *Value, int Amount) {
  add<<<1, 1>>>(Value, Amount);
  int Result = -1;
  cudaMemcpy(&Result, Value, sizeof(int), cudaMemcpyDefault);
  return Result;
}
template <int N> int scaled(int *Value, int Amount) { return addAndRead(Value, N * Amount); }
)";

int main() {
  // The memory outlives the module that made it.
  int *Value = nullptr;
  int Total = 0;
  for (auto By : {CppJitCompilerBackend::Clang, CppJitCompilerBackend::Nvcc}) {
    CppJitModule Module{TargetModelType::HOST_CUDA, Source, {}, By};
    auto AddAndRead = Module.getFunction<int(int *, int)>("addAndRead");
    if (!Value)
      Value = Module.getFunction<int *()>("make").run();
    EXPECT(AddAndRead.run(Value, 1) == Total + 1);
    Total = Module.instantiate("scaled", "3").run<int>(Value, 2);
#ifdef HAS_CUDART
    Cell<int> Own(40);
    EXPECT(AddAndRead.run(Own.address(), 2) == 42 && Own.read() == 42);
#endif
  }
  EXPECT(Total == 14);
}
