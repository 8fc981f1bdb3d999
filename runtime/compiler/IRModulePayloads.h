// Makes payloads for the kernels of a source module that is written in IR, as
// the plugin does for one in C++.

#ifndef PROTEUS_COMPILER_IRMODULEPAYLOADS_H
#define PROTEUS_COMPILER_IRMODULEPAYLOADS_H

#include "llvm/IR/Module.h"

namespace proteus {

/// The encoded payloads, one after another. \p M must be verified and not yet
/// optimized. It gets the table of its variables' addresses.
std::string makeKernelPayloads(llvm::Module &M, llvm::StringRef Gpu,
                               llvm::StringRef Features);

} // namespace proteus

#endif
