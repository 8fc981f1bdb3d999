// Stands for the harness of the GPU benchmark, so that a benchmark's host code
// describes its buffers and launches to recorder.py instead of running them.

#ifndef BENCH_RECORDER_H
#define BENCH_RECORDER_H

#define BENCH_LAUNCH_H
#define LAUNCH(Kernel, ...)                                                    \
  Recorder<decltype(Kernel)>::launch(#Kernel, __VA_ARGS__)
#define CALL LAUNCH

#include "harness/Harness.h"

#include <type_traits>

/// The Python side, in the order of its structure in recorder.py.
struct Callbacks {
  void *(*Field)(size_t Count, size_t Size, double Low, double High);
  void *(*Table)(const void *Bytes, size_t Size);
  void (*Launch)(const char *Name, const dim3 *Grid, const dim3 *Block);
  void (*Argument)(char Kind, const void *Bytes, size_t Size);
  void (*Checks)(void *Output, double Tolerance);
};

inline const Callbacks *Python;
inline void (*Benchmark)(bench::Trial &);

/// NumPy's letter for \p T, or 'p' for a pointer.
template <typename T> constexpr char kindOf() {
  if (std::is_pointer_v<T>)
    return 'p';
  if (std::is_floating_point_v<T>)
    return 'f';
  if (std::is_integral_v<T>)
    return std::is_signed_v<T> ? 'i' : 'u';
  return std::is_enum_v<T> ? 'i' : 'V';
}

template <typename Function> struct Recorder;
template <typename... Params> struct Recorder<void(Params...)> {
  static void launch(const char *Name, dim3 Grid, dim3 Block,
                     Params... Values) {
    Python->Launch(Name, &Grid, &Block);
    (Python->Argument(kindOf<Params>(), &Values, sizeof(Params)), ...);
  }
};

namespace bench {

inline Field Trial::field(size_t Count, size_t Size, double Low, double High) {
  return {Python->Field(Count, Size, Low, High),
          Count,
          Size == sizeof(double),
          0,
          Low,
          High};
}

inline void *Trial::copy(const void *Bytes, size_t Size) {
  return Python->Table(Bytes, Size);
}

inline void Trial::measure(double Tolerance, const Action &Launch) {
  Launch();
  for (const Field &Output : Outputs)
    Python->Checks(Output.Data, Tolerance);
}

inline double uniform(unsigned Seed, size_t Index) {
  return scramble(Seed, Index);
}

inline bool addBenchmark(const char *, void (*Run)(Trial &)) {
  Benchmark = Run;
  return true;
}

} // namespace bench

extern "C" void record(const Callbacks *Given) {
  Python = Given;
  bench::Trial Trial("");
  Benchmark(Trial);
}

#endif
