#ifndef PROTEUS_POLICY_FEWVALUES_H
#define PROTEUS_POLICY_FEWVALUES_H

#include <array>
#include <atomic>
#include <cstdint>

namespace proteus {

/// Tells when something that was worth a variant for each value has turned out
/// to take too many. It only guides choices, so a collision does no harm.
template <unsigned Few> class FewValues {
public:
  /// Whether there have been at most Few values, \p Value included.
  bool admit(uint64_t Value) {
    if (TooMany.load(std::memory_order_relaxed))
      return false;
    uint64_t Marked = Value ^ 0x8000000000000001;
    for (std::atomic<uint64_t> &Slot : Seen) {
      uint64_t Known = Slot.load(std::memory_order_relaxed);
      if (Known == Marked ||
          (Known == 0 &&
           (Slot.compare_exchange_strong(Known, Marked) || Known == Marked)))
        return true;
    }
    TooMany = true;
    return false;
  }

private:
  std::array<std::atomic<uint64_t>, Few> Seen{};
  std::atomic<bool> TooMany = false;
};

} // namespace proteus

#endif
