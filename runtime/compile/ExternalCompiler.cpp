#include "compile/ExternalCompiler.h"

#include "support/Cancellation.h"
#include "support/Resources.h"

#include <algorithm>

namespace proteus {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Reading /proc more often would take time from a short compile.
constexpr auto CheckInterval = 250ms;
/// A wrapper may be idle while it waits for a server, but not stopped.
constexpr auto LongestStop = 5s;

} // namespace

Expected<ProgramOutput>
runExternalCompiler(const std::vector<std::string> &Command,
                    std::chrono::seconds LongestIdle) {
  Clock::time_point LastCheck = Clock::now();
  std::chrono::milliseconds LastSeen{};
  Clock::duration Idle{}, Stopped{};
  auto MayGoOn = [&](pid_t Id) -> Status {
    if (isCancelled())
      return Failure{"the compile was interrupted"};
    const Clock::time_point Now = Clock::now();
    if (Now - LastCheck < CheckInterval)
      return {};
    // A longer gap means that the whole job was suspended.
    const auto Step =
        std::min<Clock::duration>(Now - std::exchange(LastCheck, Now), 1s);
    const std::optional<ResourceUsage> Used = usageOfSession(Id);
    const bool Works = !Used || Used->Busy ||
                       std::exchange(LastSeen, Used->CpuTime) != Used->CpuTime;
    Idle = Works ? 0s : Idle + Step;
    Stopped = Works || !Used->Stopped ? 0s : Stopped + Step;
    if (Stopped >= LongestStop)
      return Failure{Command[0] + " has been stopped for " +
                     std::to_string(LongestStop.count()) +
                     " s; compile the module again"};
    if (Idle >= LongestIdle)
      return Failure{Command[0] + " has done nothing for " +
                     std::to_string(LongestIdle.count()) +
                     " s; if it needs longer, raise "
                     "PROTEUS_COMPILE_MAX_SECONDS"};
    return {};
  };
  Expected<ProgramOutput> Ran = runSupervised(Command, MayGoOn);
  if (!Ran)
    if (std::optional<std::string_view> Cure = cureForShortage(Ran.message()))
      return Failure{Ran.message() + "; " + std::string(*Cure)};
  return Ran;
}

} // namespace proteus
