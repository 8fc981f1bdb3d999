// Every way to launch a kernel reaches its variant, with either cudart.
//
// REQUIRES: gpu
// RUN: %cuda -O2 -c %s -o program.o
// RUN: %plain_cxx -c %S/Inputs/constructor.cpp
// RUN: %plain_cxx program.o constructor.o %cuda_link -o shared
// RUN: %plain_cxx program.o constructor.o %link -L%cuda_home/lib64 \
// RUN:   -lcudart_static -ldl -lrt -o static
// RUN: %run ./shared | FileCheck %s --implicit-check-not=unannotated
// RUN: %run ./static | FileCheck %s --implicit-check-not=unannotated

#include "Inputs/Gpu.h"

#include <stdexcept>

enum Way { Early, Call, Config, Pointer, Guarded, Late };

template <int Way> __global__ JIT(1) void add(int N, int *Out) {
  atomicAdd(Out, N);
}

__global__ void unannotated(int N, int *Out) { *Out *= N; }

// CHECK: report: void add<0>({{.*}} calls=1 specialized=1
int launchBeforeMain() {
  int *Out = zeros();
  add<Early><<<2, 3>>>(5, Out);
  return load(Out);
}
extern int FromConstructor;

// CHECK: report: void add<1>({{.*}} calls=2 specialized=2
static void byCudaLaunchKernel() {
  int N = 2, *Out = zeros();
  void *Args[] = {&N, &Out};
  OK(cudaLaunchKernel(add<Call>, 3, 1, Args));
  N = 100;
  OK(cudaLaunchKernel(reinterpret_cast<const void *>(add<Call>), 1, 2, Args, 0,
                      nullptr));
  SAME(load(Out), 206);
  OK(cudaLaunchKernel(unannotated, 1, 1, Args));
  SAME(load(Out), 20600);
}

// CHECK: report: void add<2>({{.*}} calls=2 specialized=2
static void withAConfiguration() {
  int N = 10, *Out = zeros();
  cudaLaunchConfig_t Launch{dim3(2), dim3(4), 0, newStream(), nullptr, 0};
  OK(cudaLaunchKernelEx(&Launch, add<Config>, short{1}, Out));
  cudaLaunchAttribute Attributes[2] = {};
  Attributes[0].id = cudaLaunchAttributePriority;
  Attributes[0].val.priority = -1;
  Attributes[1].id = cudaLaunchAttributeIgnore;
  Launch.attrs = Attributes;
  Launch.numAttrs = 2;
  void *Args[] = {&N, &Out};
  OK(cudaLaunchKernelExC(&Launch, reinterpret_cast<const void *>(add<Config>),
                         Args));
  SAME(load(Out), 88);
}

template <typename Kernel, typename... Values>
[[gnu::noinline]] void launcher(Kernel Target, Values... Arguments) {
  Target<<<1, 1>>>(Arguments...);
}

// CHECK: report: void add<3>({{.*}} calls=2 specialized=2
static void throughPointers() {
  int *Out = zeros();
  void (*volatile Table[])(int, int *) = {add<Pointer>, unannotated};
  for (int I = 0; I < 4; ++I)
    launcher(Table[I % 2], I + 2, Out);
  SAME(load(Out), (2 * 3 + 4) * 5);
}

struct LaunchOnExit {
  int *Out;
  ~LaunchOnExit() { add<Guarded><<<1, 1>>>(100, Out); }
};

// CHECK: report: void add<4>({{.*}} calls=3 specialized=3
static void amidExceptions() {
  int N = 1, *Out = zeros();
  try {
    LaunchOnExit Guard{Out};
    void *Args[] = {&N, &Out};
    OK(cudaLaunchKernel(add<Guarded>, 1, 1, Args));
    throw std::runtime_error("unwind");
  } catch (const std::runtime_error &) {
    add<Guarded><<<1, 1>>>(10, Out);
  }
  SAME(load(Out), 111);
}

// Handlers run in reverse order, so CUDA, which started earlier, is still up.
// CHECK: report: void add<5>({{.*}} calls=1 specialized=1
static void duringExit() {
  int *Out = zeros();
  add<Late><<<1, 1>>>(9, Out);
  EXPECT(load(Out) == 9);
}

int main() {
  SAME(FromConstructor, 30);
  byCudaLaunchKernel();
  withAConfiguration();
  throughPointers();
  amidExceptions();
  atexit(duringExit);
  return Failed;
}
