// Each benchmark program prints lines of "name value" for run.py.

#ifndef PROTEUS_BENCHMARKS_HOST_MEASURE_H
#define PROTEUS_BENCHMARKS_HOST_MEASURE_H

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

/// Returns the median seconds of a run, after one that warms up and compiles.
template <typename Action> double medianSeconds(int Runs, Action Run) {
  Run();
  std::vector<double> Seconds;
  for (int I = 0; I < Runs; ++I) {
    const auto Start = std::chrono::steady_clock::now();
    Run();
    const auto End = std::chrono::steady_clock::now();
    Seconds.push_back(std::chrono::duration<double>(End - Start).count());
  }
  std::sort(Seconds.begin(), Seconds.end());
  return Seconds[Runs / 2];
}

inline void print(const char *Name, double Value) {
  std::printf("%s %.17g\n", Name, Value);
}

/// Hides a value from the compiler, as if it had been read from an input file.
template <typename T> T fromInput(T Value) {
  volatile T Hidden = Value;
  return Hidden;
}

template <typename T> std::vector<T> sampleData(size_t Size) {
  std::vector<T> Data(Size);
  for (size_t I = 0; I < Size; ++I)
    Data[I] = static_cast<T>(I * 7919 % 1000) / 1000;
  return Data;
}

/// Times a kernel, and prints a checksum that depends on the order of Output.
template <typename T, typename Action>
void measureKernel(const std::vector<T> &Output, Action Run) {
  print("ms", 1e3 * medianSeconds(41, Run));
  double Checksum = 0;
  for (size_t I = 0; I < Output.size(); ++I)
    Checksum += Output[I] * (1.0 + I % 13);
  print("checksum", Checksum);
}

#endif
