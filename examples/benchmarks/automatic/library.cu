// Thrust's scan and sort, whose kernels are tuned already.

#include "Common.h"

#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

int main(int, char **Words) {
  constexpr int Count = 16 << 20;
  float *In = ramp(Count), *Out = ramp(Count);
  for (int Left = scaled(1500, Words); Left != 0; --Left) {
    thrust::inclusive_scan(thrust::device, In, In + Count, Out);
    thrust::copy(thrust::device, In, In + Count, Out);
    thrust::sort(thrust::device, Out, Out + Count);
  }
  return printChecksum(Out);
}
