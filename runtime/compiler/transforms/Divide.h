#ifndef PROTEUS_COMPILER_TRANSFORMS_DIVIDE_H
#define PROTEUS_COMPILER_TRANSFORMS_DIVIDE_H

#include "llvm/IR/PassManager.h"

namespace proteus {

bool shareReciprocals(llvm::Function &F,
                      llvm::FunctionAnalysisManager &Analyses);

/// Replaces floating-point divisions by constants and by shared divisors with
/// cheaper code that gives the same bits.
bool expandDivisions(llvm::Function &F,
                     llvm::FunctionAnalysisManager &Analyses);

} // namespace proteus

#endif
