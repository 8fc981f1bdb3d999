// Fast-math powers, which Clang alone computes far more slowly than nvcc.

#include "Common.h"

__global__ JIT(1) void raise(int Steps, const float *In, float *Out) {
  unsigned At = blockIdx.x * blockDim.x + threadIdx.x;
  float Sum = 0;
  for (int Step = 0; Step < Steps; ++Step)
    Sum += powf(In[At] + float(Step), In[At]);
  Out[At] = Sum;
}

int main(int, char **Words) {
  constexpr int Count = 4 << 20;
  float *In = ramp(Count), *Out = ramp(Count);
  for (int Left = scaled(400, Words); Left != 0; --Left)
    raise<<<Count / 256, 256>>>(1000, In, Out);
  return printChecksum(Out);
}
