#include "policy/Watcher.h"

#include "support/Json.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace proteus {
namespace {

constexpr int Format = 1;
/// Enough to have seen a step counter move.
constexpr uint64_t FewestLaunches = 3;
constexpr unsigned TimedEvery = 16;
constexpr auto Relaxed = std::memory_order_relaxed;

} // namespace

Watcher::Watcher(const std::vector<Slot> &Scalars)
    : Scalars(Scalars), Histories(Scalars.size()),
      Watched(Scalars.size() >= 64 ? ~uint64_t{0}
                                   : (uint64_t{1} << Scalars.size()) - 1) {}

uint64_t Watcher::observe(void *const *Args) {
  uint64_t Launch = Launches.fetch_add(1, Relaxed), Steady = 0;
  for (uint64_t Left = Watched.load(Relaxed); Left != 0; Left &= Left - 1) {
    int Index = std::countr_zero(Left);
    const Slot &S = Scalars[Index];
    History &Past = Histories[Index];
    uint64_t Value = 0;
    std::memcpy(&Value, static_cast<const char *>(Args[S.Param]) + S.Offset,
                std::min<size_t>(S.Size, sizeof Value));
    bool WasSteady = Launch >= Past.SteadyFrom.load(Relaxed);
    if (Value != Past.Value.load(Relaxed)) {
      Past.Value.store(Value, Relaxed);
      if (Launch != 0) {
        unsigned Betrayals = std::min(Past.Betrayals += WasSteady && hot(), 8U);
        Past.SteadyFrom.store(Launch + (SteadyLaunches << (3 * Betrayals)),
                              Relaxed);
        continue;
      }
    }
    Steady |= uint64_t{WasSteady} << Index;
  }
  return Steady;
}

unsigned Watcher::timingWeight() const {
  uint64_t Launch = Launches.load(Relaxed);
  if (hot())
    return 0;
  if (Launch <= TimedEvery)
    return 1;
  return Launch % TimedEvery == 0 ? TimedEvery : 0;
}

bool Watcher::hot() const {
  uint64_t Count = Launches.load(Relaxed);
  return WasHot || Count >= HotLaunches ||
         (Count >= FewestLaunches && Time.load(Relaxed) >= HotMilliseconds);
}

json::Value Watcher::save(const std::string &Kernel) const {
  if (!hot() && Time < HotMilliseconds)
    return {};
  json::Array Changing;
  for (size_t I = 0; I != Scalars.size(); ++I)
    if (Histories[I].SteadyFrom != 0)
      Changing.emplace_back(
          json::Object{{"index", I}, {"name", Scalars[I].Name}});
  return json::Object{{"format", Format},
                      {"kind", "auto"},
                      {"kernel", Kernel},
                      {"changing", std::move(Changing)}};
}

void Watcher::restore(const json::Value &Saved) {
  const json::Value &Changing = json::member(Saved, "changing");
  if (json::member(Saved, "format") != Format || !Changing.is_array())
    return;
  WasHot = true;
  for (const json::Value &Entry : Changing)
    if (const json::Value &Index = json::member(Entry, "index");
        Index.is_number_integer() && Index.get<size_t>() < Histories.size())
      Histories[Index.get<size_t>()].SteadyFrom = SteadyLaunches;
}

} // namespace proteus
