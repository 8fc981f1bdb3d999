// An automatic build annotates every kernel. Each payload names what the user
// wrote, even where a library's kernel runs it.
//
// REQUIRES: cuda
// RUN: %cuda -mllvm -proteus-auto -c %s -o automatic.o
// RUN: llvm-strings automatic.o | FileCheck %s

namespace library {
template <typename F> struct Driver {
  F Body;
  __device__ void operator()() const { Body(threadIdx.x); }
};
template <typename D> __global__ void run(D Work) { Work(); }
template <typename F> void forall(F Body) { run<<<1, 32>>>(Driver<F>{Body}); }
} // namespace library

// CHECK-DAG: fill<float> (automatic.cu:[[#@LINE+1]])
template <typename T> __global__ void fill(T *Out) { *Out = 1; }

void advect(float *Out) {
  fill<<<1, 1>>>(Out);
  // CHECK-DAG: lambda in advect (automatic.cu:[[#@LINE+1]])
  library::forall([=] __device__(unsigned I) { Out[I] = 2; });
}
