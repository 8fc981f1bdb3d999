// The plugin where a compile is split into steps.
//
// REQUIRES: cuda
// RUN: mkdir kept && %cuda -O2 -save-temps=obj -c %s -o kept/steps.o
// RUN: %compiler --print-ir kept/steps.o | FileCheck %s
// CHECK: define {{.*}}ptx_kernel void @_Z4filliPi(

// Behind nvcc it sees only a kernel's host function, which it leaves alone.
// RUN: nvcc -ccbin clang++-22 -allow-unsupported-compiler -c %s -o stub.o \
// RUN:   -Xcompiler -fpass-plugin=%plugin 2>&1 \
// RUN:   | FileCheck %s --check-prefix=STUB
// RUN: llvm-nm stub.o | not grep __proteus
// STUB: warning: proteus: as nvcc's host compiler, {{.*}} proteus-nvcc

__global__ __attribute__((annotate("jit", 1))) void fill(int N, int *Out) {
  *Out = N;
}
