#ifndef PROTEUS_COMPILER_HOST_OPENMP_H
#define PROTEUS_COMPILER_HOST_OPENMP_H

#include "llvm/IR/Module.h"

namespace proteus {

void propagateIntoParallelRegions(llvm::Module &M);

} // namespace proteus

#endif
