#ifndef PROTEUS_COMPILER_TRANSFORMS_ATOMICS_H
#define PROTEUS_COMPILER_TRANSFORMS_ATOMICS_H

#include "llvm/IR/Module.h"

namespace proteus {

/// This must come before anything is inlined.
void markAtomics(llvm::Module &M);

void relaxAtomics(llvm::Module &M);

} // namespace proteus

#endif
