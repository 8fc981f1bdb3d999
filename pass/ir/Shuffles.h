#ifndef PROTEUS_IR_SHUFFLES_H
#define PROTEUS_IR_SHUFFLES_H

#include "llvm/IR/Module.h"

namespace proteus {

/// Lets the threads of a warp pass uninitialized values to its shuffles.
void allowUndefinedShuffleOperands(llvm::Module &M);

} // namespace proteus

#endif
