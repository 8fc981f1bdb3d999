#ifndef PROTEUS_PROGRAM_LOADEDKERNEL_H
#define PROTEUS_PROGRAM_LOADEDKERNEL_H

#include "proteus/Kernel.h"

#include <string>

namespace proteus {

/// Wraps the CUkernel \p Handle, whose code \p Owner keeps loaded. Null means
/// that \p Module has no kernel \p Name, and throws.
Kernel makeKernel(std::shared_ptr<const void> Owner, void *Handle,
                  const std::string &Name, const std::string &Module);

} // namespace proteus

#endif
