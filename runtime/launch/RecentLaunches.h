// The last few launches of one kernel in one context, and what ran for each.
//
// The driver's own work empties the processor's first caches between launches,
// so a launch costs as much as the code and data that it touches. Most repeat
// an earlier one, and then it is enough to see that nothing has changed.

#ifndef PROTEUS_LAUNCH_RECENTLAUNCHES_H
#define PROTEUS_LAUNCH_RECENTLAUNCHES_H

#include "launch/Specializer.h"

namespace proteus {

/// Serves one thread at a time. Others do not wait for it: they choose afresh.
class RecentLaunches {
public:
  RecentLaunches(Original &Aot, Specializer &Chooser, FunctionRecord &Record)
      : Aot(Aot), Chooser(Chooser), Record(Record) {}

  /// Makes and counts \p L if it repeats a launch that is kept.
  bool relaunch(const Launch &L);

  /// Asks the specializer, and may keep the answer.
  Choice choose(const Launch &L);

private:
  /// Eight, four or one bytes of an argument.
  struct Word {
    uint32_t Param;
    uint16_t Offset;
    uint8_t Size, Mask;
    uint64_t Value;

    uint64_t in(void *const *Args) const;
  };

  struct Past {
    CUfunction Function = nullptr; ///< Null while this holds no launch.
    Extent Grid{}, Block{};
    unsigned Changes = 0;
    int SharedLimit = 0;
    size_t SharedBytes = 0;
    std::vector<Word> Values, Pointers;
    std::string_view Fallback;
    Grounds Why;
  };

  Past *find(const Launch &L);
  Past *findWithOtherPointers(const Launch &L);
  bool sameButForPointers(const Past &Earlier, const Launch &L) const;
  bool sameAllocations(const Past &Earlier) const;
  int sharedLimit(const Launch &L) const;
  /// Where the next launch that is not found is kept; null if it is not.
  Past *room();
  void keep(const Launch &L, const Choice &Chosen, Past &Kept) const;
  static bool hold(const std::vector<Word> &Words, const Launch &L);
  static void add(const Slot &S, const Launch &L, std::vector<Word> &Words);

  Original &Aot;
  Specializer &Chooser;
  FunctionRecord &Record;
  std::atomic_flag Busy;
  unsigned Misses = 0;
  std::array<Past, 4> Launches;
};

} // namespace proteus

#endif
