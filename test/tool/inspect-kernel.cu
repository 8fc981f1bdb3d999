// A kernel is listed once, although the GPU binary holds its payload too.
//
// REQUIRES: cuda
// RUN: %cuda -O1 -c %s -o kernel.o
// RUN: %proteus inspect --ir kernel.o | FileCheck %s

// CHECK: fill(float*, int)
// CHECK-NEXT: kind: kernel
// CHECK: target: sm_
// CHECK-NEXT: fixes: Count (value, parameter 2), the launch shape
// CHECK-NEXT: pointer facts: Out
// CHECK: define {{.*}}ptx_kernel {{.*}}fill
// CHECK: 1 annotated function{{$}}
__global__ __attribute__((annotate("jit", 2))) void fill(float *Out,
                                                         int Count) {
  Out[threadIdx.x] = Count;
}
