#include "launch/LaunchActor.h"

#include "launch/Spending.h"

namespace proteus {
namespace {

/// Rivals are compiled after all the code that launches lack.
constexpr double UrgencyOfRival = 1e-9;

} // namespace

Stage stageOf(Compilation &Job) {
  return Job.ready()     ? Stage::Compiled
         : !Job.sought() ? Stage::Unsought
         : Job.queued()  ? Stage::Compiling
                         : Stage::Missing;
}

Stage stageOfUnbuilt(Compilation &Job) {
  const Stage Now = stageOf(Job);
  return Now == Stage::Compiled ? Stage::Unsought : Now;
}

LaunchActor::LaunchActor(Original &Aot, const Launch &L, const Options &Opts,
                         FunctionRecord &Record, Modes Mode, CostModel *Costs)
    : Aot(Aot), L(L), Opts(Opts), Mode(Mode), Costs(Costs),
      Hold(Aot, L, Record) {}

Action LaunchActor::decide() {
  Situation Now;
  Now.Mode = Mode;
  Now.Costs = Costs;
  Now.CanTime = !L.InGraph && Aot.canTime(L);
  Now.Demanded = isDemanded();
  Now.Size = L.size();
  Now.CanHold = !L.InGraph;
  Now.IsFirst = !Aot.Launched || Opts.AsyncTestBlocking;
  // Outside automatic mode, the user has asked for all that is done.
  Budget Unused;
  const Action Made =
      proteus::decide(*this, Now, Costs ? processBudget() : Unused);
  if (Made.What == Action::Time && Costs)
    Costs->noteTimedSize(Now.Size);
  // The GPU may have run dry while the host made up for an earlier hold. Right
  // after a hold, an idle GPU tells nothing of what that will cost.
  if (Made.What == Action::Time && Aot.UnfinishedTimed == 0 && !Hold.hasHeld())
    settleHolds(Aot.Cuda, /*ProgramWaits=*/false);
  return Made;
}

void LaunchActor::look(Situation &Now) {
  Now.HasRoomToTime = Aot.Queue.hasRoom();
  const bool Pays = Costs && Mode.Learn && !Opts.AsyncTestBlocking;
  if (Pays)
    Now.Left = processBudget().funds(
        std::max(processAgeMs(), Costs->expectedMs()), Costs->isNew());
  Now.Queued = Aot.UnfinishedTimed;
  Now.Rests = rests(Now);
  if (Now.Rests)
    return;
  describe(Now);
  bool AnyMissing = Now.Analysis == Stage::Missing;
  for (size_t Index = 0; Index != Now.Class.Count; ++Index)
    AnyMissing |= Now.Class.Options[Index].Code == Stage::Missing;
  IsBoundByHost = Pays && Costs->isBoundByHost(Now.Left.Exposure);
  Now.CompileShare =
      Pays && AnyMissing && Mode.Background && !hasSpareCore(IsBoundByHost) ? 1
                                                                            : 0;

  auto IsAwaited = [](Stage Code) {
    return Code == Stage::Missing || Code == Stage::Compiling;
  };
  if (IsAwaited(Now.Analysis))
    jobOf(Action::Analysis).urge(takeUrgency());
  else if (Now.Class.Count != 0 &&
           IsAwaited(Now.Class.Options[Now.Class.Leader].Code))
    jobOf(Now.Class.Leader).urge(takeUrgency());
}

void LaunchActor::obtain(const Action &Next) {
  Compilation &Job = jobOf(Next.Candidate);
  if (Next.What == Action::Fetch)
    Job.seek();
  else
    Job.result({UrgencyOfRival, Next.What == Action::Await, IsBoundByHost});
}

bool LaunchActor::wait(bool Patient) {
  if (!Hold.pause(Patient))
    return false;
  if (Costs)
    Costs->noteRunning(Hold.runningMs());
  return true;
}

} // namespace proteus
