#include "launch/PlanCache.h"

namespace proteus {
namespace {

/// Launches that never repeat should seldom pay for being kept.
constexpr unsigned MissesPerReplacement = 61;

/// Holds a flag, unless another thread does.
class TryLock {
public:
  explicit TryLock(std::atomic_flag &Busy)
      : Busy(Busy), Mine(!Busy.test_and_set(std::memory_order_acquire)) {}
  TryLock(const TryLock &) = delete;
  TryLock &operator=(const TryLock &) = delete;
  ~TryLock() {
    if (Mine)
      Busy.clear(std::memory_order_release);
  }
  explicit operator bool() const { return Mine; }

private:
  std::atomic_flag &Busy;
  bool Mine;
};

} // namespace

uint64_t PlanCache::Word::in(void *const *Args) const {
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
int PlanCache::sharedLimit(const Launch &L) const {
  return L.SharedBytes == 0 ? 0 : Aot.sharedLimit();
}

inline bool PlanCache::hold(const std::vector<Word> &Words, const Launch &L) {
  auto Next = Words.begin();
  while (Next != Words.end() && Next->in(L.Args) == Next->Value)
    ++Next;
  return Next == Words.end();
}

[[gnu::always_inline]] inline bool
PlanCache::sameButForPointers(const Entry &Earlier, const Launch &L) const {
  return Earlier.Plan.Function && Earlier.Block == L.Block &&
         Earlier.Grid == L.Grid && Earlier.SharedBytes == L.SharedBytes &&
         (L.Attributes.empty() ||
          (Earlier.Plan.Grid == L.Grid && Earlier.Plan.Block == L.Block &&
           !(Earlier.Plan.MayStartEarly && L.isDependent()))) &&
         Earlier.Changes == Aot.Preferences.Changes && hold(Earlier.Values, L);
}

inline bool PlanCache::sameAllocations(const Entry &Earlier) const {
  bool Same = true;
  for (const Lookup &Asked : Earlier.Checks.Lookups)
    Same &= allocationId(Aot.Cuda, Asked.Address) == Asked.Id;
  return Same;
}

inline PlanCache::Entry *PlanCache::match(const Launch &L) {
  // Launches tend to come in the order in which they were kept.
  for (unsigned Left = Used, At = LastHit; Left != 0;
       --Left, At = At + 1 == Used ? 0 : At + 1)
    if (Entry &Earlier = Entries[At]; hold(Earlier.Pointers, L) &&
                                      sameButForPointers(Earlier, L) &&
                                      sameAllocations(Earlier)) {
      LastHit = At;
      return &Earlier;
    }
  return matchWithOtherPointers(L);
}

[[gnu::hot, gnu::noinline]] PlanCache::Entry *
PlanCache::matchWithOtherPointers(const Launch &L) {
  ++Misses;
  if (room())
    return nullptr;
  for (Entry &Earlier : Entries)
    if (sameButForPointers(Earlier, L))
      return Source.pointersFit(Aot.Cuda, L, Earlier.Checks) ? &Earlier
                                                             : nullptr;
  return nullptr;
}

[[gnu::hot, gnu::flatten]] bool
PlanCache::find(const Launch &L, LaunchPlan &Plan, Decision *Origin) {
  if (!L.Args || L.mustBeResident() || captureOf(Aot.Cuda, L) != Capture::None)
    return false;
  TryLock Mine(Busy);
  Entry *Earlier = Mine ? match(L) : nullptr;
  if (!Earlier)
    return false;
  Guards &Checks = Earlier->Checks;
  if (Checks.Uses-- == 0 || Earlier->SharedLimit != sharedLimit(L) ||
      (Checks.Compiles && Checks.Compiles->ended() != Checks.CompilesEnded) ||
      (Checks.Recheck && Checks.Recheck->observe(L).Fixed != Checks.Fixed)) {
    Earlier->Plan.Function = nullptr;
    return false;
  }
  if (Checks.Costs)
    Checks.Costs->countLaunch();
  Plan = Earlier->Plan;
  if (Origin) {
    Origin->Code = Earlier->Code;
    Origin->Tuning = Earlier->Tuning;
  }
  return true;
}

Decision PlanCache::ask(const Launch &L, Guards *Checks) {
  Decision Chosen = Source.decide(Aot, L, Checks);
  if (Chosen.Rest != 0)
    Resting = Chosen.Rest;
  return Chosen;
}

Decision PlanCache::decide(const Launch &L) {
  TryLock Mine(Busy);
  Entry *Kept = Mine && L.Args && !L.mustBeResident() ? room() : nullptr;
  if (!Kept)
    return ask(L, nullptr);

  Kept->Plan.Function = nullptr;
  Used = std::max<unsigned>(Used, Kept - Entries.data() + 1);
  // Read first, so that a change while deciding is not missed.
  Kept->Changes = Aot.Preferences.Changes;
  Kept->SharedLimit = sharedLimit(L);
  Kept->Checks.Lookups.clear();
  Kept->Checks.Apart = nullptr;
  Kept->Checks.Reached = nullptr;
  Decision Chosen = ask(L, &Kept->Checks);
  Kept->Code = Chosen.Code;
  Kept->Tuning = Chosen.Tuning;
  if (Chosen.Lasting)
    keep(L, Chosen.Plan, *Kept);
  return Chosen;
}

PlanCache::Entry *PlanCache::room() {
  for (Entry &Earlier : Entries)
    if (!Earlier.Plan.Function)
      return &Earlier;
  return Misses % MissesPerReplacement == 0
             ? &Entries[Misses / MissesPerReplacement % Entries.size()]
             : nullptr;
}

void PlanCache::keep(const Launch &L, const LaunchPlan &Plan,
                     Entry &Kept) const {
  const Selection &Selected = Source.context().Source.Selected;
  Kept.Values.clear();
  Kept.Pointers.clear();
  for (const Slot &S : Selected.Fixed)
    add(S, L, Kept.Values);
  for (uint64_t Left = Kept.Checks.Fixed.Scalars; Left != 0; Left &= Left - 1)
    add(Selected.Scalars[std::countr_zero(Left)], L, Kept.Values);
  for (const Slot &S : Selected.Pointers)
    add(S, L, Kept.Pointers);
  // These numbers decide how far the pointers reach.
  if (Kept.Checks.Reached)
    for (const Term &T : Kept.Checks.Reached->Terms)
      if (T.What == Term::Argument)
        add({.Name = {},
             .Param = T.Left,
             .Offset = T.Right,
             .Size = T.Bits / 8U},
            L, Kept.Pointers);
  Kept.Grid = L.Grid;
  Kept.Block = L.Block;
  Kept.SharedBytes = L.SharedBytes;
  Kept.Plan = Plan;
}

void PlanCache::add(const Slot &S, const Launch &L, std::vector<Word> &Words) {
  for (uint32_t Done = 0; Done != S.Size; Done += Words.back().Size) {
    uint32_t Left = S.Mask == 0xff ? S.Size - Done : 1;
    uint8_t Size = Left >= 8 ? 8 : Left >= 4 ? 4 : 1;
    Word Next{S.Param, static_cast<uint16_t>(S.Offset + Done), Size, S.Mask, 0};
    Next.Value = Next.in(L.Args);
    Words.push_back(Next);
  }
}

} // namespace proteus
