#include "launch/Stopwatch.h"

#include "launch/Context.h"
#include "support/SlowPath.h"
#include "support/Table.h"

#include <deque>

namespace proteus {
namespace {

constexpr size_t MaxRunning = 512;

/// The events of one context, which go when it does.
class Stopwatch {
public:
  bool time(const Driver &Cuda, CUfunction Function, const Launch &L,
            std::function<void(double)> Done) {
    CUevent Start = takeEvent(Cuda), Stop = takeEvent(Cuda);
    bool Timing =
        Start && Stop && Cuda.cuEventRecord(Start, L.Stream) == CUDA_SUCCESS;
    bool Launched = submit(Cuda, Function, L) == CUDA_SUCCESS;
    Timing = Timing && Launched &&
             Cuda.cuEventRecord(Stop, L.Stream) == CUDA_SUCCESS;
    std::unique_lock Lock(Mutex);
    if (Timing) {
      Running.push_back({Start, Stop, std::move(Done)});
      return true;
    }
    for (CUevent Event : {Start, Stop})
      if (Event)
        Spare.push_back(Event);
    Lock.unlock();
    Done(-1);
    return Launched;
  }

  /// Unless \p Thorough, stops at the first launch that is still running.
  void collect(const Driver &Cuda, bool Thorough) {
    std::vector<std::pair<std::function<void(double)>, float>> Finished;
    std::unique_lock Lock(Mutex);
    for (auto Next = Running.begin(); Next != Running.end();) {
      CUresult State = Cuda.cuEventQuery(Next->Stop);
      if (State == CUDA_ERROR_NOT_READY) {
        if (!Thorough)
          break;
        ++Next;
        continue;
      }
      float Milliseconds = -1;
      if (State == CUDA_SUCCESS)
        Cuda.cuEventElapsedTime(&Milliseconds, Next->Start, Next->Stop);
      Finished.emplace_back(std::move(Next->Done), Milliseconds);
      Spare.insert(Spare.end(), {Next->Start, Next->Stop});
      Next = Running.erase(Next);
    }
    Lock.unlock();
    for (auto &[Done, Milliseconds] : Finished)
      Done(Milliseconds);
  }

private:
  struct Interval {
    CUevent Start, Stop;
    std::function<void(double)> Done;
  };

  CUevent takeEvent(const Driver &Cuda) {
    std::lock_guard Lock(Mutex);
    CUevent Event = nullptr;
    if (!Spare.empty()) {
      Event = Spare.back();
      Spare.pop_back();
    } else if (Running.size() < MaxRunning) {
      Cuda.cuEventCreate(&Event, CU_EVENT_DEFAULT);
    }
    return Event;
  }

  std::mutex Mutex; ///< CUDA does not survive a fork, so neither need this.
  std::deque<Interval> Running;
  std::vector<CUevent> Spare;
};

struct Stopwatches {
  GrowingList<uint64_t, Stopwatch> ByContext;
  GrowingList<unsigned, std::function<void()>> Savers; ///< By fork generation.
  std::atomic<unsigned> UsedIn = 0;                    ///< A fork generation.
};

Stopwatches &stopwatches() {
  static auto *Instance = new Stopwatches;
  return *Instance;
}

void collect(bool Thorough) {
  if (stopwatches().UsedIn != forkGeneration())
    return;
  const Driver &Cuda = *Driver::get();
  if (Stopwatch *Watch = stopwatches().ByContext.find(currentContextId(Cuda))) {
    SlowPath Guard;
    RelaxedCapture Relaxed(Cuda);
    Watch->collect(Cuda, Thorough);
  }
}

void finish() {
  collect(true);
  stopwatches().Savers.forEach([](unsigned Generation, const auto &Save) {
    if (Generation == forkGeneration())
      Save();
  });
}

} // namespace

bool submitTimed(const Original &Aot, CUfunction Function, const Launch &L,
                 std::function<void(double)> Done) {
  // Registered after cudart's own handler, this runs while CUDA still works.
  if (stopwatches().UsedIn.exchange(forkGeneration()) == 0)
    std::atexit(finish);
  collect(false);
  return stopwatches()
      .ByContext.get(Aot.ContextId)
      .time(Aot.Cuda, Function, L, std::move(Done));
}

void collectTimes() { collect(true); }

void saveAtExit(std::function<void()> Save) {
  auto Lock = lockRuntime();
  stopwatches().Savers.add(forkGeneration(), std::move(Save));
}

} // namespace proteus
