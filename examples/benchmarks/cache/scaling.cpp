// Measures lookups and insertions in full caches of 100 to 100,000 entries.
// Since they are full, insertions include their share of eviction.
//
//   cmake --build build --target cache-benchmark
//   TMPDIR=/the/file/system build/bin/cache-benchmark

#include "cache/Store.h"

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <random>

using namespace proteus;

namespace {

constexpr size_t ValueBytes = 4000;
constexpr int Operations = 5000;

struct Times {
  double Median, Mean, Worst;
};

[[noreturn]] void stop(const std::string &Why) {
  std::fprintf(stderr, "cache-benchmark: %s\n", Why.c_str());
  std::exit(1);
}

Times measure(const auto &Operation) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> Microseconds(Operations);
  for (double &Taken : Microseconds) {
    const Clock::time_point Start = Clock::now();
    Operation();
    Taken =
        std::chrono::duration<double, std::micro>(Clock::now() - Start).count();
  }
  std::ranges::sort(Microseconds);
  return {Microseconds[Operations / 2],
          std::reduce(Microseconds.begin(), Microseconds.end()) / Operations,
          Microseconds.back()};
}

void measureCache(const std::string &Folder, uint64_t Capacity) {
  const cache::Store Entries(Folder, {UINT64_MAX, Capacity});
  const std::string Value(ValueBytes, 'x');
  uint64_t Made = 0;
  auto NewKey = [&] { return sha256(std::to_string(Made++)); };
  auto Insert = [&] {
    if (Status Stored = Entries.set(NewKey(), Value); !Stored)
      stop(Stored.message());
  };
  while (Made < Capacity)
    Insert();
  const Times Insertions = measure(Insert);

  const Expected<std::vector<cache::EntryFile>> Held = Entries.list();
  if (!Held || Held->size() > Capacity)
    stop("the cache is over its limit");
  auto LookUp = [&](const Digest &Key, bool ShouldHit) {
    Expected<std::optional<std::string>> Found = Entries.get(Key);
    if (!Found || Found->has_value() != ShouldHit)
      stop("a lookup gave the wrong answer");
  };
  std::minstd_rand Random(std::random_device{}());
  const Times Hits =
      measure([&] { LookUp((*Held)[Random() % Held->size()].Key, true); });
  const Times Misses = measure([&] { LookUp(NewKey(), false); });

  std::printf("%8ju %8.1f %8.1f %14.1f %12.1f %13.1f\n", uintmax_t{Capacity},
              Hits.Median, Misses.Median, Insertions.Median, Insertions.Mean,
              Insertions.Worst);
}

} // namespace

int main() {
  std::puts(
      "Microseconds; hits and misses are medians.\n"
      " entries      hit     miss  insert median  insert mean  insert worst");
  for (uint64_t Capacity : {100, 1000, 10000, 100000}) {
    Expected<TemporaryFolder> Scratch = TemporaryFolder::create();
    if (!Scratch)
      stop(Scratch.message());
    measureCache(Scratch->path(), Capacity);
  }
}
