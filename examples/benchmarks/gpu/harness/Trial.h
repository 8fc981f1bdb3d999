// What the host side of a benchmark uses: buffers, and ways to measure.

#ifndef BENCH_TRIAL_H
#define BENCH_TRIAL_H

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

namespace bench {

/// An array of floats or doubles, and the random values that it starts with.
struct Field {
  void *Data;
  size_t Count;
  bool IsDouble;
  unsigned Seed;
  double Low, High;
};

/// One run of one benchmark. It owns the buffers.
class Trial {
public:
  using Action = std::function<void()>;

  explicit Trial(const char *Name) : Name(Name) {}

  template <typename T> T *input(size_t Count, double Low, double High) {
    return static_cast<T *>(field(Count, sizeof(T), Low, High).Data);
  }
  /// A buffer that the kernel writes, and that is checked.
  template <typename T>
  T *output(size_t Count, double Low = 0, double High = 0) {
    Outputs.push_back(field(Count, sizeof(T), Low, High));
    return static_cast<T *>(Outputs.back().Data);
  }
  template <typename T> const T *table(const std::vector<T> &Values) {
    return static_cast<T *>(copy(Values.data(), Values.size() * sizeof(T)));
  }

  /// Blocks add to each other's results, so the reference must run them all.
  void needsEveryBlock() { EveryBlock = true; }

  /// Times \p Launch, then compares its outputs with the reference.
  void measure(double Tolerance, const Action &Launch);
  /// Repeats \p Step for the "seconds" or "steps" of the command line.
  void loop(const std::function<void(int)> &Step);
  /// Compares the host time of two launches, in alternating batches.
  void compareHostTime(const Action &Plain, const Action &Other);

private:
  Field field(size_t Count, size_t Size, double Low, double High);
  void *copy(const void *Bytes, size_t Size);

  const char *Name;
  bool EveryBlock = false;
  std::vector<std::shared_ptr<void>> Buffers;
  std::vector<Field> Outputs;
};

/// A value in [0, 1) that depends on its arguments alone.
double uniform(unsigned Seed, size_t Index);

bool addBenchmark(const char *Name, void (*Run)(Trial &));

constexpr unsigned blocksFor(size_t Threads, unsigned Block) {
  return (Threads + Block - 1) / Block;
}

} // namespace bench

#define BENCHMARK(Name)                                                        \
  static void benchmark##Name(bench::Trial &);                                 \
  static const bool Added##Name = bench::addBenchmark(#Name, benchmark##Name); \
  static void benchmark##Name(bench::Trial &Trial)

#endif
