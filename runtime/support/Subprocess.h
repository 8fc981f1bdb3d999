// Runs other programs, never through a shell.

#ifndef PROTEUS_SUPPORT_SUBPROCESS_H
#define PROTEUS_SUPPORT_SUBPROCESS_H

#include "support/Expected.h"

#include <string>
#include <vector>

namespace proteus {

/// The path of the executable \p Name on PATH, or nothing.
std::string findProgram(const std::string &Name);

} // namespace proteus

#endif
