// The work that the program has queued in one context, as far as it matters for
// loading code and for starting a kernel early.
//
// A load waits for every kernel and host function in the context, and keeps all
// threads from launching meanwhile. If that work waits for the program, nothing
// moves again. So a load needs a *pause*: a time in which no thread may queue
// work, and in which the streams can be asked what they still have to do.

#ifndef PROTEUS_LAUNCH_BACKLOG_H
#define PROTEUS_LAUNCH_BACKLOG_H

#include "boundary/Listener.h"
#include "libcuda/Driver.h"

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

namespace proteus {

using boundary::Ending;

/// Brings in the boundary, through which the work of cudart and of libraries is
/// seen. Without it, only the runtime's own launches are.
void watchDriver();
/// The boundary calls this when it has come first.
void useBoundary(const boundary::Interface &Boundary);
/// Null if there is none.
const boundary::Interface *driverBoundary();

/// What a load would have to wait for, from best to worst.
enum class Outlook : uint8_t {
  Idle,
  OthersEnd,    ///< Work on other streams, which is sure to end.
  AllEnds,      ///< The same, and such work on the launch's own stream.
  OwnUnknown,   ///< The launch's own stream has work that may not end.
  OtherUnknown, ///< Another stream has.
  Blocked,      ///< A capture, or work that is known to wait for something.
};

/// The worst of some endings, or none. With some C++ libraries, an atomic
/// std::optional would need libatomic.
class WorstEnding {
public:
  void add(Ending Kind) {
    const auto Given = static_cast<int>(Kind);
    for (int Was = Worst.load(std::memory_order_relaxed);
         Was < Given && !Worst.compare_exchange_weak(Was, Given);) {
    }
  }
  std::optional<Ending> load() const { return decode(Worst); }
  /// Leaves none.
  std::optional<Ending> take() { return decode(Worst.exchange(None)); }

private:
  static constexpr int None = -1;
  static std::optional<Ending> decode(int Value) {
    return Value == None ? std::nullopt
                         : std::optional(static_cast<Ending>(Value));
  }

  std::atomic<int> Worst = None;
};

/// Safe on any thread.
class Backlog {
  struct Lane;
  struct LastKernel;

public:
  explicit Backlog(const Driver &Cuda);
  static Backlog &of(const Driver &Cuda, uint64_t ContextId);
  /// That of this thread's context, or null.
  static Backlog *current(const Driver &Cuda);

  /// Spans each call that queues work. It waits for a pause to end.
  class Submission {
  public:
    /// \p Current may be null if the caller does not know it.
    Submission(const Driver &Cuda, Backlog *Current, CUstream Stream,
               Ending Kind);
    Submission(const Submission &) = delete;
    Submission &operator=(const Submission &) = delete;
    ~Submission();

    /// Whether the work before is a kernel that holds back its dependents until
    /// it has ended, and was not a dependent itself.
    bool followsPlainKernel() const { return FollowsPlain; }
    /// Says that the work is such a kernel.
    void notePlainKernel();
    /// Says that the work is a kernel, which may be a dependent of the one
    /// before. \p HasDependents is set if the next is one of this.
    void noteKernel(bool IsDependent, std::atomic<bool> *HasDependents);
    /// Leaves it to the caller to end the submission, by clearing the flag.
    /// Null, and no change, if it cannot be ended that way.
    std::atomic<bool> *release() {
      return IsFirst ? &std::exchange(Owner, nullptr)->FirstSubmitting
                     : nullptr;
    }

  private:
    Backlog *Owner = nullptr;
    LastKernel *Last = nullptr;
    std::atomic<bool> *Before = nullptr;
    bool FollowsPlain = false, IsFirst = false;
  };

  class Pause {
  public:
    /// \p Own is the stream of the launch that wants to load, if there is one.
    Pause(Backlog &Work, std::optional<CUstream> Own);
    Pause(const Pause &) = delete;
    Pause &operator=(const Pause &) = delete;
    ~Pause() { Work.Paused = false; }

    Outlook outlook() const { return Found; }
    /// Makes the loads that were put off.
    void loadDeferred();

  private:
    Backlog &Work;
    std::unique_lock<std::mutex> Alone;
    Outlook Found = Outlook::OwnUnknown;
  };

  /// How often work has been queued that is not sure to end.
  uint64_t doubts() const { return DoubtsOfFirst + DoubtsOfOthers; }

  /// Has \p Load run at the next safe moment. \p Id tells loads apart.
  void defer(const void *Id, std::function<void()> Load);

  // What the boundary reports.
  static void programWaited(const Driver &Cuda);
  static void destroyingStream(const Driver &Cuda, CUstream Stream);
  /// The handles of streams may now be given out again.
  static void destroyingContext();
  /// Deferred loads may refer to the code that is going.
  static void unloadingCode();

private:
  struct LastKernel {
    std::atomic<bool> IsPlain = false;
    std::atomic<std::atomic<bool> *> HasDependents = nullptr;
  };

  /// A stream. One lane stands for the legacy stream and all per-thread ones,
  /// since the first is idle only if the others are.
  struct Lane {
    CUstream Stream = nullptr;
    std::atomic<Backlog *> Owner = nullptr; ///< Null once it is destroyed.
    std::atomic<unsigned> Epoch = 0;
    /// The worst that was queued since the stream was last found idle.
    WorstEnding Queued;
    LastKernel Last;
  };

  static Lane &laneOf(CUstream Stream);
  static Backlog *ownerOf(const Driver &Cuda, Lane &Own);
  /// Tells whether the thread has taken FirstSubmitting.
  bool enter();
  void leave(bool IsFirst);
  Outlook survey(std::optional<CUstream> Own);
  bool isCapturing(CUstream Stream) const;
  bool isBusy(CUstream Stream) const;
  void keepTail(Lane &Going);
  /// Forgets those that are done. The caller holds the mutex.
  std::optional<Ending> worstTail();

  const Driver &Cuda;
  /// The first thread that is queueing work sets the flag, and the others are
  /// counted. To clear a flag does not wait for the driver's writes to the GPU.
  std::atomic<bool> FirstSubmitting = false;
  std::atomic<unsigned> Submitting = 0;
  std::atomic<bool> Paused = false;
  /// The thread that has set the flag counts without a locked instruction.
  std::atomic<uint64_t> DoubtsOfFirst = 0, DoubtsOfOthers = 0;
  Lane Default;
  std::mutex Pausing;

  std::mutex Mutex; ///< For the rest.
  std::vector<Lane *> Lanes;
  /// The ends of streams that were destroyed with work still queued.
  std::vector<std::pair<CUevent, Ending>> Tails;
  std::map<const void *, std::function<void()>> Deferred;
};

} // namespace proteus

#endif
