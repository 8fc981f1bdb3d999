// As much of CUDA as the kernels need to compile and run as plain C++.

#ifndef BENCH_EMULATION_H
#define BENCH_EMULATION_H

#include <cmath>
#include <functional>

#define __global__
#define __device__

// NOLINTBEGIN(readability-identifier-naming)
struct dim3 {
  dim3(unsigned X = 1, unsigned Y = 1, unsigned Z = 1) : x(X), y(Y), z(Z) {}
  unsigned x, y, z;
};
inline dim3 threadIdx, blockIdx, blockDim, gridDim;
// NOLINTEND(readability-identifier-naming)

inline float rsqrtf(float X) { return 1 / std::sqrt(X); }
inline void atomicAdd(double *Sum, double Term) { *Sum += Term; }

namespace bench {
/// Calls \p Thread for each thread of a sample of the blocks, one at a time.
void emulate(dim3 Grid, dim3 Block, const std::function<void()> &Thread);
} // namespace bench

#endif
