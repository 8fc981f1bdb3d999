// Shared by the parts of the harness. Benchmarks include Kernel.h instead.

#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include "Trial.h"

#include <cstdint>
#include <stdexcept>
#include <string>

#ifdef __CUDACC__
#define BENCH_ANYWHERE __host__ __device__
#else
#define BENCH_ANYWHERE
#endif

namespace bench {

/// The value of NAME=VALUE on the command line, or \p Default.
std::string option(const std::string &Name, const std::string &Default);

/// Prints one figure of the running benchmark for the driver to read.
void record(const char *Figure, double Value);

/// One element of an output, as the reference computed it.
struct Sample {
  size_t Index;
  double Value;
};

/// The file that holds the samples of a benchmark's output.
std::string samplePath(const char *Benchmark, size_t Output);

/// Has 24 bits, so that the GPU and the CPU start from the same floats.
BENCH_ANYWHERE inline double scramble(unsigned Seed, size_t Index) {
  uint64_t Bits = (Index + (uint64_t{Seed} << 40) + 1) * 0x9e3779b97f4a7c15;
  Bits = (Bits ^ Bits >> 30) * 0xbf58476d1ce4e5b9;
  Bits = (Bits ^ Bits >> 27) * 0x94d049bb133111eb;
  return static_cast<int>(Bits >> 40) * 0x1p-24;
}

BENCH_ANYWHERE inline void initialize(const Field &F, size_t Index) {
  double Value = F.Low + (F.High - F.Low) * scramble(F.Seed, Index);
  if (F.IsDouble)
    static_cast<double *>(F.Data)[Index] = Value;
  else
    static_cast<float *>(F.Data)[Index] = static_cast<float>(Value);
}

BENCH_ANYWHERE inline double element(const Field &F, size_t Index) {
  return F.IsDouble ? static_cast<double *>(F.Data)[Index]
                    : static_cast<float *>(F.Data)[Index];
}

} // namespace bench

#endif
