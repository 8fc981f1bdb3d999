// A launch that has to compile works on the smallest thread stack. A fake
// driver stands in for the GPU.
//
// REQUIRES: cuda
// RUN: %cuda -O2 -c %s -o program.o
// RUN: %S/Inputs/link-with-fake-cuda %prefix program.o
// RUN: env LD_LIBRARY_PATH=.:$LD_LIBRARY_PATH %run ./program | FileCheck %s
// CHECK: report: fill({{.*}} calls=3 specialized=3 variants=1 compiled=1

#include "Expect.h"

#include <pthread.h>

__global__ __attribute__((annotate("jit", 1))) void fill(int Value, int *Out) {
  Out[threadIdx.x] = Value;
}

static void *launch(void *) {
  int Value = 7, *Out = reinterpret_cast<int *>(1 << 24);
  void *Args[] = {&Value, &Out};
  for (int Repeat = 0; Repeat != 3; ++Repeat)
    cudaLaunchKernel(fill, 1, 32, Args);
  return nullptr;
}

int main() {
  pthread_attr_t Small;
  pthread_t Thread;
  pthread_attr_init(&Small);
  EXPECT(pthread_attr_setstacksize(&Small, 16 << 10) == 0);
  EXPECT(pthread_create(&Thread, &Small, launch, nullptr) == 0);
  pthread_join(Thread, nullptr);
}
