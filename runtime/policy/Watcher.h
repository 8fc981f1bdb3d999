// The policy of PROTEUS_AUTO for one kernel: when it is worth compiling, and
// which of its scalars keep their value. It knows no CUDA.

#ifndef PROTEUS_POLICY_WATCHER_H
#define PROTEUS_POLICY_WATCHER_H

#include "format/Payload.h"
#include "support/JsonFwd.h"

#include <atomic>

namespace proteus {

/// Safe on any thread. It only proposes what to fix: the values come from each
/// launch, so a race costs speed at most.
class Watcher {
public:
  static constexpr double HotMilliseconds = 20;
  static constexpr uint64_t HotLaunches = 200;
  /// A scalar that has changed is fixed after it has held for this many
  /// launches, and eight times as many for each time that proved wrong.
  static constexpr uint64_t SteadyLaunches = 200;

  /// At most 64 scalars, which must outlive this.
  explicit Watcher(const std::vector<Slot> &Scalars);

  /// Notes a launch, and gives a bit for each scalar that is steady.
  uint64_t observe(void *const *Args);
  /// From now on, only these scalars are looked at.
  void watchOnly(uint64_t Mask) { Watched = Mask; }

  /// How many launches the time of the last one observed should stand for;
  /// zero if it is not to be timed.
  unsigned timingWeight() const;
  void addTime(double Milliseconds) { Time += Milliseconds; }

  bool hot() const;

  /// What the next run should start from; null if nothing.
  json::Value save(const std::string &Kernel) const;
  void restore(const json::Value &Saved);

private:
  struct History {
    std::atomic<uint64_t> Value = 0;
    std::atomic<uint64_t> SteadyFrom = 0; ///< A launch number.
    std::atomic<unsigned> Betrayals = 0;
  };

  const std::vector<Slot> &Scalars;
  std::vector<History> Histories;
  std::atomic<uint64_t> Watched;
  std::atomic<uint64_t> Launches = 0;
  std::atomic<double> Time = 0;
  bool WasHot = false;
};

} // namespace proteus

#endif
