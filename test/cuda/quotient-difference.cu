// A known divisor becomes the high half of a product. ptxas 13.0 drops a carry
// when a 64-bit number is subtracted from one, so variants spell it otherwise.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: %compiler --variant program --function offset --set Width=200 --block 256 \
// RUN:   --arch %arch --emit ptx | FileCheck %s --check-prefix=PTX --implicit-check-not=mul.hi
// RUN: %run ./program | FileCheck %s

#include "Inputs/Gpu.h"

// PTX: mul.wide.u32 %wide,
// CHECK: report: offset({{.*}} calls=2 specialized=2
__global__ JIT(1) void offset(unsigned Width, long First, long *Rows) {
  unsigned Cell = blockIdx.x * blockDim.x + threadIdx.x;
  Rows[Cell] = long(Cell / Width) - First;
}

int main() {
  long *Rows = zeros<long>(512);
  for (long First : {0, 1}) {
    offset<<<2, 256>>>(200, First, Rows);
    SAME(load(Rows + 450), 2 - First);
  }
  return Failed;
}
