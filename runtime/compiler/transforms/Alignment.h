#ifndef PROTEUS_COMPILER_TRANSFORMS_ALIGNMENT_H
#define PROTEUS_COMPILER_TRANSFORMS_ALIGNMENT_H

#include "llvm/IR/PassManager.h"

namespace proteus {

bool inferAlignment(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);

} // namespace proteus

#endif
