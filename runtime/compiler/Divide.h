#ifndef PROTEUS_COMPILER_DIVIDE_H
#define PROTEUS_COMPILER_DIVIDE_H

#include "llvm/IR/Function.h"

namespace proteus {

/// Replaces floating-point divisions by constants with cheaper code that gives
/// the same bits.
bool expandConstantDivisions(llvm::Function &F);

} // namespace proteus

#endif
