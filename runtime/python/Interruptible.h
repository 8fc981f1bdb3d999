// Runs a compile on a thread of its own, so that Ctrl-C can interrupt it.

#ifndef PROTEUS_PYTHON_INTERRUPTIBLE_H
#define PROTEUS_PYTHON_INTERRUPTIBLE_H

#include <functional>
#include <memory>
#include <optional>

namespace proteus::python {

/// Waits for \p Work without the GIL, and throws what it throws. If a signal
/// handler raises meanwhile, the work is cancelled and left to end by itself,
/// so it must own all that it uses, and hold no Python object.
void runInterruptibly(std::function<void()> Work);

/// The same for work that has a result.
template <typename WorkT> auto interruptibly(WorkT Work) {
  auto Result = std::make_shared<std::optional<decltype(Work())>>();
  runInterruptibly(
      [Result, Work = std::move(Work)] { Result->emplace(Work()); });
  return std::move(**Result);
}

/// From inside such work: runs \p Call on the thread that waits, with the GIL.
/// A user's object may be tied to that thread, as a database connection is.
void callOnWaitingThread(const std::function<void()> &Call);

} // namespace proteus::python

#endif
