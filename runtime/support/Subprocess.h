// Runs other programs, never through a shell.

#ifndef PROTEUS_SUPPORT_SUBPROCESS_H
#define PROTEUS_SUPPORT_SUBPROCESS_H

#include "support/Expected.h"

#include <string>
#include <vector>

namespace proteus {

/// The path of the executable \p Name on PATH, or nothing.
std::string findProgram(const std::string &Name);

struct ProgramOutput {
  int Status = 0;     ///< The exit status, or 128 plus the fatal signal.
  std::string Output; ///< Both stdout and stderr.
};

/// Runs \p Arguments[0], a path or a name on PATH, to its end. It has no input,
/// and inherits neither descriptors nor signal settings.
Expected<ProgramOutput> runProgram(const std::vector<std::string> &Arguments);

} // namespace proteus

#endif
