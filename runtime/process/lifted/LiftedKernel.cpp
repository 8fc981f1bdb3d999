#include "lifted/LiftedKernel.h"

#include "format/KernelAnnotations.h"
#include "format/Wire.h"
#include "launch/LaunchActor.h"
#include "launch/LaunchObserver.h"
#include "launch/Spending.h"
#include "lifted/LateLifting.h"
#include "ptx/LiftRequest.h"
#include "support/SlowPath.h"

namespace proteus {
namespace {

/// All of a kernel's compiles wait for its lifting, so that goes before them.
constexpr double WeightOfLifting = 1e6;

constinit std::atomic<bool> MayCapture = false;

/// The parameters that annotations in the source of \p Symbol select.
std::set<uint32_t> selectionOf(const std::string &Symbol) {
  KernelAnnotations All;
  for (const auto *List = driverBoundary()->annotations(); List;
       List = List->Next)
    findAnnotations(List->Text, All);
  return selectedParameters(All, Symbol);
}

} // namespace

class LiftedKernel::Warming final : public LaunchActor {
public:
  Warming(LiftedKernel &Kernel, Original &Aot, const Launch &L)
      : LaunchActor(Aot, L, Kernel.Shared.options(),
                    *Kernel.Started.peek()->Record, Kernel.Mode, &Kernel.Costs),
        Kernel(Kernel) {}

private:
  bool isDemanded() const override {
    return !Kernel.Mode.Auto || !Kernel.Selected.empty();
  }
  void describe(Situation &Now) override {
    Compilation *Lifting = Kernel.Result.peek() ? nullptr : Kernel.lifting();
    Now.Hot = Kernel.Result.peek() || Kernel.Job.peek();
    Now.Analysis = Lifting   ? stageOf(*Lifting)
                   : Now.Hot ? Stage::Useless
                             : Stage::Unsought;
    if (Now.Analysis != Stage::Compiled)
      return;
    Kernel.adopt(*Lifting->result());
    Now.Analysis = Stage::Ready;
  }
  Compilation &jobOf(size_t) override { return **Kernel.Job.peek(); }
  double takeUrgency() override {
    return WeightOfLifting * Kernel.Costs.takeUndecidedMs();
  }
  bool load(size_t) override { return false; }

