// `proteus cache fill`: finishes the background compiles of a program that has
// exited.

#include "format/Wire.h"
#include "program/ProcessServices.h"
#include "support/Files.h"
#include "tool/Command.h"

#include <unistd.h>

namespace proteus::tool {
namespace {

ExitStatus run(const Arguments &) {
  std::string Input =
      isatty(STDIN_FILENO) ? "" : readAll(STDIN_FILENO).value_or("");
  auto Leftovers = wire::decode<std::vector<LeftoverCompile>>(Input);
  if (!Leftovers)
    return misuse("the input holds no compiles; only the runtime has a use for "
                  "this command");
  ExitStatus Outcome = Succeeded;
  for (const LeftoverCompile &Next : *Leftovers)
    if (Expected<Build> Done =
            processServices().compiler().build(Next.Request, Next.Label);
        !Done)
      Outcome = fail(Done.message());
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
