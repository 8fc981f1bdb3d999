#ifndef PROTEUS_COMPILER_TRANSFORMS_NARROWDIVISIONS_H
#define PROTEUS_COMPILER_TRANSFORMS_NARROWDIVISIONS_H

#include "llvm/IR/PassManager.h"

namespace proteus {

bool narrowDivisions(llvm::Function &F,
                     llvm::FunctionAnalysisManager &Analyses);

} // namespace proteus

#endif
