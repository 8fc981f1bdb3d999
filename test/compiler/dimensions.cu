// Sizes that a loop over dimensions reads from an array are worth knowing, as
// those of a tensor or of a multidimensional range are.
//
// REQUIRES: cuda
// RUN: %cuda -O2 -c %s -o kernels.o
// RUN: %compiler --variant kernels.o --function fromArgument --emit survey \
// RUN:   | FileCheck %s --check-prefix=ARGUMENT --implicit-check-not=Weights \
// RUN:     --implicit-check-not=Labels
// RUN: %compiler --variant kernels.o --function fromConstant --emit summary \
// RUN:   | FileCheck %s --check-prefix=CONSTANT --implicit-check-not=setting
//
// ARGUMENT-DAG: Rank
// ARGUMENT-DAG: Sizes[0]
// ARGUMENT-DAG: Sizes[2]
// ARGUMENT-DAG: Strides[2]
//
// CONSTANT-DAG: setting: 4 bytes at 4 of
// CONSTANT-DAG: setting: 4 bytes at 8 of
// CONSTANT-DAG: setting: 4 bytes at 12 of
// CONSTANT-DAG: setting: 4 bytes at 16 of
// CONSTANT-DAG: setting: 4 bytes at 20 of
// CONSTANT-DAG: setting: 4 bytes at 24 of

struct Shape {
  int Rank, Sizes[3], Strides[3];
};

struct Tables {
  float Weights[3];
  int Labels[4];
};

__device__ static int offsetOf(int Index, int Rank, const Shape &Of) {
  int Offset = 0;
  for (int Axis = 0; Axis < Rank; ++Axis) {
    Offset += Index % Of.Sizes[Axis] * Of.Strides[Axis];
    Index /= Of.Sizes[Axis];
  }
  return Offset;
}

__global__ __attribute__((annotate("jit"))) void
fromArgument(Shape Of, Tables Known, float *Out) {
  int Index = int(threadIdx.x);
  float Sum = 0;
  for (int Axis = 0; Axis < Of.Rank; ++Axis)
    Sum += Known.Weights[Axis];
  Out[offsetOf(Index, Of.Rank, Of) / Known.Labels[Index % 4]] = Sum;
}

__constant__ Shape Staged;

__global__ __attribute__((annotate("jit"))) void fromConstant(float *Out) {
  Out[offsetOf(int(threadIdx.x), 3, Staged)] = 1;
}
