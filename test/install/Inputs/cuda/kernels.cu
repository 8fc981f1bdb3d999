#include <stdio.h>

__global__ __attribute__((annotate("jit", 1))) void fill(int Value, int *Out) {
  *Out = Value;
}

__global__ void twice(int *Out) { *Out *= 2; }

int main() {
  int *Out;
  if (cudaMallocManaged(&Out, sizeof *Out) != cudaSuccess)
    return 1;
  fill<<<1, 1>>>(21, Out);
  twice<<<1, 1>>>(Out);
  if (cudaDeviceSynchronize() != cudaSuccess)
    return 1;
  printf("result %d\n", *Out);
}
