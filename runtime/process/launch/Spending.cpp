#include "launch/Spending.h"

#include "launch/Backlog.h"
#include "launch/Context.h"
#include "support/Resources.h"
#include "support/SlowPath.h"

#include <chrono>
#include <ctime>

namespace proteus {
namespace {

using Clock = std::chrono::steady_clock;

// These two are set when the library is loaded, where arithmetic on floats
// could raise an exception that the program traps.
const Clock::time_point Start = Clock::now();
const std::clock_t CpuAtStart = std::clock();

/// That of all the process's threads, since then.
double cpuMs() {
  return static_cast<double>(std::clock() - CpuAtStart) * 1000 / CLOCKS_PER_SEC;
}

constinit Budget TheBudget;
constinit std::atomic<FunctionRecord *> LastHeld = nullptr;

} // namespace

Budget &processBudget() { return TheBudget; }

double processAgeMs() {
  return std::chrono::duration<double, std::milli>(Clock::now() - Start)
      .count();
}

bool hasSpareCore() {
  // The launching thread needs a core, however much it has slept so far.
  const double Busy = std::max(cpuMs() / processAgeMs(), 1.0);
  return usableCores() - Busy >= 0.5;
}

void noteHold(double Milliseconds, FunctionRecord &Record) {
  // Without the boundary, the program's own waits would look like its work.
  if (!driverBoundary())
    return;
  LastHeld = &Record;
  TheBudget.noteHold(Milliseconds, processAgeMs());
}

void Deliberation::end(const Driver &Cuda, const Launch &L) const {
  const double TookMs = processAgeMs() - Record.accountedMs() - StartMs;
  // To ask the stream would end a batch, which a usual decision is not worth.
  if (!Record.counting() || L.InGraph || TookMs < 2 * price::DecisionMs)
    return;
  if (const RelaxedCapture Relaxed(Cuda);
      Cuda.cuStreamQuery(L.Stream) == CUDA_SUCCESS)
    Record.countIdle(TookMs);
}

void settleHolds(const Driver &Cuda, bool ProgramWaits) {
  if (!TheBudget.hasHolds())
    return;
  onSlowPath([&] {
    Backlog *Work = Backlog::current(Cuda);
    const bool IsIdle =
        Work && Backlog::Pause(*Work, std::nullopt).outlook() == Outlook::Idle;
    if (IsIdle || ProgramWaits)
      LastHeld.load()->countIdle(TheBudget.settleHolds(processAgeMs(), IsIdle));
  });
}

} // namespace proteus
