#include "launch/Tuner.h"

#include "launch/LaunchActor.h"
#include "launch/Spending.h"
#include "policy/Geometries.h"
#include "policy/Rivals.h"
#include "support/Parallel.h"
#include "support/Resources.h"
#include "support/SlowPath.h"

namespace proteus {
namespace {

/// A job that is killed keeps its trials but for this much of the GPU's time.
constexpr double SaveEveryMs = 25;

/// Whether both are compiled, and \p Rival is no other code than \p Known.
bool addsNothing(Variant &Rival, Variant &Known) {
  if (!Rival.compilation().ready() || !Known.compilation().ready())
    return false;
  const Artifact &Built = *Rival.compilation().result();
  const Artifact &Other = *Known.compilation().result();
  return !Built.KeptShape.empty() ||
         std::tie(Built.Block, Built.Grid, Built.Object) ==
             std::tie(Other.Block, Other.Grid, Other.Object);
}

} // namespace

std::unique_ptr<Tuner> Tuner::create(const KernelContext &Owner,
                                     Variant &Untuned, AutoSelector *Auto) {
  TuningRecord Stored(Owner.Shared.cache(), Owner.kernel(),
                      Untuned.compilation().request(), Owner.Device);
  Trials Table = Stored.load().value_or(Trials(Stored.subject()));
  if (const std::optional<Schedule> Earlier =
          Auto ? Auto->lastWinner(Stored.subject().Threads) : std::nullopt;
      Earlier && !Table.hasTried())
    if (const std::optional<size_t> Index = Table.add(*Earlier))
      Table.presume(*Index);
  if (!Owner.Mode.Tune && !Owner.Mode.ShowsRivals && !Table.winner() &&
      Table.leader() == Trials::Untuned) {
    if (!Untuned.compilation().result()->Settings.empty())
      Owner.Record.advise("it reads numbers that matter from constant memory, "
                          "which no annotation or marker fixes: run it once "
                          "with PROTEUS_TUNE=1");
    return nullptr;
  }
  return std::make_unique<Tuner>(Owner, Untuned, Auto, std::move(Stored),
                                 std::move(Table));
}

Tuner::Tuner(const KernelContext &Owner, Variant &Untuned, AutoSelector *Auto,
             TuningRecord Stored, Trials Table)
    : Owner(Owner), Untuned(Untuned), Auto(Auto), Stored(std::move(Stored)),
      Sampler(Owner, Untuned.compilation().result()->Settings),
      Race(std::move(Table), Owner.Mode.Tune,
           Auto ? &processBudget() : nullptr),
      FirstLeader(Race.trials().leader()),
      WasDecided(Race.trials().winner().has_value()),
      Unsaved(this->Stored.needsMigration()) {
  announce();
}

void Tuner::describe(Original &Aot, const Launch &L, const Work &Next,
                     Standing &Into, Lineup &Code) {
  std::unique_lock Lock(Mutex);
  if (Auto && Auto->foundOriginalFaster() && !Race.trials().hasTried()) {
    Unsaved = Unsaved || Race.trials().leader() != Trials::AheadOfTime;
    Race.preferOriginal();
  }
  // The rivals depend on the untuned variant's registers, and on the settings.
  if (Race.wantsRivals() && !L.InGraph &&
      (anyFunction(Aot, L)
           ? Sampler.result() != nullptr
           : Race.trials().candidates()[Trials::Untuned].Dropped)) {
    Race.propose(rivalsFor(Aot, L));
    Unsaved = true;
  }
  for (bool Dropped = true; std::exchange(Dropped, false);) {
    Race.describe(Next, Into);
    Code = {};
    for (size_t Index = 0; Index != Into.Count; ++Index) {
      Option &Made = Into.Options[Index];
      Made.Code = Stage::Ready;
      if (Index == Trials::AheadOfTime ||
          !(Made.Contends || Index == Into.Leader || Index == Trials::Untuned))
        continue;
      Variant &Built =
          variant(Race.trials().candidates()[Index].Choices, Aot, L);
      const bool IsBuilt = Built.compilation().ready();
      Code[Index] = &Built.suited(L);
      Made.Code = !IsBuilt ? stageOfUnbuilt(Built.compilation())
                  : Index != Trials::Untuned && addsNothing(Built, Untuned)
                      ? Stage::Useless
                      : Code[Index]->stage(Aot, L);
    }
    // A launch that cannot be a trial may also be unfit for a geometry.
    if (!Into.Undecided || !L.mayChangeShape() || !Aot.canTime(L))
      break;
    const size_t Before = Into.Leader;
    for (size_t Index = 0; Index != Into.Count; ++Index)
      if (Code[Index] && Index != Trials::Untuned &&
          (Into.Options[Index].Code == Stage::Useless ||
           (Index != Before && Code[Before] &&
            addsNothing(*Code[Index], *Code[Before]))))
        Dropped |= Race.drop(Index);
    Unsaved = Unsaved || Dropped;
  }
  if (const size_t Leader = Race.trials().leader(); Into.Leader == Leader)
    LeadersCode = Leader == FirstLeader ? nullptr : Code[Leader];
  Lock.unlock();
  announce();
}

CUfunction Tuner::anyFunction(Original &Aot, const Launch &L) {
  const Trials &Table = Race.trials();
  for (Variant *Code :
       {&Untuned, &variant(Table.candidates()[Table.leader()].Choices, Aot, L)})
    if (Code->stage(Aot, L) == Stage::Ready)
      return Code->plan(Aot, L).Plan.Function;
  return nullptr;
}

void Tuner::noteLoad(size_t Candidate, double Milliseconds) {
  std::lock_guard Lock(Mutex);
  if (Candidate == Race.trials().leader())
    return;
  Race.addLoad(Milliseconds);
  if (Auto)
    Owner.Record.countTrials(Milliseconds);
}

void Tuner::follow(const Action &Made, Original &Aot, const Launch &L,
                   const Work &Next, uint64_t Weight, Decision &Chosen) {
  std::unique_lock Lock(Mutex);
  if (Made.What == Action::Time)
    Chosen.alsoTime([this, Weight, Turn = Race.begin(Made, Next)](double Time) {
      record(Turn, Time, Weight);
    });
  // This run's settings may differ from those of the run that chose the leader.
  const Trials &Table = Race.trials();
  if (Sampler.result() ||
      ((Table.winner() || !Owner.Mode.Tune || !Race.hot()) &&
       Table.candidates()[Table.leader()].Choices.Settings.empty()))
    return;
  CUfunction Function = anyFunction(Aot, L);
  Lock.unlock();
  if (Function)
    Sampler.advance(Aot, L, Function, Chosen);
}

std::vector<Schedule> Tuner::rivalsFor(Original &Aot, const Launch &L) {
  int Resident = 0;
  CUfunction Function = anyFunction(Aot, L);
  Aot.Cuda.cuOccupancyMaxActiveBlocksPerMultiprocessor(
      &Resident, Function ? Function : Aot.Function, L.threads(),
      L.SharedBytes);
  return firstRivals(
      Resident,
      std::min<uint32_t>(Aot.deviceAttribute(
                             CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
                         Aot.WarpsPerSM /
                             ((L.threads() + WarpSize - 1) / WarpSize)),
      geometriesFor(Aot, L),
      Sampler.result() ? *Sampler.result() : std::vector<Setting>(),
      Untuned.compilation().result()->HasContendedAtomics);
}

std::vector<std::pair<std::string, Decision>>
Tuner::allCandidates(Original &Aot, const Launch &L) {
  std::vector<std::pair<std::string, Decision>> All;
  if (!Owner.Mode.ShowsRivals || L.InGraph ||
      !Untuned.planPatiently(Aot, L).Code)
    return All;
  SlowPath Guard;
  Sampler.readNow(Aot);
  Trials Fresh(Stored.subject());
  if (std::lock_guard Lock(Mutex); true) {
    Fresh.propose(rivalsFor(Aot, L));
    for (const Candidate &Known : Race.trials().candidates())
      Fresh.add(Known.Choices);
  }
  std::vector<std::pair<std::string, Variant *>> Named;
  std::vector<std::function<void()>> Compiles;
  for (const Candidate &Next : Fresh.candidates()) {
    if (&Next == &Fresh.candidates()[Trials::AheadOfTime])
      continue;
    Variant *Code = &variant(Next.Choices, Aot, L);
    Named.emplace_back(Next.Name, Code);
    Compiles.emplace_back([Code] { Code->compilation().result(); });
  }
  runInParallel(Compiles, usableCores());
  for (auto &[Name, Code] : Named)
    if (Code == &Untuned || !addsNothing(*Code, Untuned))
      if (Decision Trial = Code->planPatiently(Aot, L); Trial.Code)
        All.emplace_back(std::move(Name), std::move(Trial));
  return All;
}

std::vector<Geometry> Tuner::geometriesFor(const Original &Aot,
                                           const Launch &L) {
  if (!L.mayChangeShape() || Untuned.key().Known.Block != L.Block)
    return {};
  return proposeGeometries(Untuned.compilation().result()->Threads, L.Grid,
                           L.Block, Aot.Multiprocessors);
}

Variant &Tuner::variant(const Schedule &Choices, const Original &Aot,
                        const Launch &L) {
  if (Choices == Untuned.key().Choices)
    return Untuned;
  VariantKey Id = Untuned.key();
  Id.Choices = Choices;
  if (const std::vector<Setting> *Seen = Sampler.result();
      Seen && !Seen->empty() && !Choices.Settings.empty())
    Id.Choices.Settings = *Seen;
  if (Choices.Layout)
    Id.Choices.Layout = counterpart(Choices.Layout, geometriesFor(Aot, L));
  fitGeometry(Id, L, Grids);
  // That count was meant for the blocks of the geometry.
  if (Choices.Layout && !Id.Choices.Layout)
    Id.Choices.MinBlocksPerSM = 0;
  if (Id == Untuned.key())
    return Untuned;
  return *Builds.get(std::pair(Id.Choices, Id.Known.Grid)).get([&] {
    VariantRequest Wanted = requestFor(Owner.Source, Id);
    Wanted.IsRival = true;
    return std::make_unique<Variant>(Owner, Id, std::move(Wanted));
  });
}

void Tuner::record(const Contest::Turn &Done, double Milliseconds,
                   uint64_t Weight) {
  std::unique_lock Lock(Mutex);
  const bool WasOpen = !Race.trials().winner();
  const double Loss = Race.end(Done, Milliseconds, Weight);
  const bool IsNews = WasOpen && Owner.Mode.Tune && deservesRecord();
  const bool IsLeader = Done.Candidate == Race.trials().leader();
  const double Speedup = Race.speedup();
  Lock.unlock();
  if (Auto)
    Owner.Record.countTrials(Loss);
  if (Auto && IsLeader && Milliseconds > 0)
    Auto->costs().addGain(Speedup, WasOpen && Owner.Mode.Tune, Weight);
  if (!IsNews)
    return;
  Unsaved = true;
  announce();
  UnsavedMs += Done.ForTrials ? Milliseconds : 0;
  if (UnsavedMs >= SaveEveryMs) {
    UnsavedMs = 0;
    saveSoon();
  }
}

/// Programs have dozens of short kernels, whose records would tell nothing.
bool Tuner::deservesRecord() const {
  return !Auto || Race.hot() || Race.trials().hasTried();
}

void Tuner::announce() {
  if (Announced)
    return;
  std::unique_lock Lock(Mutex);
  const Trials &Table = Race.trials();
  if (!Table.winner() || Announced.exchange(true))
    return;
  const Schedule Choices = Table.candidates()[Table.leader()].Choices;
  Lock.unlock();
  report();
  if (Auto && !WasDecided)
    Auto->noteWinner({Stored.subject().Threads, Choices});
  saveSoon();
}

void Tuner::report() {
  std::unique_lock Lock(Mutex);
  const Trials &Table = Race.trials();
  if (!Table.hasResult())
    return;
  const std::vector<Candidate> &All = Table.candidates();
  TuningResult Result{.Device = Table.subject().Device,
                      .Values = Table.subject().Values,
                      .Choice = All[Table.leader()].Name,
                      .OriginalMs = All[Trials::AheadOfTime].typical(),
                      .UntunedMs = All[Trials::Untuned].typical(),
                      .BestMs = All[Table.leader()].typical(),
                      .IsOver = Table.winner().has_value()};
  Lock.unlock();
  Owner.Record.noteTuning(Stored.name(), std::move(Result));
}

Variant *Tuner::newLeader() {
  std::lock_guard Lock(Mutex);
  return Untuned.compilation().request().Persistent ? LeadersCode : nullptr;
}

/// A file system may take milliseconds, which launches should not wait for.
void Tuner::saveSoon() {
  if (Unsaved && !(Owner.Mode.Background && runDetached([this] { save(); })))
    save();
}

void Tuner::finish() {
  if (std::lock_guard Lock(Mutex); Race.flush() && deservesRecord())
    Unsaved = true;
  report();
  save();
}

void Tuner::save() {
  std::lock_guard OneAtATime(Saving);
  if (!Owner.Mode.Learn || !Untuned.compilation().request().Persistent ||
      !Unsaved.exchange(false))
    return;
  std::unique_lock Lock(Mutex);
  Trials Copy = Race.trials();
  Lock.unlock();
  Stored.save(Copy);
}

} // namespace proteus
