#include "compile/Compilation.h"

#include "compile/Services.h"
#include "format/Reasons.h"
#include "support/SlowPath.h"

namespace proteus {

Compilation::Compilation(Services &Shared, FunctionRecord &Record,
                         VariantRequest Wanted)
    : Shared(Shared), Record(Record), Wanted(std::move(Wanted)) {}

EntryLabel Compilation::label() const {
  bool IsSurvey = Wanted.Request.Kind == RequestKind::Survey;
  return {Record.name(), IsSurvey ? "survey" : Record.kind(),
          Wanted.Request.Target, describe(Wanted.Values)};
}

const Artifact *Compilation::start() {
  SlowPath Guard;
  const Options &Opts = Shared.options();
  if (!Opts.AsyncCompilation)
    return &finish();

  // A warm cache gives specialized code from the first call on.
  SearchedDisk.get([&] {
    std::optional<Build> Found;
    if (Wanted.Persistent)
      Found = Shared.compiler().find(Wanted.Request);
    if (Found) {
      Record.countDiskHit();
      Result.get([&] { return std::move(Found->Built); });
    }
    return true;
  });
  if (const Artifact *Ready = Result.peek())
    return Ready;
  Heat.fetch_add(1, std::memory_order_relaxed);
  if (QueuedIn != forkGeneration() &&
      QueuedIn.exchange(forkGeneration()) != forkGeneration())
    Shared.background().add(*this);
  return Opts.AsyncTestBlocking ? &finish() : nullptr;
}

const Artifact &Compilation::finish() {
  return Result.get([&] {
    Expected<Build> Done =
        Shared.compiler().build(Wanted.Request, label(), Wanted.Persistent);
    if (!Done) {
      Shared.log().fail("compile", Done.message(), FallingBack);
      Artifact Failed;
      Failed.Declined = reason::CompileFailed;
      return Failed;
    }
    if (Done->FromDisk)
      Record.countDiskHit();
    else
      Record.countCompile(Done->Milliseconds);
    return std::move(Done->Built);
  });
}

void Compilation::announce() {
  if (Announced.exchange(true))
    return;
  Record.countVariant(Wanted.Values);
  if (Shared.options().Trace.Specialization)
    Shared.log().print(
        "specialized " + Record.name() + " for " + Wanted.Request.Target +
        (Wanted.Values.empty() ? "" : ": ") + describe(Wanted.Values));
}

void LimitNotice::give(Services &Shared, FunctionRecord &Record) {
  if (Given.load(std::memory_order_relaxed) || Given.exchange(true))
    return;
  SlowPath Guard;
  Shared.log().warn(
      "limit " + Record.name(),
      Record.name() + " has reached its limit of " +
          std::to_string(Shared.options().MaxVariants) +
          " variants, so further values run ahead-of-time code; select only "
          "parameters that keep their value, or raise PROTEUS_MAX_VARIANTS");
}

} // namespace proteus
