// Starts the programs that are installed with the runtime.

#ifndef PROTEUS_CORE_DETACH_H
#define PROTEUS_CORE_DETACH_H

#include "support/Expected.h"

#include <array>
#include <sys/types.h>
#include <vector>

namespace proteus {

/// \p Relative under the prefix that this library, or command, runs from.
std::string installedPath(const std::string &Relative);

/// Starts a program that is no child of ours, so that the application's wait
/// and SIGCHLD never see it. \p Streams become its descriptors 0 to 2, with -1
/// for /dev/null. Each of \p Settings, "NAME=VALUE", overrides the environment.
Expected<pid_t> startDetached(const std::vector<std::string> &Arguments,
                              const std::array<int, 3> &Streams,
                              const std::vector<std::string> &Settings = {});

} // namespace proteus

#endif
