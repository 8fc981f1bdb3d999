#ifndef PROTEUS_COMPILER_TRANSFORMS_ADDRESSES_H
#define PROTEUS_COMPILER_TRANSFORMS_ADDRESSES_H

#include "llvm/IR/PassManager.h"

namespace proteus {

/// Takes constant addends out of quotients and remainders. Merging what is
/// then equal prepares for shareAddresses.
bool exposeConstants(llvm::Function &F, llvm::FunctionAnalysisManager &);

/// Makes each access whose address lies at a constant distance from an earlier
/// one's use that address and the distance.
bool shareAddresses(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);

} // namespace proteus

#endif
