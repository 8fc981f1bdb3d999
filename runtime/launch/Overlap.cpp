// Two pointers are apart if the ranges that the kernel accesses through them do
// not meet, or if they belong to different allocations; either only if the
// written memory has no second address. Only written pointers are looked up,
// which keeps a launch cheap.
//
// Allocations are often adjacent, so a pointer to the start of one may really
// be the end of the one before. That matters only if it is accessed backwards.

#include "launch/Overlap.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace proteus {
namespace {

/// Code with one-based or halo indexes keeps pointers a little below their
/// allocation. C++ forbids it, but within this distance it is allowed for.
constexpr uint64_t Bias = uint64_t{64} << 10;
constexpr uint64_t AllocationAlignment = 256;

struct Pointer {
  uint64_t Address;
  int64_t Begin, End; ///< The addresses that are accessed.
  uint8_t Index;
  bool Written, GoesBack;
};

int64_t advance(uint64_t Address, int64_t Offset) {
  int64_t Sum = 0;
  if (__builtin_add_overflow(Address, Offset, &Sum))
    return Offset < 0 ? INT64_MIN : INT64_MAX;
  return Sum;
}

/// All that \p Written may belong to; nothing if that is not known.
std::optional<Allocation> home(const Pointer &Written,
                               const Allocations &Memory) {
  std::optional<Allocation> Own = Memory.at(Written.Address);
  if (!Own || (Own->Begin == Written.Address && Written.GoesBack))
    if (std::optional<Allocation> Before = Memory.at(Written.Address - 1))
      Own = Allocation{Before->Begin, Own ? Own->End : Before->End,
                       Before->MappedOnce && (!Own || Own->MappedOnce)};
  return Own && Own->MappedOnce ? Own : std::nullopt;
}

unsigned rangesMeet(const Pointer &A, const Pointer &B) {
  return unsigned{A.Begin < B.End} & unsigned{B.Begin < A.End};
}

bool mayOverlap(const Pointer &Written, const Allocation &Home,
                const Pointer &Other) {
  if (!rangesMeet(Written, Other))
    return false;
  if (Other.Address >= Home.Begin && Other.Address < Home.End + Other.GoesBack)
    return true;
  auto [Lower, Upper] = std::minmax(Written.Address, Other.Address);
  return Upper - Lower <= Bias && Lower % AllocationAlignment != 0;
}

} // namespace

[[gnu::hot]] bool groupPointers(std::span<const uint64_t> Pointers,
                                std::span<const Footprint> Footprints,
                                const Allocations &Memory,
                                std::span<uint8_t> Groups) {
  std::array<Pointer, MaxWatched> Storage;
  size_t Count = 0;
  for (size_t I = 0; I != Pointers.size(); ++I)
    if (const Footprint &F = Footprints[I];
        Pointers[I] && (F.Read || F.Written))
      Storage[Count++] = {Pointers[I],
                          advance(Pointers[I], F.Begin),
                          advance(Pointers[I], F.End),
                          static_cast<uint8_t>(I),
                          F.Written,
                          F.Begin < 0};
  if (Count < 2)
    return false;

  std::iota(Groups.begin(), Groups.end(), 0);
  bool Linked = false;
  std::optional<Allocation> Home;
  for (const Pointer &Written : std::span(Storage.data(), Count)) {
    if (!Written.Written)
      continue;
    // Usually its range meets only itself, which is quicker to see without
    // branches.
    unsigned Meetings = 0;
    for (const Pointer &Other : std::span(Storage.data(), Count))
      Meetings += rangesMeet(Written, Other);
    bool Alone = Meetings == rangesMeet(Written, Written);
    // Buffers from one pool need one look-up, as do small ones from one block.
    if (Alone && Home &&
        std::cmp_greater_equal(Written.Begin, Home->BlockBegin) &&
        std::cmp_less_equal(Written.End, Home->BlockEnd))
      continue;
    if (!Home || Written.Address <= Home->Begin ||
        Written.Address >= Home->End || Written.GoesBack)
      Home = home(Written, Memory);
    if (Home && Alone)
      continue;
    for (const Pointer &Other : std::span(Storage.data(), Count)) {
      if (&Other == &Written || (Home && !mayOverlap(Written, *Home, Other)))
        continue;
      uint8_t First = Groups[Written.Index], Second = Groups[Other.Index];
      if (First != Second)
        std::ranges::replace(Groups, std::max(First, Second),
                             std::min(First, Second));
      Linked = true;
    }
  }
  return Linked;
}

} // namespace proteus
