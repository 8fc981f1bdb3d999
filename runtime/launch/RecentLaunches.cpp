#include "launch/RecentLaunches.h"

namespace proteus {
namespace {

/// Launches that never repeat should seldom pay for being kept.
constexpr unsigned MissesPerReplacement = 61;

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

inline bool RecentLaunches::hold(const std::vector<Word> &Words,
                                 const Launch &L) {
  auto Next = Words.begin();
  while (Next != Words.end() && Next->in(L.Args) == Next->Value)
    ++Next;
  return Next == Words.end();
}

[[gnu::always_inline]] inline bool
RecentLaunches::sameButForPointers(const Past &Earlier, const Launch &L) const {
  return Earlier.Function && Earlier.Block == L.Block &&
         Earlier.Grid == L.Grid && Earlier.SharedBytes == L.SharedBytes &&
         Earlier.Changes == Aot.Preferences.Changes && hold(Earlier.Values, L);
}

inline bool RecentLaunches::sameAllocations(const Past &Earlier) const {
  bool Same = true;
  for (const Lookup &Asked : Earlier.Why.Lookups)
    Same &= allocationId(Aot.Cuda, Asked.Address) == Asked.Id;
  return Same;
}

inline RecentLaunches::Past *RecentLaunches::find(const Launch &L) {
  for (Past &Earlier : Launches)
    if (hold(Earlier.Pointers, L) && sameButForPointers(Earlier, L) &&
        sameAllocations(Earlier))
      return &Earlier;
  return findWithOtherPointers(L);
}

[[gnu::hot, gnu::noinline]] RecentLaunches::Past *
RecentLaunches::findWithOtherPointers(const Launch &L) {
  ++Misses;
  if (room())
    return nullptr;
  for (Past &Earlier : Launches)
    if (sameButForPointers(Earlier, L))
      return Chooser.pointersFit(L, Earlier.Why) ? &Earlier : nullptr;
  return nullptr;
}

[[gnu::hot, gnu::flatten]] bool RecentLaunches::relaunch(const Launch &L) {
  if (!L.Args || L.mustBeResident() || captureOf(Aot.Cuda, L) != Capture::None)
    return false;
  CUfunction Function = nullptr;
  std::string_view Fallback;
  if (Turn Mine{Busy})
    if (Past *Earlier = find(L)) {
      const Grounds &Why = Earlier->Why;
      if (Earlier->SharedLimit != sharedLimit(L) ||
          (Why.Auto && Why.Auto->decide(L).Fixed != Why.FixedScalars))
        Earlier->Function = nullptr;
      Function = Earlier->Function;
      Fallback = Earlier->Fallback;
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
  Past *Kept = Mine && L.Args && !L.mustBeResident() ? room() : nullptr;
  if (!Kept)
    return Chooser.choose(Aot, L);

  Kept->Function = nullptr;
  // Read first, so that a change while choosing is not missed.
  Kept->Changes = Aot.Preferences.Changes;
  Kept->SharedLimit = sharedLimit(L);
  Choice Chosen = Chooser.choose(Aot, L, &Kept->Why);
  if (Chosen.Lasting)
    keep(L, Chosen, *Kept);
  return Chosen;
}

RecentLaunches::Past *RecentLaunches::room() {
  for (Past &Earlier : Launches)
    if (!Earlier.Function)
      return &Earlier;
  return Misses % MissesPerReplacement == 0
             ? &Launches[Misses / MissesPerReplacement % Launches.size()]
             : nullptr;
}

void RecentLaunches::keep(const Launch &L, const Choice &Chosen,
                          Past &Kept) const {
  const Selection &Selected = Chooser.selection();
  Kept.Values.clear();
  Kept.Pointers.clear();
  for (const Slot &S : Selected.Fixed)
    add(S, L, Kept.Values);
  for (uint64_t Left = Kept.Why.FixedScalars; Left != 0; Left &= Left - 1)
    add(Selected.Scalars[std::countr_zero(Left)], L, Kept.Values);
  for (const Slot &S : Selected.Pointers)
    add(S, L, Kept.Pointers);
  Kept.Grid = L.Grid;
  Kept.Block = L.Block;
  Kept.SharedBytes = L.SharedBytes;
  Kept.Fallback = Chosen.Fallback;
  Kept.Function = Chosen.Function ? Chosen.Function : Aot.Function;
}

void RecentLaunches::add(const Slot &S, const Launch &L,
                         std::vector<Word> &Words) {
  for (uint32_t Done = 0; Done != S.Size; Done += Words.back().Size) {
    uint32_t Left = S.Mask == 0xff ? S.Size - Done : 1;
    uint8_t Size = Left >= 8 ? 8 : Left >= 4 ? 4 : 1;
    Word Next{S.Param, static_cast<uint16_t>(S.Offset + Done), Size, S.Mask, 0};
    Next.Value = Next.in(L.Args);
    Words.push_back(Next);
  }
}

} // namespace proteus
