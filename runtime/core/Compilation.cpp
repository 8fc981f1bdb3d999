#include "core/Compilation.h"

#include "Runtime.h"
#include "core/Detour.h"
#include "core/Reasons.h"

namespace proteus {

Compilation::Compilation(Runtime &Parts, FunctionRecord &Record, Order Wanted)
    : Parts(Parts), Record(Record), Wanted(std::move(Wanted)) {}

EntryLabel Compilation::label() const {
  bool IsSurvey = Wanted.Request.Kind == RequestKind::Survey;
  return {Record.name(), IsSurvey ? "survey" : Record.kind(),
          Wanted.Request.Target, describe(Wanted.Values)};
}

const Artifact *Compilation::start() {
  Detour Guard;
  const Options &Opts = Parts.options();
  if (!Opts.AsyncCompilation)
    return &finish();

  // A warm cache gives specialized code from the first call on.
  SearchedDisk.get([&] {
    std::optional<Build> Found;
    if (Wanted.Persistent)
      Found = Parts.compiler().find(Wanted.Request);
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
    Parts.background().add(*this);
  return Opts.AsyncTestBlocking ? &finish() : nullptr;
}

const Artifact &Compilation::finish() {
  return Result.get([&] {
    Expected<Build> Done =
        Parts.compiler().build(Wanted.Request, label(), Wanted.Persistent);
    if (!Done) {
      Parts.log().fail("compile", Done.message(), FallingBack);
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
  if (Parts.options().Trace.Specialization)
    Parts.log().print(
        "specialized " + Record.name() + " for " + Wanted.Request.Target +
        (Wanted.Values.empty() ? "" : ": ") + describe(Wanted.Values));
}

void LimitNotice::give(Runtime &Parts, FunctionRecord &Record) {
  if (Given.load(std::memory_order_relaxed) || Given.exchange(true))
    return;
  Detour Guard;
  Parts.log().warn(
      "limit " + Record.name(),
      Record.name() + " has reached its limit of " +
          std::to_string(Parts.options().MaxVariants) +
          " variants, so further values run ahead-of-time code; select only "
          "parameters that keep their value, or raise PROTEUS_MAX_VARIANTS");
}

} // namespace proteus
