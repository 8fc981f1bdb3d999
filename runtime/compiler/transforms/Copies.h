#ifndef PROTEUS_COMPILER_TRANSFORMS_COPIES_H
#define PROTEUS_COMPILER_TRANSFORMS_COPIES_H

#include "llvm/IR/PassManager.h"

namespace proteus {

bool expandCopies(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);

} // namespace proteus

#endif
