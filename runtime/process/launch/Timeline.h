// Times the program's own launches in one context with events, and holds the
// host back until they have run.
//
// A kernel may be waiting for the host, or for a launch that is still to come.
// So nothing here blocks on the GPU: it polls, and gives up when it sees no
// progress, or work that may need the program. A launch blocks too once the
// driver's queue is full, so Proteus takes only a few of the entries there.

#ifndef PROTEUS_LAUNCH_TIMELINE_H
#define PROTEUS_LAUNCH_TIMELINE_H

#include "launch/Decision.h"
#include "report/Report.h"

#include <chrono>
#include <deque>

namespace proteus {

/// Safe on any thread. Its events go when the context does.
class Timeline {
public:
  using Clock = std::chrono::steady_clock;

  explicit Timeline(const Driver &Cuda) : Cuda(Cuda) {}
  static Timeline &of(const Driver &Cuda, uint64_t ContextId);

  /// Like execute. A later call, or the exit, gives \p Done the time.
  bool executeTimed(Original &Aot, const LaunchPlan &Plan, const Launch &L,
                    TimeReceiver Done);

  /// The same for any \p Work on \p Stream, which may be a launch of \p
  /// Launched.
  CUresult time(CUstream Stream, boundary::Proceed Work, TimeReceiver Done,
                Original *Launched = nullptr);

  /// Whether the queue may get \p Count further entries. Timing takes two.
  bool hasRoom(unsigned Count = 2);
  /// Whether \p Count copies may be queued before \p L. If so, they count as
  /// entries for as long as earlier work might keep them from running.
  bool admitCopies(Original &Aot, const Launch &L, unsigned Count);

  /// Hands out the times of launches that have finished, and tells whether
  /// there were any. Unless \p Thorough, it stops at the first that has not.
  bool collect(bool Thorough);

  /// Holds the host back while the GPU makes progress.
  class Wait {
  public:
    Wait(const Original &Aot, const Launch &L, FunctionRecord &Record)
        : Aot(Aot), L(L), Record(Record) {}
    Wait(const Wait &) = delete;
    Wait &operator=(const Wait &) = delete;
    ~Wait();

    /// Lets a moment pass. False if there is no use in waiting any longer. A
    /// \p Patient wait is for a launch that has no use for the original.
    bool pause(bool Patient);
    /// How long a launch of this kernel has been seen running.
    double runningMs() const { return RunningMs; }
    bool hasHeld() const { return Start.has_value(); }

  private:
    bool letPass(bool Patient, Clock::time_point Now);
    Clock::duration patience(Outlook Ahead, const Original *Running,
                             bool Patient) const;

    const Original &Aot;
    const Launch &L;
    FunctionRecord &Record;
    std::optional<Clock::time_point> Start;
    Clock::time_point LastProgress;
    Clock::duration Held{};
    double RunningMs = 0;
  };

private:
  struct Interval {
    CUevent Start, Stop; ///< A mere mark has no start.
    Original *Launched;  ///< Null unless it is one kernel's launch.
    TimeReceiver Done;
    unsigned Entries = 2;
    /// How long the GPU stood idle after the start, until the host had made the
    /// launch.
    double IdleMs = 0;
  };

  CUevent takeEvent();
  bool enqueue(const Interval &Made, bool Recorded);
  /// The kernel of the oldest timed launch, if the GPU has begun that.
  const Original *running();
  bool mark(CUstream Stream, unsigned Entries, TimeReceiver Reached);
  void stall(CUstream Stream);

  const Driver &Cuda;
  std::mutex Mutex; ///< CUDA does not survive a fork, so neither need this.
  std::deque<Interval> Unfinished;
  std::atomic<unsigned> Entries = 0; ///< Those of Unfinished.
  std::vector<CUevent> Spare;
  /// The id of a stream that has got past so many of the backlog's doubts.
  std::pair<uint64_t, uint64_t> Cleared;
  /// A wait has failed, and the GPU has not yet come to that point.
  std::atomic<bool> Stalled = false;
  std::atomic<unsigned> Stalls = 0;
  /// How long the GPU needed to get past the last such point.
  std::atomic<Clock::duration> QueueLength{};
};

/// Hands out the times of the current context's launches that have finished.
void collectTimes();

} // namespace proteus

#endif
