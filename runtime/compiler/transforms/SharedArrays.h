#ifndef PROTEUS_COMPILER_TRANSFORMS_SHAREDARRAYS_H
#define PROTEUS_COMPILER_TRANSFORMS_SHAREDARRAYS_H

#include "llvm/IR/Module.h"

namespace proteus {

void sizeSharedArrays(llvm::Module &M);

} // namespace proteus

#endif
