// What carrying out the step's actions means for every kind of kernel. A
// subclass knows the kernel's code.

#ifndef PROTEUS_LAUNCH_LAUNCHACTOR_H
#define PROTEUS_LAUNCH_LAUNCHACTOR_H

#include "client/Services.h"
#include "launch/Timeline.h"
#include "policy/Step.h"

namespace proteus {

/// Compiled, for a job that has its result.
Stage stageOf(Compilation &Job);
/// For a job that was not ready when the launch was matched with it. Code that
/// has come since may not suit the launch, so the step must look again.
Stage stageOfUnbuilt(Compilation &Job);

/// Lives for the decision on one launch.
class LaunchActor : Actor {
public:
  /// Gives the launch that is to be made.
  Action decide();

protected:
  /// \p Costs is null outside automatic mode.
  LaunchActor(Original &Aot, const Launch &L, const Options &Opts,
              FunctionRecord &Record, Modes Mode, CostModel *Costs);
  ~LaunchActor() = default;

  /// As Situation::Demanded.
  virtual bool isDemanded() const = 0;
  /// Sets the stages and the standing.
  virtual void describe(Situation &Now) = 0;
  /// The compile of a candidate, or of the analysis.
  virtual Compilation &jobOf(size_t Candidate) = 0;
  /// What the launches since the last call add to the priority of a compile.
  virtual double takeUrgency() = 0;

  Original &Aot;
  const Launch &L;

private:
  void look(Situation &Now) final;
  void obtain(const Action &Next) final;
  bool wait(bool Patient) final;

  const Options &Opts;
  const Modes Mode;
  CostModel *Costs;
  Timeline::Wait Hold;
  bool IsBoundByHost = false;
};

} // namespace proteus

#endif
