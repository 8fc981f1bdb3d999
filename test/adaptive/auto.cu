// PROTEUS_AUTO fixes the scalars that matter and hold still, in hot kernels
// only.
//
// REQUIRES: gpu
// RUN: %cuda -O2 -mllvm -force-proteus-jit-annotate-all %s %cuda_link -o program
// RUN: export PROTEUS_AUTO=1 PROTEUS_TRACE_OUTPUT=specialization
// RUN: %run ./program 2>&1 | FileCheck %s --check-prefixes=CHECK,COLD --implicit-check-not=proteus:
// RUN: %run ./program 2>&1 | FileCheck %s --check-prefixes=CHECK,WARM
//
// COLD: proteus: specialized advance({{.*}}: Size.Count=64, Period=5, blockDim
// CHECK: proteus: specialized advance({{.*}}: Size.Count=64, blockDim
// COLD: report: advance({{.*}} calls=600 {{.*}} variants=2
// COLD: fallback: advance({{.*}} not hot enough
// WARM: report: advance({{.*}} calls=600 specialized=600
// CHECK: report: setUp({{.*}} calls=1 specialized=0 variants=0 compiled=0

#include "../cuda/Inputs/Gpu.h"

struct Layout {
  int Count;
  float Unused;
};

__global__ void setUp(int Count, float *Cells) {
  for (int I = 0; I < Count; ++I)
    Cells[I] = 1;
}

__global__ void advance(Layout Size, int Period, int Step, float Gain,
                        float *Cells) {
  for (int I = 0; I < Size.Count; ++I)
    if (I % Period == Step % 2)
      Cells[I] += Gain;
}

int main() {
  float *Cells = zeros<float>(64);
  setUp<<<1, 1>>>(64, Cells);
  for (int Step = 0; Step != 600; ++Step)
    advance<<<1, 1>>>({64, 0}, Step < 400 ? 5 : Step, Step, 2, Cells);
  SAME(load(Cells), 1 + 600);
  SAME(load(Cells + 5), 1 + 400);
  return Failed;
}
