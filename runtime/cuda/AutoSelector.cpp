#include "cuda/AutoSelector.h"

#include "Runtime.h"
#include "core/Detour.h"
#include "core/Reasons.h"
#include "cuda/Stopwatch.h"

namespace proteus {
namespace {

Order surveyOf(const Payload &Kernel, const std::vector<std::string> &Encoded) {
  Order Wanted;
  Wanted.Request.Kind = RequestKind::Survey;
  Wanted.Request.Payloads.assign(Encoded.begin(), Encoded.end());
  Wanted.Request.Target = Kernel.Target;
  return Wanted;
}

} // namespace

AutoSelector::AutoSelector(Runtime &Parts, FunctionRecord &Record,
                           const Payload &Kernel,
                           const std::vector<std::string> &Encoded)
    : Kernel(Kernel),
      Stored(Parts.cache(), "auto", Kernel.Symbol + toHex(Kernel.Digest)),
      Launches(Kernel.Selected.Scalars),
      Survey(Parts, Record, surveyOf(Kernel, Encoded)) {
  Launches.restore(Stored.found());
  saveAtExit([this] { save(); });
}

void AutoSelector::save() const { Stored.write(Launches.save(Kernel.Name)); }

AutoSelector::Decision AutoSelector::decide(const Launch &L) {
  uint64_t Steady = Launches.observe(L.Args);
  auto Among = [&](uint64_t Mask) -> Decision {
    return {Steady & Mask, {}, {}, (Steady & Mask) == Mask};
  };
  if (const uint64_t *Mask = Influential.peek())
    return Among(*Mask);

  Detour Guard;
  // A graph is made to be replayed, and is not seen again.
  if (!Launches.hot() && !L.InGraph) {
    Decision Early{0, reason::NotHot, {}};
    if (unsigned Weight = Launches.timingWeight())
      Early.Timed = [this, Weight](double Milliseconds) {
        Launches.addTime(std::max(Milliseconds, 0.0) * Weight);
      };
    return Early;
  }
  const Artifact *Surveyed = nullptr;
  if (!Kernel.Selected.Scalars.empty()) {
    Surveyed = Survey.result();
    if (!Surveyed)
      return {0, reason::Pending, {}};
  }
  return Among(Influential.get([&] {
    uint64_t Mask = 0;
    if (Surveyed)
      for (uint32_t Index : Surveyed->Influential)
        Mask |= uint64_t{1} << Index;
    Launches.watchOnly(Mask);
    save();
    return Mask;
  }));
}

} // namespace proteus
