#ifndef PROTEUS_COMPILER_TRANSFORMS_LOADEDPOINTERS_H
#define PROTEUS_COMPILER_TRANSFORMS_LOADEDPOINTERS_H

#include "llvm/IR/Module.h"

namespace proteus {

/// \p M must be the whole program of its kernels.
void placeLoadedPointers(llvm::Module &M);

} // namespace proteus

#endif
