// An automatic build annotates every kernel. Each payload names what the user
// wrote, even where a library's kernel runs it.
//
// REQUIRES: cuda
// RUN: %cuda -mllvm -proteus-auto -c %s -o automatic.o
// RUN: FileCheck %s < automatic.o
// RUN: %proteus inspect automatic.o | FileCheck %s --check-prefix=SHOWN

namespace library {
template <typename F> struct Driver {
  F Body;
  __device__ void operator()() const { Body(threadIdx.x); }
};
template <typename D> __global__ void run(D Work) { Work(); }
template <typename F> void forall(F Body) { run<<<1, 32>>>(Driver<F>{Body}); }
} // namespace library

// NOLINTBEGIN(readability-identifier-naming)
namespace Kokkos {
template <typename F> void parallel_for(const char *, int, F Body) {
  library::forall(Body);
}
} // namespace Kokkos
// NOLINTEND(readability-identifier-naming)

// CHECK-DAG: fill<float> (automatic.cu:[[#@LINE+1]])
template <typename T> __global__ void fill(T *Out) { *Out = 1; }

void advect(float *Out) {
  fill<<<1, 1>>>(Out);
  // CHECK-DAG: lambda in advect (automatic.cu:[[#@LINE+1]])
  library::forall([=] __device__(unsigned I) { Out[I] = 2; });
  // SHOWN: lambda in advect (automatic.cu:[[#@LINE+2]]) "flux\u001b[2J\u000a"
  Kokkos::parallel_for("flux\033[2J\n", 32,
                       [=] __device__(unsigned I) { Out[I] = 3; });
}
