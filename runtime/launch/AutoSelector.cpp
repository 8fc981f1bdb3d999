#include "launch/AutoSelector.h"

#include "compile/Services.h"
#include "format/Reasons.h"
#include "launch/Stopwatch.h"
#include "support/Json.h"
#include "support/SlowPath.h"

namespace proteus {
namespace {

VariantRequest surveyOf(const Payload &Kernel,
                        const std::vector<std::string> &Encoded) {
  VariantRequest Wanted;
  Wanted.Request.Kind = RequestKind::Survey;
  Wanted.Request.Payloads.assign(Encoded.begin(), Encoded.end());
  Wanted.Request.Target = Kernel.Target;
  return Wanted;
}

} // namespace

AutoSelector::AutoSelector(Services &Shared, FunctionRecord &Record,
                           const Payload &Kernel,
                           const std::vector<std::string> &Encoded)
    : Kernel(Kernel),
      Stored(Shared.cache(), "auto", Kernel.Symbol + toHex(Kernel.Digest)),
      Launches(Kernel.Selected.Scalars),
      Survey(Shared, Record, surveyOf(Kernel, Encoded)) {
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

  SlowPath Guard;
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
