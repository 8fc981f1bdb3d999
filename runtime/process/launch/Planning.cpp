// The planner's side of the step: it tells the step how one launch stands,
// carries out its actions, and turns the last of them into a decision.

#include "launch/LaunchActor.h"
#include "launch/Planner.h"
#include "support/SlowPath.h"

namespace proteus {

class Planner::Planning final : public LaunchActor {
public:
  Planning(Planner &Plans, Original &Aot, const Launch &L, Guards *Checks)
      : LaunchActor(Aot, L, Plans.Owner.Shared.options(), Plans.Owner.Record,
                    Plans.Owner.Mode,
                    Plans.Auto ? &Plans.Auto->costs() : nullptr),
        Plans(Plans), Owner(Plans.Owner), Auto(Plans.Auto.get()),
        Checks(Checks) {}

  Decision run() {
    if (Auto)
      observe();
    Does = Work::of(Seen.Combination, L.blocks(), L.threads());
    const Background &Compiles = Owner.Shared.background();
    const unsigned CompilesEnded = Compiles.ended();

    const Action Made = decide();
    Decision Chosen = decisionFor(Made);
    if (!L.InGraph)
      follow(Made, Chosen);
    Chosen.Lasting &= Made.Repeats != 0;
    if (Checks && Auto) {
      Checks->Uses = Made.Repeats;
      Checks->Costs = &Auto->costs();
      Checks->Compiles = Made.Provisional ? &Compiles : nullptr;
      Checks->CompilesEnded = CompilesEnded;
      // Until the survey is there, a change of any value is to be noticed.
      Checks->Fixed = IsSurveyed ? Fixed : Seen.Fixed;
      Checks->Recheck = Auto->isComplete(Checks->Fixed) ? nullptr : Auto;
    }
    return Chosen;
  }

private:
  void observe() {
    Seen = Plans.observe(Aot, L);
    if (Aot.UnfinishedTimed != 0)
      Aot.Queue.collect(false);
  }

  bool isDemanded() const override {
    return !Auto || !Owner.Source.Selected.Forced;
  }

  void describe(Situation &Now) override {
    const Selection &Selected = Owner.Source.Selected;
    // What a region holds is known only by reading it, which waits for the GPU.
    Now.CanHold &= Selected.Regions.empty();
    if (Auto && !IsSurveyed) {
      Fixed = Seen.Fixed;
      Now.Hot = Auto->hasSelected() || Auto->isHot();
      Now.Analysis = Auto->select(Fixed, Now.Hot);
      IsSurveyed = Now.Analysis == Stage::Ready;
      if (IsSurveyed && Fixed.Scalars != 0) {
        Id.reset();
        Class = {};
        Tuning = nullptr;
      }
    }
    // What the user has selected does not wait to be found worth it.
    if (Now.Analysis == Stage::Ready || Now.Demanded)
      findClass();
    Now.Class.Count = 0;
    if (Tuning)
      Tuning->describe(Aot, L, Does, Now.Class, Code);
    else if (Class.Found)
      describeUntuned(Now.Class);
  }

  void findClass() {
    if (!Id)
      Refusal = Plans.readKey(Aot, L, Fixed, Id.emplace());
    if (Class.IsFinal || !Refusal.empty())
      return;
    Class = Plans.classify(Aot, L, *Id, Checks);
    if (!Class.Found) {
      Plans.Limit.give(Owner.Shared, Owner.Record, Owner.Source.Selected);
      Refusal = reason::VariantLimit;
    } else if (Class.IsFinal) {
      Tuning = Plans.tunerOf(*Class.Found);
      if (Auto)
        Auto->costs().noteCompile(
            Class.Found->code().compilation().compileMs());
    }
  }

  /// For a class whose table is the untuned variant and the original.
  void describeUntuned(Standing &Into) {
    Variant &Untuned = Class.Found->code();
    Into = {};
    Into.Count = Trials::AheadOfTime + 1;
    Into.Options[Trials::AheadOfTime].Code = Stage::Ready;
    Code[Trials::Untuned] = Class.IsFinal ? &Untuned.suited(L) : &Untuned;
    Into.Options[Trials::Untuned].Code =
        Class.IsFinal ? Code[Trials::Untuned]->stage(Aot, L)
                      : stageOfUnbuilt(Untuned.compilation());
    if (Class.IsFinal && Auto && Auto->foundOriginalFaster())
      Into.Leader = Trials::AheadOfTime;
  }

  Compilation &jobOf(size_t Candidate) override {
    return Candidate == Action::Analysis ? Auto->survey()
                                         : Code[Candidate]->compilation();
  }

  double takeUrgency() override {
    return Auto ? Auto->costs().urgency(Auto->costs().takeUndecidedMs()) : 1;
  }

  bool load(size_t Candidate) override {
    const double Before = Code[Candidate]->loadMs();
    if (!Code[Candidate]->tryToLoad(Aot, L))
      return false;
    if (Tuning)
      Tuning->noteLoad(Candidate, Code[Candidate]->loadMs() - Before);
    return true;
  }

  Decision decisionFor(const Action &Made) {
    if (Made.What == Action::Rest) {
      Decision Resting = Decision::original(Aot, L, Made.Reason);
      Resting.Rest = Made.Repeats;
      return Resting;
    }
    if (!Refusal.empty())
      return Decision::original(Aot, L, Refusal);
    if (Made.Candidate == Trials::AheadOfTime && !Made.Reason.empty())
      return Decision::alwaysOriginal(Aot, L, Made.Reason);
    // The untuned variant knows why it is useless.
    Decision Chosen =
        Code[Made.Candidate == Trials::AheadOfTime ? Trials::Untuned
                                                   : Made.Candidate]
            ->plan(Aot, L);
    Chosen.Tuning = Tuning;
    return Chosen;
  }

  void follow(const Action &Made, Decision &Chosen) {
    const uint64_t Weight =
        Auto && Made.What == Action::Time ? Auto->sample(Chosen) : 1;
    if (Tuning && Made.What != Action::Rest)
      Tuning->follow(Made, Aot, L, Does, Weight, Chosen);
  }

  Planner &Plans;
  const KernelContext &Owner;
  AutoSelector *Auto;
  Guards *Checks;
  Watcher::Observation Seen;
  Work Does;
  Steady Fixed;
  bool IsSurveyed = false;
  std::optional<VariantKey> Id;
  std::string_view Refusal; ///< Why the launch has no class.
  Classified Class;
  Tuner *Tuning = nullptr;
  Tuner::Lineup Code{};
};

Decision Planner::decide(Original &Aot, const Launch &L, Guards *Checks) {
  const Selection &Selected = Owner.Source.Selected;
  if (Owner.Source.Settings.AheadOfTime)
    return Decision::alwaysOriginal(Aot, L, reason::TunedOut);
  if (!L.Args && !(Selected.Fixed.empty() && Selected.Regions.empty() &&
                   Selected.Pointers.empty() && Selected.Scalars.empty()))
    return Decision::original(Aot, L, reason::LaunchRefused);
  SlowPath Guard;
  Decision Chosen = Planning(*this, Aot, L, Checks).run();
  Aot.Launched = true;
  // What a region holds is known only by reading it.
  Chosen.Lasting &= Selected.Regions.empty();
  return Chosen;
}

} // namespace proteus
