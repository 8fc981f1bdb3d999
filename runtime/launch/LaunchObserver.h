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

  // These are for a plan that is specialized. They run the runtime's own code,
  // and not a copy in the tool's library.

  /// The plan for the variant that comes of changing this one's request.
  std::function<LaunchPlan(const std::function<void(CompileRequest &)> &)>
      Replan;
  /// The result of another kind of request for the same IR.
  std::function<const Artifact &(RequestKind)> Analyze;
};

class LaunchObserver {
public:
  /// Whether it made the launch. If not, the plan is executed as usual.
  virtual bool observe(const ObservedLaunch &Observed) = 0;

protected:
  ~LaunchObserver() = default;
};

/// That of the library which the driver has injected, or null.
LaunchObserver *launchObserver();

} // namespace proteus

/// Such a library defines this. \p BuildId is that of the runtime.
extern "C" [[gnu::visibility("default")]] proteus::LaunchObserver *
__proteus_observer(const char *BuildId);

#endif
