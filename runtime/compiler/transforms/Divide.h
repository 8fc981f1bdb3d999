#ifndef PROTEUS_COMPILER_TRANSFORMS_DIVIDE_H
#define PROTEUS_COMPILER_TRANSFORMS_DIVIDE_H

#include "llvm/IR/PassManager.h"

namespace proteus {

/// Replaces floating-point divisions by constants with cheaper code that gives
/// the same bits.
bool expandConstantDivisions(llvm::Function &F,
                             llvm::FunctionAnalysisManager &Analyses);

} // namespace proteus

#endif
