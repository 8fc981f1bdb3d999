// What the user has decided about a kernel's registers.

#ifndef PROTEUS_COMPILER_ANALYSIS_REGISTERLIMITS_H
#define PROTEUS_COMPILER_ANALYSIS_REGISTERLIMITS_H

#include "llvm/IR/Module.h"

namespace proteus {

/// Whether warps hand registers to each other with setmaxnreg. They wait for
/// ever if the block starts with fewer than they ask for.
bool movesRegisters(const llvm::Module &M);

/// Whether these flags of ptxas set the registers of a thread.
bool limitsRegisters(llvm::ArrayRef<std::string> PtxasFlags);

} // namespace proteus

#endif
