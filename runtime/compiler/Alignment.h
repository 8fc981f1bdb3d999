#ifndef PROTEUS_COMPILER_ALIGNMENT_H
#define PROTEUS_COMPILER_ALIGNMENT_H

#include "llvm/IR/PassManager.h"

namespace proteus {

/// Gives each load and store the alignment that its address has in every
/// iteration. LLVM's own inference loses it at induction variables, and then
/// cannot merge neighbouring accesses. Local arrays are aligned for that too.
bool inferAlignment(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);

} // namespace proteus

#endif
