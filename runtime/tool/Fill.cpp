// `proteus cache fill`: finishes the background compiles of a program that has
// exited.

#include "cache/Pending.h"
#include "format/Wire.h"
#include "program/ProcessServices.h"
#include "support/Files.h"
#include "support/Parallel.h"
#include "tool/Command.h"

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

ExitStatus run(const Arguments &) {
  std::string Input =
      isatty(STDIN_FILENO) ? "" : readAll(STDIN_FILENO).value_or("");
  std::optional<Leftovers> Left = wire::decode<Leftovers>(Input);
  if (!Left)
    return misuse("the input holds no compiles; only the runtime has a use for "
                  "this command");
  awaitEnd(Left->Owner);
  Compiler &Builder = processServices().compiler();
  auto Deadline = std::chrono::steady_clock::now() + TimeLimit;
  std::atomic<ExitStatus> Outcome = Succeeded;
  std::vector<std::function<void()>> Tasks;
  auto Add = [&](auto Compile) {
    Tasks.emplace_back([&, Compile] {
      if (std::chrono::steady_clock::now() < Deadline)
        if (Expected<Build> Done = Compile(); !Done)
          Outcome = fail(Done.message());
    });
  };
  for (const PlannedCompiles &Kernel : Left->Planned)
    for (const WantedVariant &Wanted : Kernel.Variants)
      Add([&] {
        return compilePlanned(Builder, Kernel.Name, Kernel.Source, Wanted);
      });
  for (const LeftoverCompile &Next : Left->Unfinished)
    Add([&] { return Builder.build(Next.Request, Next.Label); });
  runInParallel(Tasks, Left->Threads);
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
