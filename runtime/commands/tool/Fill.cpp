// `proteus cache fill`: finishes the background compiles of a program that has
// exited.

#include "cache/Pending.h"
#include "client/Services.h"
#include "format/Wire.h"
#include "policy/WantedVariants.h"
#include "support/Files.h"
#include "support/Parallel.h"
#include "tool/Command.h"
#include "tool/CoreClaims.h"

#if PROTEUS_CUDA_MAJOR
#include "lifted/LateLifting.h"
#endif

#include <thread>
#include <unistd.h>

namespace proteus::tool {
namespace {

/// No compile is begun after this, which bounds how long the job is outlived.
constexpr std::chrono::seconds TimeLimit(30);

/// The driver needs 0.1 s to end a CUDA process, and up to twice that while the
/// cores are busy. So the compiles let it go first.
void awaitEnd(std::string_view Owner) {
  using namespace std::chrono_literals;
  auto Deadline = std::chrono::steady_clock::now() + 500ms;
  while (!cache::hasEnded(Owner) && std::chrono::steady_clock::now() < Deadline)
    std::this_thread::sleep_for(5ms);
}

Expected<Build> compileAndNote(Compiler &Builder, DiskCache &Cache,
                               const PlannedCompiles &Kernel,
                               WantedVariant &Wanted) {
  const bool WasStored = Wanted.Surveyed;
  Expected<Build> Done =
      compilePlanned(Builder, Kernel.Name, Kernel.Source, Wanted);
  if (std::optional<Payload> Code =
          decodePayload(Kernel.Source.Payloads.front());
      Code && !WasStored)
    addWantedVariants(Cache, *Code, {Wanted});
  return Done;
}

ExitStatus run(const Arguments &Args) {
  std::string Input =
      isatty(STDIN_FILENO) ? "" : readAll(STDIN_FILENO).value_or("");
  std::optional<Leftovers> Left = wire::decode<Leftovers>(Input);
  if (!Left)
    return misuse("the input holds no compiles; only the runtime has a use for "
                  "this command");
  awaitEnd(Left->Owner);
  const auto Deadline = std::chrono::steady_clock::now() + TimeLimit;
  // The job may have ended and removed its folders, which must stay removed.
  Options Opts = cacheOptions(Args);
  Opts.OutlivesJob = true;
  Log Messages(/*Strict=*/false, Opts.Debug);
  DiskCache Cache(Opts, Messages);
  TimeTrace Trace(Opts);
  Compiler Builder(Opts, Messages, Cache, Trace);

  std::atomic<ExitStatus> Outcome = Succeeded;
  std::vector<std::function<void()>> Tasks;
  auto MayBegin = [&] {
    return std::chrono::steady_clock::now() < Deadline &&
           access(Cache.folder().c_str(), F_OK) == 0;
  };
  auto Add = [&](auto Compile) {
    Tasks.emplace_back([&, Compile] {
      if (MayBegin())
        if (auto Done = Compile(); !Done)
          Outcome = fail(Done.message());
    });
  };
  for (PlannedCompiles &Kernel : Left->Planned)
    for (WantedVariant &Wanted : Kernel.Variants)
      Add([&] { return compileAndNote(Builder, Cache, Kernel, Wanted); });
#if PROTEUS_CUDA_MAJOR
  for (const LeftoverImage &Image : Left->Liftings)
    for (const std::string &Encoded : Image.Kernels)
      Add([&]() -> Status {
        Report Unused(Opts, Messages);
        Background Later(Opts, Messages, Cache);
        Services Shared(Opts, Messages, Cache, Trace, Unused, Builder, Later);
        if (Status Lifted = finishLifting(Shared, Image.Ptx, Encoded); !Lifted)
          return Lifted;
        Leftovers Next = Later.takeLeftovers();
        for (PlannedCompiles &Kernel : Next.Planned)
          for (WantedVariant &Wanted : Kernel.Variants)
            if (MayBegin())
              if (auto Done = compileAndNote(Builder, Cache, Kernel, Wanted);
                  !Done)
                return Done.failure();
        return {};
      });
#endif
  for (const LeftoverCompile &Next : Left->Unfinished)
    Add([&] { return Builder.build(Next.Request, Next.Label); });

  const std::vector<Descriptor> Cores =
      claimCores(std::min<size_t>(Left->Threads, Tasks.size()), Deadline);
  if (!Cores.empty())
    runInParallel(Tasks, Cores.size());
  return Outcome;
}

} // namespace

const Command CacheFillCommand{
    "cache fill",
    "",
    0,
    0,
    "Finish a program's background compiles. The runtime runs this at exit.",
    {},
    run};

} // namespace proteus::tool
