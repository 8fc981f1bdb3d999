#include "batch/Obstacles.h"

#include "launch/Backlog.h"
#include "support/Parallel.h"

namespace proteus {

bool wantsBatching() {
  std::vector<std::string> Warnings;
  return readOptions(Warnings).Batch;
}

const char *obstacleToBatching(const Driver &Cuda, const Options &Opts) {
  const boundary::Interface &Boundary = *driverBoundary();
  const char *Gated =
      Boundary.ownerOf(reinterpret_cast<void *>(Cuda.cuEventRecord));
  if (Opts.Disable)
    return "Proteus is disabled";
  if (!Boundary.lifts())
    return "the program runs without `proteus run`";
  if (!mayStartThreads())
    return "the program's own operator new may not be safe on other threads";
  if (const char *Leak = Boundary.gateLeak())
    return Leak;
  if (!Gated || !std::string_view(Gated).starts_with("libproteus-boundary"))
    return "the driver was in use before PROTEUS_BATCH was read";
  if (!Cuda.cuFuncGetParamInfo)
    return "the driver is older than CUDA 12.4";
  if (const std::string Blocking = environmentValue("CUDA_LAUNCH_BLOCKING");
      !Blocking.empty() && Blocking != "0")
    return "CUDA_LAUNCH_BLOCKING is set";
  return nullptr;
}

} // namespace proteus
