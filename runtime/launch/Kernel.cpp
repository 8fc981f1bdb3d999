// Variants are launched through the driver, whose failures cudart never hears
// of. Whenever that does not succeed, the program's own cudart call follows, so
// it is the only source of errors, and they are those of the plain build.

#include "launch/Kernel.h"

#include "compile/Services.h"
#include "format/Reasons.h"
#include "launch/Context.h"
#include "launch/Stopwatch.h"
#include "support/SlowPath.h"

namespace proteus {
namespace {

/// The source of the GPU binary that the driver picked, which has that one's
/// table; or null. To compute-sanitizer it is an error to ask for a missing
/// table, so this asks as little as it can.
const Kernel::Source *findLoaded(const std::vector<Kernel::Source> &Sources,
                                 const Original &Aot) {
  std::string Target =
      "sm_" + std::to_string(Aot.attribute(CU_FUNC_ATTRIBUTE_PTX_VERSION));
  std::vector<std::pair<Payload, const Kernel::Source *>> Likely, Others;
  for (const Kernel::Source &S : Sources)
    if (std::optional<Payload> P = decodePayload(S.Bytes))
      (P->Target.starts_with(Target) ? Likely : Others)
          .emplace_back(std::move(*P), &S);
  // Instances of one template that use nothing of their files are all alike.
  if (Likely.size() > 1 &&
      std::ranges::all_of(Likely, [&](const auto &Candidate) {
        const Payload &P = Candidate.first;
        return P.Digest == Likely[0].first.Digest && P.Bound.empty() &&
               P.Imports.empty();
      }))
    return Likely[0].second;
  for (const auto *Candidates : {&Likely, &Others})
    for (const auto &[P, S] : *Candidates)
      if (Aot.defines(P.Table))
        return S;
  return nullptr;
}

} // namespace

Kernel::Kernel(Services &Shared, const void *Stub, std::vector<Source> Sources)
    : Shared(Shared), Stub(Stub), Sources(std::move(Sources)) {}

FunctionRecord *Kernel::record() {
  return Record.get([&]() -> FunctionRecord * {
    SlowPath Guard;
    std::optional<Payload> P =
        Shared.readPayload(abi::Version, Sources.front().Bytes);
    return P ? &Shared.recordFor(*P) : nullptr;
  });
}

Kernel::Binding *Kernel::bound() const {
  const Driver *Cuda = OpenDriver.load(std::memory_order_acquire);
  Once<Binding> *Known =
      Cuda ? Bindings.find(currentContextId(*Cuda)) : nullptr;
  return Known ? Known->peek() : nullptr;
}

Kernel::Binding *Kernel::bind() {
  const Expected<Driver> &Cuda = Driver::get();
  // This also starts a context, as the launch would. If it fails, so will the
  // launch, whose error then replaces the one that this leaves.
  SlowPath Guard;
  void *Function = nullptr;
  if (Sources.front().File->GetFunction(&Function, Stub) != 0)
    return nullptr;
  if (!Cuda) {
    Shared.log().fail("driver", Cuda.message(), FallingBack);
    return nullptr;
  }
  OpenDriver = &*Cuda;
  uint64_t ContextId = currentContextId(*Cuda);
  if (ContextId == 0)
    return nullptr;
  return &Bindings.get(ContextId).get([&] {
    return makeBinding(*Cuda, ContextId, static_cast<CUfunction>(Function));
  });
}

Kernel::Binding Kernel::makeBinding(const Driver &Cuda, uint64_t ContextId,
                                    CUfunction Function) {
  RelaxedCapture Relaxed(Cuda);
  Binding Made;
  Made.Aot = std::make_unique<Original>(Cuda, ContextId, Function, Preferences);
  const Source *Loaded = findLoaded(Sources, *Made.Aot);
  if (!Loaded) {
    Made.Declined = "the loaded kernel has no IR";
    return Made;
  }
  Gathered Needed = gatherImports(
      Loaded->Bytes, {Loaded->File->PayloadsBegin, Loaded->File->PayloadsEnd},
      [&](const Payload &P) {
        return P.Table.empty() || Made.Aot->defines(P.Table);
      });
  Made.Declined = Needed.Declined;
  if (!Made.Declined.empty())
    return Made;
  auto Make = [&] {
    return std::make_unique<Specializer>(Shared, *record(), Needed.Payloads,
                                         *Made.Aot);
  };
  std::string Id =
      decodePayload(Loaded->Bytes)->Table + Cuda.deviceName(Made.Aot->Device);
  Made.Chooser = Choosers.get(Id).get(Make).get();
  Made.Recent =
      std::make_unique<RecentLaunches>(*Made.Aot, *Made.Chooser, *record());
  return Made;
}

[[gnu::hot]] bool Kernel::launch(const Launch &L) {
  Binding *Bound = Shared.enabled() ? bound() : nullptr;
  return (Bound && Bound->Recent && Bound->Recent->relaunch(L)) ||
         launchAfresh(Bound, L);
}

bool Kernel::launchAfresh(Binding *Bound, const Launch &L) {
  FunctionRecord *Calls = record();
  if (!Calls)
    return false;
  auto FallBack = [&](std::string_view Reason) {
    Calls->countFallback(Reason);
    return false;
  };
  if (!Shared.enabled())
    return FallBack(reason::Disabled);
  if (!Bound)
    Bound = bind();
  if (!Bound)
    return FallBack(reason::LaunchRefused);
  if (!Bound->Chooser)
    return FallBack(Bound->Declined);

  Capture State = captureOf(Bound->Aot->Cuda, L);
  if (State == Capture::Refused || !Bound->Aot->accepts(L))
    return FallBack(reason::LaunchRefused);
  // A graph records the original, so that the program may inspect and edit it.
  if (State == Capture::Active) {
    Calls->countCaptured();
    return false;
  }
  return run(*Bound, L);
}

bool Kernel::run(Binding &Bound, const Launch &L) {
  Original &Aot = *Bound.Aot;
  Choice Chosen = Bound.Recent->choose(L);
  // The original too: leaving cudart out repays the time spent on choosing.
  CUfunction Function = Chosen.Function ? Chosen.Function : Aot.Function;
  bool Launched = Chosen.Timed
                      ? submitTimed(Aot, Function, L, std::move(Chosen.Timed))
                      : submit(Aot.Cuda, Function, L) == CUDA_SUCCESS;
  count(Chosen, Launched);
  return Launched;
}

bool Kernel::specializeNode(CUfunction Function, const Launch &L,
                            const std::function<bool(CUfunction)> &Install) {
  Binding *Bound = bound();
  if (!Bound && record())
    Bound = bind();
  if (!Bound || Bound->Aot->Function != Function)
    return false;
  Choice Chosen = Bound->Chooser ? Bound->Chooser->choose(*Bound->Aot, L)
                                 : Choice::original(Bound->Declined);
  count(Chosen, Chosen.Function && Install(Chosen.Function));
  return true;
}

void Kernel::count(const Choice &Chosen, bool Used) {
  if (Chosen.Function && Used)
    record()->countSpecialized();
  else
    record()->countFallback(Chosen.Function ? reason::LaunchRefused
                                            : Chosen.Fallback);
}

} // namespace proteus
