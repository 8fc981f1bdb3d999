// What the programs of the automatic benchmark share. Each takes a factor for
// its amount of work, and prints a checksum.

#ifndef PROTEUS_BENCHMARK_AUTOMATIC_COMMON_H
#define PROTEUS_BENCHMARK_AUTOMATIC_COMMON_H

#include <cstdio>
#include <cstdlib>
#include <vector>

/// With ANNOTATED, a program has the annotations that an expert would give it.
#ifdef ANNOTATED
#include <proteus/JitInterface.h>
#define JIT(...) __attribute__((annotate("jit", ##__VA_ARGS__)))
#define FIXED(Value) proteus::jit_variable(Value)
#else
#define JIT(...)
#define FIXED(Value) (Value)
#endif

inline int scaled(int Count, char **Words) {
  return int(Count * (Words[1] ? strtod(Words[1], nullptr) : 1));
}

inline float *ramp(size_t Count) {
  std::vector<float> Values(Count);
  for (size_t I = 0; I != Count; ++I)
    Values[I] = float(I % 97 + 1) / 97;
  float *Buffer = nullptr;
  cudaMalloc(&Buffer, Count * sizeof(float));
  cudaMemcpy(Buffer, Values.data(), Count * sizeof(float), cudaMemcpyDefault);
  return Buffer;
}

/// Gives the exit status.
inline int printChecksum(const float *Buffer) {
  std::vector<float> Values(1024);
  cudaMemcpy(Values.data(), Buffer, Values.size() * sizeof(float),
             cudaMemcpyDefault);
  double Sum = 0;
  for (float Value : Values)
    Sum += Value;
  printf("%.9g\n", Sum);
  return cudaGetLastError() != cudaSuccess;
}

/// A periodic filter, whose loop and remainders are cheap once they are known.
__device__ inline float smooth(int At, int Count, int Radius, int Period,
                               const float *In) {
  float Sum = 0;
  for (int Step = -Radius; Step <= Radius; ++Step)
    Sum += In[(At + Step + Count) % Count] * float((At + Step) % Period);
  return Sum / float((2 * Radius + 1) * Period);
}

#endif
