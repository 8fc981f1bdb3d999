// Lets a tool take over launches, to run the original and the variant side by
// side. An observed process waits for compiles, treats every kernel as worth
// one, and neither times nor stores anything.

#ifndef PROTEUS_LAUNCH_LAUNCHOBSERVER_H
#define PROTEUS_LAUNCH_LAUNCHOBSERVER_H

#include "launch/Variant.h"

namespace proteus {

/// A launch that the original would accept, and that is not being captured.
struct ObservedLaunch {
  const Launch &Call;
  Original &Aot;
  const FunctionRecord &Record;
  /// The kernel's, then those that it imports. Empty if it has no usable IR.
  std::span<const Payload> Payloads;
  LaunchPlan Plan; ///< What would run.
  Variant *Code;   ///< Null if that is the original.
};

class LaunchObserver {
public:
  /// Whether it made the launch. If not, the plan is executed as usual.
  virtual bool observe(const ObservedLaunch &Observed) = 0;

protected:
  ~LaunchObserver() = default;
};

/// To be called before the first launch.
void setLaunchObserver(LaunchObserver *Observer);

} // namespace proteus

#endif
