#include "../Gpu.h"

__global__ JIT(1) void square(int N, int *Out) { *Out = N * N; }
__global__ void unannotated(int *Out) { *Out += blockDim.x; }

int main() {
  int *Out = zeros();
  square<<<1, 1>>>(7, Out);
  unannotated<<<1, 1>>>(Out);
  SAME(load(Out), 50);
  return Failed;
}
