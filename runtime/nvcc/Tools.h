// Finds the two compilers.

#ifndef PROTEUS_NVCC_TOOLS_H
#define PROTEUS_NVCC_TOOLS_H

#include "support/Expected.h"
#include "support/Options.h"

namespace proteus::nvcc {

/// Whether this process was started by a script that another proteus-nvcc took
/// for the real nvcc.
bool isNestedCall();

/// The real nvcc. It also notes the choice in the environment, so that a nested
/// call makes another.
Expected<std::string> findNvcc(const Options &Opts);

Expected<std::string> findClang(const Options &Opts);

} // namespace proteus::nvcc

#endif
