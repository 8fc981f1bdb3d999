// Runs other programs, never through a shell.

#ifndef PROTEUS_SUPPORT_SUBPROCESS_H
#define PROTEUS_SUPPORT_SUBPROCESS_H

#include "support/Expected.h"

#include <array>
#include <string>
#include <sys/types.h>
#include <vector>

namespace proteus {

/// The path of the executable \p Name on PATH, or nothing.
std::string findProgram(const std::string &Name);

struct ProgramOutput {
  int Status = 0;     ///< The exit status, or 128 plus the fatal signal.
  std::string Output; ///< Both stdout and stderr.
};

/// Runs \p Arguments[0], a path or a name on PATH, to its end. It has no input,
/// and inherits no descriptors, signal settings or preloaded libraries.
Expected<ProgramOutput> runProgram(const std::vector<std::string> &Arguments);

/// Starts a program that is no child of ours, so that the application's wait
/// and SIGCHLD never see it. \p Streams become its descriptors 0 to 2, with -1
/// for /dev/null. Each of \p Settings, "NAME=VALUE", overrides the environment.
/// Gives its process id, or zero where that cannot be known.
Expected<pid_t> startDetached(const std::vector<std::string> &Arguments,
                              const std::array<int, 3> &Streams,
                              std::vector<std::string> Settings = {});

} // namespace proteus

#endif
