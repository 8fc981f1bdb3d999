#ifndef PROTEUS_COMPILER_TRANSFORMS_UNSWITCH_H
#define PROTEUS_COMPILER_TRANSFORMS_UNSWITCH_H

#include "llvm/IR/PassManager.h"

namespace proteus {

bool unswitchIdleThreads(llvm::Function &F,
                         llvm::FunctionAnalysisManager &Analyses);

} // namespace proteus

#endif
