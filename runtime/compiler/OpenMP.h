#ifndef PROTEUS_COMPILER_OPENMP_H
#define PROTEUS_COMPILER_OPENMP_H

#include "llvm/IR/Module.h"

namespace proteus {

/// A parallel region gets shared variables by address, which hides their
/// values. This passes on those that are constant.
void propagateIntoParallelRegions(llvm::Module &M);

} // namespace proteus

#endif
