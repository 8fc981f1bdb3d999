// compute-sanitizer and ncu work on a cold cache, and know a variant's lines.
//
// REQUIRES: gpu
// RUN: %cuda -O2 -gline-tables-only %s %cuda_link -o program
// RUN: %if compute-sanitizer %{ %gpu env PROTEUS_USE_STORED_CACHE=0 \
// RUN:   compute-sanitizer ./program overrun | FileCheck %s --check-prefix=SANITIZER %}
// RUN: %if ncu %{ %gpu env PROTEUS_USE_STORED_CACHE=0 ncu --clock-control none \
// RUN:   --section SourceCounters --page source --print-source cuda,sass ./program \
// RUN:   | FileCheck %s --check-prefix=NCU %}
//
// ncu also copes with a library that brings Proteus in while it is opened.
// RUN: %if ncu %{ %gpu %prefix/bin/proteus-nvcc -w -arch=%arch -I%S/../harness '-D__builtin_annotation(...)=1' \
// RUN:   -shared -Xcompiler -fPIC %s -o libprogram.so %}
// RUN: %if ncu %{ %gpu PROTEUS_SUMMARY=1 PROTEUS_AUTO=0 PROTEUS_ASYNC_COMPILATION=0 \
// RUN:   ncu --clock-control none --section LaunchStats %python -c \
// RUN:   'import ctypes; ctypes.CDLL("./libprogram.so").main(1, 0)' 2>&1 | grep 'specialized 1 of 1' %}
// RUN: %run ./program | FileCheck %s
// CHECK: report: mark({{.*}} calls=1 specialized=1

#include "Inputs/Gpu.h"

// Only a variant reaches the store.
__global__ JIT(1) void mark(int Index, int *Out) {
  if (FOLDED(Index))
    // SANITIZER: Invalid __global__ write of size 4
    // SANITIZER-NEXT: at mark({{.*}} in tools.cu:[[@LINE+3]]
    // NCU: {{^ *}}[[@LINE+2]] {{.*}}Out[Index]
    // NCU: STG
    Out[Index] = 1;
}

int main(int Count, char **) {
  int *Out = zeros(4);
  mark<<<1, 1>>>(Count > 1 ? 4 : 3, Out);
  if (Count == 1)
    SAME(load(Out + 3), 1);
  cudaDeviceSynchronize();
  return Failed;
}
