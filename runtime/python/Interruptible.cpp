#include "python/Interruptible.h"

#include "modules/Untyped.h"
#include "python/Bindings.h"
#include "support/Signals.h"

#include <condition_variable>
#include <mutex>
#include <thread>
#include <unistd.h>

namespace proteus::python {
namespace {

using namespace std::chrono_literals;

/// Short enough that Ctrl-C seems to act at once.
constexpr auto SignalInterval = 20ms;
/// A cancelled compile mostly ends within this, and has then removed its files.
constexpr auto CancellationTime = 200ms;
/// libNVVM and nvJitLink cannot be cancelled, and exit waits this long for
/// them.
constexpr auto ExitTime = 5s;

struct Task {
  std::mutex Mutex;
  std::condition_variable Changed;
  std::atomic<bool> Cancelled = false;
  bool Done = false;
  std::exception_ptr Thrown;
  const std::function<void()> *Request = nullptr; ///< For the waiting thread.

  void update(const auto &Change) {
    std::scoped_lock Lock(Mutex);
    Change();
    Changed.notify_all();
  }
  bool waitUntil(std::chrono::milliseconds Limit, const auto &Condition) {
    std::unique_lock Lock(Mutex);
    return Changed.wait_for(Lock, Limit, Condition);
  }
};

thread_local Task *CurrentTask = nullptr;

/// Exit destroys the static data of the libraries that a compile is using. This
/// handler is registered after theirs, and so runs before them.
void awaitAtExit(const std::shared_ptr<Task> &Abandoned) {
  struct Entry {
    std::shared_ptr<Task> Running;
    pid_t Process;
  };
  on_exit(
      [](int, void *Opaque) {
        std::unique_ptr<Entry> Left(static_cast<Entry *>(Opaque));
        Task &Running = *Left->Running;
        if (Left->Process == getpid())
          Running.waitUntil(ExitTime, [&] { return Running.Done; });
        else // The child of a fork lacks the thread that waits on its members.
          std::ignore = Left.release();
      },
      new Entry{Abandoned, getpid()});
}

void serve(Task &Running) {
  auto NeedsUs = [&] { return Running.Done || Running.Request; };
  while (true) {
    if (withoutGil(
            [&] { return Running.waitUntil(SignalInterval, NeedsUs); })) {
      if (!Running.Request)
        return;
      (*Running.Request)();
      Running.update([&] { Running.Request = nullptr; });
    }
    if (PyErr_CheckSignals() != 0)
      throw nb::python_error();
  }
}

} // namespace

void runInterruptibly(std::function<void()> Work) {
  auto Running = std::make_shared<Task>();
  auto Run = [Running, Work = detail::Untyped::transfer(
                           std::move(Work), Running->Cancelled)]() mutable {
    CurrentTask = Running.get();
    try {
      std::exchange(Work, nullptr)();
    } catch (...) {
      Running->Thrown = std::current_exception();
    }
    Running->update([&] { Running->Done = true; });
  };
  std::thread Worker = [&] {
    BlockedSignals Blocked;
    return std::thread(std::move(Run));
  }();
  try {
    serve(*Running);
  } catch (...) {
    Worker.detach();
    Running->update([&] { Running->Cancelled = true; });
    if (!withoutGil([&] {
          return Running->waitUntil(CancellationTime,
                                    [&] { return Running->Done; });
        }))
      awaitAtExit(Running);
    throw;
  }
  Worker.join();
  if (Running->Thrown)
    std::rethrow_exception(Running->Thrown);
}

void callOnWaitingThread(const std::function<void()> &Call) {
  Task &Running = *CurrentTask;
  std::unique_lock Lock(Running.Mutex);
  Running.Request = &Call;
  Running.Changed.notify_all();
  Running.Changed.wait(Lock,
                       [&] { return !Running.Request || Running.Cancelled; });
  if (Running.Request)
    throw Error(ErrorKind::Runtime, "the compile was interrupted");
}

} // namespace proteus::python
