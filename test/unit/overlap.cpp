// Which pointers of a launch may reach the same bytes.

#include "launch/Overlap.h"
#include "Expect.h"

using namespace proteus;

namespace {

constexpr uint64_t M = 1 << 20;
// Two adjacent allocations, one apart from them, two mappings, and a block.
constexpr uint64_t A = 16 * M, B = 17 * M, C = 32 * M, Mapped = 64 * M,
                   Again = 80 * M, Small = 63 * M;

struct Memory final : Allocations {
  mutable int Lookups = 0;

  std::optional<Allocation> at(uint64_t Address) const override {
    ++Lookups;
    // Small allocations, cut from one block.
    if (uint64_t Start = Address / 512 * 512; Address - Small < M)
      return Allocation{Start, Start + 512, true, Small, Small + M};
    for (uint64_t Start : {A, B, C, Mapped, Again})
      if (Address - Start < M)
        return Allocation{Start, Start + M, Start < Mapped};
    return std::nullopt;
  }
};

constexpr Footprint Read{true, false, 0, INT64_MAX},
    Write{false, true, 0, INT64_MAX};
constexpr Footprint ReadBack{true, false, INT64_MIN, 0},
    WriteBack{false, true, INT64_MIN, 0};
constexpr Footprint Read64{true, false, 0, 64}, Write64{false, true, 0, 64};

bool linked(uint64_t P, Footprint OfP, uint64_t Q, Footprint OfQ) {
  std::array<uint8_t, 2> Groups{};
  bool Forwards =
      groupPointers(std::array{P, Q}, std::array{OfP, OfQ}, Memory(), Groups);
  EXPECT(Forwards == groupPointers(std::array{Q, P}, std::array{OfQ, OfP},
                                   Memory(), Groups));
  return Forwards;
}

} // namespace

int main() {
  EXPECT(!linked(A, Write, B, Read) && !linked(A, Read, B, Write));
  EXPECT(linked(A, Write, A, Read) && linked(A + 4096, Write, A, Read));
  EXPECT(!linked(A, Read, A, Read) && !linked(A, Write, A, {}) &&
         !linked(A, Write, 0, Read));

  // Within a pool, the ranges decide.
  EXPECT(!linked(A, Write64, A + 64, Read64) &&
         linked(A, Write64, A + 63, Read64));

  // B is also the end of A, and C's end is in no allocation.
  EXPECT(linked(A, Write, B, ReadBack) && linked(A, Read, B, WriteBack));
  EXPECT(linked(C, Read, C + M, WriteBack) &&
         !linked(A, Read, C + M, WriteBack));

  // One-based indexes into B.
  EXPECT(linked(B - 8, Read, B, Write) && linked(B - 8, Write, B, Read));

  EXPECT(linked(Mapped, Write64, Again, Read64) &&
         !linked(A, Write, Mapped, Read));
  EXPECT(linked(M, Write64, A, Read64));

  // Links carry on, and leave the rest apart.
  std::array<uint8_t, 4> Groups{};
  EXPECT(groupPointers(std::array{C, A, A + 96, A + 48},
                       std::array{Write, Read64, Read64, Write64}, Memory(),
                       Groups));
  EXPECT(Groups == (std::array<uint8_t, 4>{0, 1, 1, 1}));

  // One look-up serves a block, and nothing beyond it.
  Memory Counted;
  std::array Writes{Write64, Write64, Write64, Write64};
  EXPECT(
      !groupPointers(std::array{Small, Small + 512, Small + 1024, Small + 2048},
                     Writes, Counted, Groups));
  EXPECT(Counted.Lookups == 1);
  EXPECT(linked(Small, Write64, Mapped, Write64));
}
