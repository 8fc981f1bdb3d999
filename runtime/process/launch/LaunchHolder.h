// What lets a launch be held back, to go to the driver later with others.

#ifndef PROTEUS_LAUNCH_LAUNCHHOLDER_H
#define PROTEUS_LAUNCH_LAUNCHHOLDER_H

#include "boundary/Listener.h"
#include "launch/Launch.h"

namespace proteus {

class LaunchHolder {
public:
  /// Null unless the process batches.
  static inline constinit std::atomic<LaunchHolder *> Active = nullptr;

  /// Takes the launch of \p Function, or else makes it by calling \p Direct.
  virtual CUresult submit(CUfunction Function, const Launch &L,
                          boundary::Proceed Direct) = 0;

  /// Makes a call that neither queues work nor waits for any, and so need not
  /// end a batch.
  virtual CUresult ask(boundary::Proceed Question) = 0;

protected:
  ~LaunchHolder() = default;
};

} // namespace proteus

#endif