  LiftedKernel &Kernel;
};

void noteCapture() { MayCapture = true; }

[[gnu::hot]] CUresult passOn(const Driver &Cuda, Original *Aot, const Launch &L,
                             boundary::Proceed Own) {
  Backlog::Submission Queueing(Cuda, Aot ? &Aot->Work : nullptr, L.Stream,
                               Aot ? Aot->Ends.load(std::memory_order_relaxed)
                                   : Ending::Unknown);
  Queueing.noteKernel(L.isDependent(), Aot ? &Aot->HasDependents : nullptr);
  return Own();
}

LiftedKernel::LiftedKernel(Services &Shared, const Driver &Cuda,
                           LoadedImage &Image, std::string Symbol,
                           AnnotatedKernel::FunctionSource GetFunction)
    : Cuda(Cuda), Shared(Shared), Costs(std::nullopt, 0, true), Image(Image),
      Symbol(std::move(Symbol)), Selected(selectionOf(this->Symbol)),
      Mode(modesFor(Shared.options(), /*AutomaticBuild=*/true,
                    launchObserver() != nullptr)),
      Planned(Shared, {}, std::move(GetFunction)) {}

Original *LiftedKernel::originalHere() {
  const uint64_t ContextId = currentContextId(Cuda);
  if (Original **Known = Originals.find(ContextId))
    return *Known;
  return ContextId == 0 ? nullptr : onSlowPath([&] {
    Original *Aot = Planned.original();
    if (Aot) {
      Started.get([&] {
        Shared.atExit([this] { finish(); });
        return Start{&Shared.recordForLifted(Symbol), Aot};
      });
      Originals.get(ContextId, Aot);
    }
    return Aot;
  });
}

bool LiftedKernel::searchCache(bool MayWait) {
  const unsigned Gpu = Started.peek()->Aot->Capability;
  if (!Searched.peek() && !MayWait && Mode.Background && Selected.empty() &&
      !Image.isRead(Shared, Gpu))
    return false;
  return Searched.get([&] {
    if (Expected<CompileRequest> Key = Image.request(Shared, Gpu, Symbol);
        !Key) {
      Artifact Nothing;
      Nothing.Declined = Key.message();
      adopt(Nothing);
    } else if (std::optional<Build> Stored = Shared.compiler().find(*Key)) {
      adopt(Stored->Built);
    }
    return true;
  });
}

const std::optional<ParameterLayout> &
LiftedKernel::layout(const Original &Aot) {
  return Layout.get([&] { return ParameterLayout::of(Aot); });
}

[[gnu::hot]] bool LiftedKernel::letsPass(const Launch &L) {
  constexpr auto Relaxed = std::memory_order_relaxed;
  if (Passed.load(Relaxed) >= MayPass.load(Relaxed) ||
      L.size() > LargestToPass.load(Relaxed) ||
      (MayCapture.load(Relaxed) && captureOf(Cuda, L) != Capture::None))
    return false;
  Passed.fetch_add(1, Relaxed);
  return true;
}

[[gnu::hot]] CUresult LiftedKernel::launch(const Launch &L, void **Extra,
                                           boundary::Proceed Own) {
  if (!Extra && IsPlanned.load(std::memory_order_acquire))
    return launchPlanned(L, Own);
  return onSlowPath([&] {
    return !Extra   ? launchUnplanned(L, Own)
           : L.Args ? passOn(Cuda, nullptr, L, Own)
                    : launchPacked(L, Extra, Own);
  });
}

inline CUresult LiftedKernel::launchPlanned(const Launch &L,
                                            boundary::Proceed Own) {
  if (MayPass.load(std::memory_order_relaxed) != 0)
    onSlowPath([&] { countPassed(); });
  if (Planned.launch(L))
    return CUDA_SUCCESS;
  // The launches of a rest cost least if they never come to the plans.
  if (const AnnotatedKernel::Binding *Bound = Planned.bound();
      Bound && Bound->Recent)
    if (const uint64_t Rest = Bound->Recent->takeRest()) {
      HasDependents = &Bound->Aot->HasDependents;
      allowPassing(Rest);
    }
  return passOn(Cuda, nullptr, L, Own);
}

CostModel &LiftedKernel::costs() {
  const Lifted *Done = Result.peek();
  return Done && Done->Plans && Done->Plans->selector()
             ? Done->Plans->selector()->costs()
             : Costs;
}

void LiftedKernel::allowPassing(uint64_t Launches) {
  LargestToPass = costs().knownSize();
  MayPass = Launches;
}

void LiftedKernel::countPassed() {
  MayPass = 0;
  if (uint64_t Count = Passed.exchange(0)) {
    costs().countLaunch(Count);
    Started.peek()->Record->countFallback(reasonNow(), Count);
  }
}

CUresult LiftedKernel::launchUnplanned(const Launch &L, boundary::Proceed Own) {
  Original *Aot = originalHere();
  if (!Aot)
    return passOn(Cuda, nullptr, L, Own);
  FunctionRecord &Record = *Started.peek()->Record;
  if (MayCapture.load(std::memory_order_relaxed) &&
      captureOf(Cuda, L) != Capture::None) {
    Record.countCaptured();
    return passOn(Cuda, Aot, L, Own);
  }
  if (!Shared.enabled()) {
    Record.countFallback(reason::Disabled);
    return passOn(Cuda, Aot, L, Own);
  }
  countPassed();
  if (!Searched.peek()) {
    const Deliberation Searching(Record);
    searchCache(/*MayWait=*/false);
    Searching.end(Cuda, L, &Costs, /*IsPlanned=*/false);
  }
  if (IsPlanned)
    return launch(L, nullptr, Own);
  HasDependents = &Aot->HasDependents;
  const CUresult Result = launchCold(*Aot, L, Own);
  if (IsSettled) {
    LargestToPass = UINT64_MAX;
    MayPass = Mode.Learn && Record.counting()
                  ? Costs.launchesUntilTimed(false, false)
                  : UINT64_MAX;
  }
  return Result;
}

/// The arguments are in one buffer, as the kernel gets them.
CUresult LiftedKernel::launchPacked(Launch L, void **Extra,
                                    boundary::Proceed Own) {
  char *Buffer = nullptr;
  const size_t *Size = nullptr;
  for (; *Extra != CU_LAUNCH_PARAM_END; Extra += 2) {
    if (*Extra == CU_LAUNCH_PARAM_BUFFER_POINTER)
      Buffer = static_cast<char *>(Extra[1]);
    else if (*Extra == CU_LAUNCH_PARAM_BUFFER_SIZE)
      Size = static_cast<const size_t *>(Extra[1]);
    else
      return passOn(Cuda, nullptr, L, Own);
  }
  Original *Aot = Buffer && Size ? originalHere() : nullptr;
  const ParameterLayout *Known = Aot && layout(*Aot) ? &*layout(*Aot) : nullptr;
  // The driver decides what a buffer of another size means.
  if (!Known || Known->Size != *Size || Known->Places.empty())
    return passOn(Cuda, Aot, L, Own);
  std::vector<void *> Args = Known->pointInto(Buffer);
  L.Args = Args.data();
  return launch(L, nullptr, Own);
}

CUresult LiftedKernel::launchCold(Original &Aot, const Launch &L,
                                  boundary::Proceed Own) {
  FunctionRecord &Record = *Started.peek()->Record;
  if (!Aot.accepts(L)) {
    Record.countFallback(reason::LaunchRefused);
    return passOn(Cuda, &Aot, L, Own);
  }
  bool Timed = false;
  if (!IsSettled) {
    if (Aot.UnfinishedTimed != 0)
      Aot.Queue.collect(false);
    const Deliberation Deciding(Record);
    const Action Made = Warming(*this, Aot, L).decide();
    Deciding.end(Cuda, L, &Costs, /*IsPlanned=*/false);
    Timed = Made.What == Action::Time;
    if (Made.What == Action::Rest && !IsPlanned)
      allowPassing(Made.Repeats);
    else if (!IsPlanned && !Earlier.wants(/*Sampled=*/false))
      allowPassing(std::min(Made.Repeats, LaunchesBetweenLooks));
  }
  if (IsPlanned)
    return launch(L, nullptr, Own);
  Costs.countLaunch();
  Aot.Launched = true;
  const std::string_view Reason = reasonNow();
  Record.countFallback(Reason);
  if (IsSettled)
    Timed = Mode.Learn && Record.counting() &&
            Costs.launchesUntilTimed(false, false) == 0;
  save(Aot, L, Timed);
  if (Timed &&
      Aot.Queue.executeTimed(Aot, LaunchPlan::original(Aot, L, Reason), L,
                             [this, Weight = Costs.startTiming(false)](
                                 double Time) { addTime(Time, Weight); }))
    return CUDA_SUCCESS;
  return passOn(Cuda, &Aot, L, Own);
}

void LiftedKernel::save(const Original &Aot, const Launch &L, bool Sampled) {
  if (!IsSettled && Mode.Learn && Earlier.wants(Sampled) && layout(Aot))
    Earlier.add(*layout(Aot), L);
}

void LiftedKernel::addTime(double Milliseconds, uint64_t Weight) {
  if (Milliseconds < 0)
    return;
  costs().addTime(false, Milliseconds, Weight);
  // This may be the exit, and the last moment at which the PTX is there.
  const bool IsBound = Costs.isBoundByHost(processBudget().exposure());
  if (Compilation *Lifting = Result.peek() ? nullptr : lifting();
      Lifting && hasSpareCore(IsBound))
    Lifting->result({.Weight = WeightOfLifting * Costs.takeUndecidedMs(),
                     .Disturbs = IsBound});
}

/// A frozen run uses only what an earlier one has lifted.
bool LiftedKernel::isHot() const {
  return Mode.Observed || !Mode.Auto || !Selected.empty() ||
         (Mode.Learn && (Costs.worthKeeping() || Costs.worthCompiling()));
}

std::shared_ptr<LoadedImage::Ptx> LiftedKernel::ptx() const {
  auto Lock = lockRuntime();
  return Ptx;
}

Compilation *LiftedKernel::lifting() {
  if (!Job.peek() &&
      !(isHot() && searchCache(/*MayWait=*/false) && !Result.peek()))
    return nullptr;
  auto Make = [&]() -> std::unique_ptr<Compilation> {
    SlowPath Guard;
    const unsigned Gpu = Started.peek()->Aot->Capability;
    Expected<CompileRequest> Request = Image.request(Shared, Gpu, Symbol);
    std::shared_ptr<LoadedImage::Ptx> Text = Image.ptxFor(Shared, Gpu);
    if (!Request || !Text)
      return nullptr;
    if (auto Lock = lockRuntime())
      Ptx = std::move(Text);
    return std::make_unique<Compilation>(
        Shared, *Started.peek()->Record,
        VariantRequest{std::move(*Request), {}}, Mode,
        [this] { return ptx::kernelSource(ptx()->encoded(), Symbol); });
  };
  return Job.get(Make).get();
}

void LiftedKernel::adopt(const Artifact &Built) {
  const Start &Begun = *Started.peek();
  const Lifted &Done = Result.get([&] {
    if (auto Lock = lockRuntime())
      Ptx = nullptr;
    Lifted Made;
    std::optional<Payload> Read = decodePayload(Built.Object);
    Made.Declined = Read ? Read->Declined
                    : Built.Declined.empty()
                        ? std::string(reason::CompileFailed)
                        : Built.Declined;
    // An observer is told of every launch.
    if (!Made.Declined.empty() && !Mode.Observed)
      return Made;
    Payload Refusal;
    Refusal.Kind = PayloadKind::Kernel;
    Refusal.Symbol = Symbol;
    Refusal.Declined = Made.Declined;
    if (Read)
      selectParameters(Selected, *Read);
    Encoded = encodePayload(Read.value_or(Refusal));
    Planned.supply({Encoded, {}, Begun.Aot->Capability}, *Begun.Record, Mode);
    Made.Plans = Planned.bind(*Begun.Aot).Plans;
    if (Made.Plans)
      replay(Earlier.take(), [&](std::span<const Launch> Launches) {
        Made.Plans->catchUp(*Begun.Aot, Launches, Costs.progress());
      });
    return Made;
  });
  (Done.Plans || Mode.Observed ? IsPlanned : IsSettled) = true;
}

std::string_view LiftedKernel::reasonNow() {
  if (const Lifted *Done = Result.peek(); Done && !Done->Declined.empty())
    return Done->Declined;
  if (IsPlanned || Costs.planningCostsMore())
    return reason::TooShort;
  return Job.peek() ? reason::Pending : reason::NotHot;
}

bool LiftedKernel::specializeNode(const Launch &L) {
  Original *Aot = originalHere();
  if (!Aot || Aot->Function != L.InGraph->Params.func)
    return false;
  countPassed();
  searchCache(/*MayWait=*/true);
  Costs.noteGraph();
  if (SlowPath Guard; !Result.peek())
    Warming(*this, *Aot, L).decide();
  if (IsPlanned)
    return Planned.specializeNode(L);
  save(*Aot, L, /*Sampled=*/true);
  if (NodeOutcome *Outcome = L.InGraph->Outcome)
    *Outcome = {Started.peek()->Record, nullptr, reasonNow()};
  else
    Started.peek()->Record->countFallback(reasonNow());
  return true;
}

void LiftedKernel::unload() {
  if (Original **Here = Originals.find(currentContextId(Cuda)))
    (*Here)->unloadVariants();
}

void LiftedKernel::finish() {
  if (IsPlanned)
    return countPassed();
  if (std::unique_ptr<Compilation> *Lifting = Job.peek();
      Lifting && *Lifting && !Result.peek()) {
    const Start &Begun = *Started.peek();
    PtxAtExit = ptx();
    if ((*Lifting)->ready())
      adopt(*(*Lifting)->result());
    else if (Shared.options().UseStoredCache)
      Shared.background().leaveLifting(
          PtxAtExit->encoded(),
          wire::encode(LateLifting{Begun.Record->name(),
                                   Symbol,
                                   (*Lifting)->request().Request,
                                   {Selected.begin(), Selected.end()},
                                   Mode.Auto,
                                   *Begun.Aot,
                                   Costs.progress(),
                                   Earlier.take()}));
  }
  if (const Lifted *Done = Result.peek(); Done && Done->Plans)
    return Done->Plans->finish();
  countPassed();
  MeasuredGain Times;
  Times.GpuMs = Costs.originalMs();
  Started.peek()->Record->addTimes(Times);
}

} // namespace proteus
