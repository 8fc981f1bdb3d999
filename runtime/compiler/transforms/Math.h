#ifndef PROTEUS_COMPILER_TRANSFORMS_MATH_H
#define PROTEUS_COMPILER_TRANSFORMS_MATH_H

#include "llvm/IR/PassManager.h"

namespace proteus {

/// Whether \p F is a libdevice function that these passes know.
bool isTranscendental(const llvm::Function &F);

bool simplifyMath(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);
bool approximateMath(llvm::Function &F,
                     llvm::FunctionAnalysisManager &Analyses);
bool pairSinesAndCosines(llvm::Function &F,
                         llvm::FunctionAnalysisManager &Analyses);

} // namespace proteus

#endif
