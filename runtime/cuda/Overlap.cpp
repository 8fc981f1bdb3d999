// Two pointers are apart if the ranges that the kernel accesses through them do
// not meet, or if they belong to different allocations. Only written pointers
// are looked up, which keeps a launch cheap.
//
// Allocations are often adjacent, so a pointer to the start of one may really
// be the end of the one before. That matters only if it is accessed backwards.

#include "cuda/Overlap.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace proteus {
namespace {

/// Code with one-based or halo indexes keeps pointers a little outside their
/// allocation. C++ forbids it, but within this distance it is allowed for.
constexpr uint64_t Bias = uint64_t{64} << 10;

struct Pointer {
  uint64_t Address;
  const Footprint &Accessed;

  bool used() const {
    return Address != 0 && (Accessed.Read || Accessed.Written);
  }
  bool goesBack() const { return Accessed.Begin < 0; }
};

bool rangesMeet(const Pointer &A, const Pointer &B) {
  __extension__ using Wide = __int128;
  return Wide{A.Address} + A.Accessed.Begin <
             Wide{B.Address} + B.Accessed.End &&
         Wide{B.Address} + B.Accessed.Begin < Wide{A.Address} + A.Accessed.End;
}

/// All that \p Written may belong to; nothing if that is not known.
std::optional<Allocation> home(const Pointer &Written,
                               const Allocations &Memory) {
  std::optional<Allocation> Own = Memory.at(Written.Address);
  if (!Own || (Own->Begin == Written.Address && Written.goesBack()))
    if (std::optional<Allocation> Before = Memory.at(Written.Address - 1))
      Own = Allocation{Before->Begin, Own ? Own->End : Before->End,
                       Before->MappedOnce && (!Own || Own->MappedOnce)};
  return Own && Own->MappedOnce ? Own : std::nullopt;
}

bool mayShareAllocation(const Pointer &Written, const Allocation &Home,
                        const Pointer &Other, const Allocations &Memory) {
  if (Other.Address >= Home.Begin && Other.Address < Home.End)
    return true;
  if (Other.Address == Home.End && Other.goesBack())
    return true;
  if (std::max(Written.Address, Other.Address) -
          std::min(Written.Address, Other.Address) >
      Bias)
    return false;
  // The lower one may be biased, unless it starts an allocation.
  uint64_t Lower = std::min(Written.Address, Other.Address);
  if (Lower == Home.Begin)
    return false;
  std::optional<Allocation> Found = Memory.at(Lower);
  return !Found || Found->Begin != Lower;
}

} // namespace

bool groupPointers(std::span<const uint64_t> Pointers,
                   std::span<const Footprint> Footprints,
                   const Allocations &Memory, std::span<uint8_t> Groups) {
  std::iota(Groups.begin(), Groups.end(), 0);
  bool Linked = false;
  for (size_t W = 0; W != Pointers.size(); ++W) {
    Pointer Written{Pointers[W], Footprints[W]};
    if (!Written.used() || !Written.Accessed.Written)
      continue;
    std::optional<Allocation> Home;
    bool LookedUp = false;
    for (size_t I = 0; I != Pointers.size(); ++I) {
      Pointer Other{Pointers[I], Footprints[I]};
      if (Groups[I] == Groups[W] || !Other.used())
        continue;
      if (!std::exchange(LookedUp, true))
        Home = home(Written, Memory);
      if (Home && !(mayShareAllocation(Written, *Home, Other, Memory) &&
                    rangesMeet(Written, Other)))
        continue;
      uint8_t Kept = std::min(Groups[I], Groups[W]);
      uint8_t Merged = std::max(Groups[I], Groups[W]);
      std::ranges::replace(Groups, Merged, Kept);
      Linked = true;
    }
  }
  return Linked;
}

} // namespace proteus
