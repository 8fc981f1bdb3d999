#ifndef PROTEUS_COMPILER_SHAREDARRAYS_H
#define PROTEUS_COMPILER_SHAREDARRAYS_H

#include "llvm/IR/Module.h"

namespace proteus {

/// Gives each proteus::shared_array its size, if that is constant wherever it
/// is used, and removes the calls that told it.
void sizeSharedArrays(llvm::Module &M);

} // namespace proteus

#endif
