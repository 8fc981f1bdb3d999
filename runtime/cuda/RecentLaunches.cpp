#include "cuda/RecentLaunches.h"

#include <algorithm>

namespace proteus {
namespace {

/// Launches that never repeat should seldom pay for being kept.
constexpr unsigned MissesPerReplacement = 17;

/// Holds a flag, unless another thread does.
class Turn {
public:
  explicit Turn(std::atomic_flag &Busy)
      : Busy(Busy), Mine(!Busy.test_and_set(std::memory_order_acquire)) {}
  Turn(const Turn &) = delete;
  Turn &operator=(const Turn &) = delete;
  ~Turn() {
    if (Mine)
      Busy.clear(std::memory_order_release);
  }
  explicit operator bool() const { return Mine; }

private:
  std::atomic_flag &Busy;
  bool Mine;
};

} // namespace

uint64_t RecentLaunches::Word::in(void *const *Args) const {
  const auto *Bytes = static_cast<const uint8_t *>(Args[Param]) + Offset;
  uint64_t Found = 0;
  if (Size == 8)
    std::memcpy(&Found, Bytes, 8);
  else if (Size == 4)
    std::memcpy(&Found, Bytes, 4);
  else
    Found = *Bytes & Mask;
  return Found;
}

/// A file without annotations may change it unseen.
int RecentLaunches::sharedLimit(const Launch &L) const {
  return L.SharedBytes == 0
             ? 0
             : Aot.attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
}

bool RecentLaunches::repeats(const Past &Earlier, const Launch &L) const {
  auto Same = [&](const Word &W) { return W.in(L.Args) == W.Value; };
  auto Stands = [&](const Lookup &Asked) {
    return allocationId(Aot.Cuda, Asked.Address) == Asked.Id;
  };
  return Earlier.Function && Earlier.Block == L.Block &&
         Earlier.Grid == L.Grid && Earlier.SharedBytes == L.SharedBytes &&
         Earlier.Changes == Aot.Preferences.Changes &&
         std::ranges::all_of(Earlier.Words, Same) &&
         std::ranges::all_of(Earlier.Chosen.Lookups, Stands) &&
         Earlier.SharedLimit == sharedLimit(L) &&
         (!Earlier.Chosen.Auto ||
          Earlier.Chosen.Auto->decide(L).Fixed == Earlier.Chosen.FixedScalars);
}

[[gnu::hot, gnu::flatten]] bool RecentLaunches::relaunch(const Launch &L) {
  if (!L.Args || L.mustBeResident() || captureOf(Aot.Cuda, L) != Capture::None)
    return false;
  CUfunction Function = nullptr;
  std::string_view Fallback;
  if (Turn Mine{Busy})
    for (const Past &Earlier : Launches)
      if (repeats(Earlier, L)) {
        Function = Earlier.Function;
        Fallback = Earlier.Fallback;
        break;
      }
  if (!Function || submit(Aot.Cuda, Function, L) != CUDA_SUCCESS)
    return false;
  if (Fallback.empty())
    Record.countSpecialized();
  else
    Record.countFallback(Fallback);
  return true;
}

Choice RecentLaunches::choose(const Launch &L) {
  Turn Mine(Busy);
  Past *Kept = Mine && !L.mustBeResident() ? makeRoom() : nullptr;
  if (!Kept)
    return Chooser.choose(Aot, L, nullptr);

  Kept->Function = nullptr;
  Kept->Changes = Aot.Preferences.Changes;
  Kept->SharedLimit = sharedLimit(L);
  Choice Chosen = Chooser.choose(Aot, L, &Kept->Chosen);
  if (!Chosen.Lasting)
    return Chosen;
  Kept->Grid = L.Grid;
  Kept->Block = L.Block;
  Kept->SharedBytes = L.SharedBytes;
  Kept->Words.clear();
  for (const Slot *S : Kept->Chosen.Slots)
    addWords(*S, L, *Kept);
  Kept->Fallback = Chosen.Fallback;
  Kept->Function = Chosen.Function ? Chosen.Function : Aot.Function;
  return Chosen;
}

RecentLaunches::Past *RecentLaunches::makeRoom() {
  for (Past &Earlier : Launches)
    if (!Earlier.Function)
      return &Earlier;
  return ++Misses % MissesPerReplacement == 0
             ? &Launches[Misses / MissesPerReplacement % Launches.size()]
             : nullptr;
}

void RecentLaunches::addWords(const Slot &S, const Launch &L, Past &Kept) {
  for (uint32_t Done = 0; Done != S.Size; Done += Kept.Words.back().Size) {
    uint32_t Left = S.Mask == 0xff ? S.Size - Done : 1;
    uint8_t Size = Left >= 8 ? 8 : Left >= 4 ? 4 : 1;
    Word Next{S.Param, static_cast<uint16_t>(S.Offset + Done), Size, S.Mask, 0};
    Next.Value = Next.in(L.Args);
    Kept.Words.push_back(Next);
  }
}

} // namespace proteus
