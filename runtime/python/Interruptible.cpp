#include "python/Interruptible.h"

#include "modules/Untyped.h"
#include "python/Bindings.h"
#include "support/Signals.h"

#include <condition_variable>
#include <mutex>
#include <pthread.h>
#include <system_error>
#include <unistd.h>

namespace proteus::python {
namespace {

using namespace std::chrono_literals;

/// Short enough that Ctrl-C seems to act at once.
constexpr auto SignalInterval = 20ms;
/// A cancelled compile mostly ends within this, and has then removed its files.
constexpr auto CancellationTime = 200ms;
/// NVIDIA's compilers stop only between stages, if at all. Exit waits this long
/// for one, and then skips the remaining exit handlers.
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
      [](int Status, void *Opaque) {
        std::unique_ptr<Entry> Left(static_cast<Entry *>(Opaque));
        Task &Running = *Left->Running;
        if (Left->Process != getpid()) {
          // The child of a fork lacks the thread that waits on its members.
          std::ignore = Left.release();
        } else if (!Running.waitUntil(ExitTime, [&] { return Running.Done; })) {
          std::fflush(nullptr);
          _exit(Status);
        }
      },
      new Entry{Abandoned, getpid()});
}

pthread_t startThread(std::function<void()> Run) {
  // NVRTC recurses deeply, and lifts the limit on the main thread's stack only.
  constexpr size_t StackBytes = size_t{512} << 20;
  using Body = std::function<void()>;
  auto Enter = [](void *Owned) -> void * {
    (*std::unique_ptr<Body>(static_cast<Body *>(Owned)))();
    return nullptr;
  };
  auto Owned = std::make_unique<Body>(std::move(Run));
  BlockedSignals Blocked;
  pthread_attr_t Large;
  pthread_attr_init(&Large);
  pthread_attr_setstacksize(&Large, StackBytes);
  pthread_t Started{};
  int Refusal = pthread_create(&Started, &Large, Enter, Owned.get());
  pthread_attr_destroy(&Large);
  if (Refusal != 0) // The address space may be limited.
    Refusal = pthread_create(&Started, nullptr, Enter, Owned.get());
  if (Refusal != 0)
    throw std::system_error(Refusal, std::generic_category(),
                            "cannot start a thread for the compile");
  std::ignore = Owned.release();
  return Started;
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
  pthread_t Worker = startThread(std::move(Run));
  try {
    serve(*Running);
  } catch (...) {
    pthread_detach(Worker);
    Running->update([&] { Running->Cancelled = true; });
    if (!withoutGil([&] {
          return Running->waitUntil(CancellationTime,
                                    [&] { return Running->Done; });
        }))
      awaitAtExit(Running);
    throw;
  }
  pthread_join(Worker, nullptr);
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
