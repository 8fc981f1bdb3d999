#ifndef PROTEUS_COMPILER_TRANSFORMS_SLOWPATHS_H
#define PROTEUS_COMPILER_TRANSFORMS_SLOWPATHS_H

#include "llvm/IR/PassManager.h"

namespace proteus {

/// This must come after the last pass that turns branches into selects.
bool skipSlowPaths(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);

} // namespace proteus

#endif
