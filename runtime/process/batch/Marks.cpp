#include "batch/Marks.h"

#include "launch/Context.h"
#include "launch/Spending.h"
#include "support/SlowPath.h"

namespace proteus {
namespace {

/// Half of the launches that the driver queues. A graph counts as one there.
constexpr uint64_t MostQueued = 512;

} // namespace

bool Marks::isDue(uint64_t Calls) const {
  return Launches - LaunchesAtLast >= BatchTrial::WindowLaunches ||
         Calls - CallsAtLast >= MostQueued / 3;
}

bool Marks::hasRoom(uint64_t Calls) const {
  return Calls - CallsDone <= MostQueued;
}

MarkEvent Marks::add(uint64_t Calls) {
  collect();
  // The last mark that was reached is the start of a window.
  if (Added - Reached == Ring.size() - 1)
    return nullptr;
  RelaxedCapture Relaxed(Cuda);
  Mark &Next = at(Added);
  if (CUevent Made = nullptr;
      !Next.Event &&
      Cuda.cuEventCreate(&Made, CU_EVENT_DEFAULT) == CUDA_SUCCESS)
    Next.Event = MarkEvent(Made, Cuda.cuEventDestroy);
  if (!Next.Event ||
      (hasRoom(Calls) &&
       Cuda.cuEventRecord(Next.Event.get(), Stream) != CUDA_SUCCESS))
    return nullptr;
  const Funds Left = processBudget().funds(processAgeMs(), /*IsNew=*/true);
  Next = {Next.Event, Calls, Launches, Trial.beginWindow(Left.ForTrials > 0)};
  ++Added;
  CallsAtLast = Calls;
  LaunchesAtLast = Launches;
  return hasRoom(Calls) ? nullptr : Next.Event;
}

void Marks::collect() {
  SlowPath Guard;
  RelaxedCapture Relaxed(Cuda);
  for (; Reached != Added &&
         Cuda.cuEventQuery(at(Reached).Event.get()) == CUDA_SUCCESS;
       ++Reached) {
    const Mark &End = at(Reached), &Start = at(Reached - 1);
    CallsDone = End.Calls;
    if (float Milliseconds = 0;
        Start.Turn != 0 && End.Launches != Start.Launches &&
        Cuda.cuEventElapsedTime(&Milliseconds, Start.Event.get(),
                                End.Event.get()) == CUDA_SUCCESS)
      Trial.addWindow(Start.Turn, End.Launches - Start.Launches, Milliseconds);
  }
  const double BalanceMs = Trial.takeBalanceMs();
  processBudget().save(std::max(BalanceMs, 0.0));
  processBudget().spend(std::max(-BalanceMs, 0.0));
}

} // namespace proteus
