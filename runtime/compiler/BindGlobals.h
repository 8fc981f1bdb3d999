// Makes a kernel variant use the program's own device variables. They stay
// variables while it is optimized, since LLVM knows more of those than of
// pointers. A failure of a step is a reason to decline.

#ifndef PROTEUS_COMPILER_BINDGLOBALS_H
#define PROTEUS_COMPILER_BINDGLOBALS_H

#include "compiler/Job.h"

#include "llvm/IR/PassManager.h"

namespace proteus {

/// Before optimizing: hides everything but \p Kernel and those variables, and
/// moves them to global memory, which is how another module's constant bank is
/// reached.
Status prepareGlobals(llvm::Function &Kernel, llvm::ArrayRef<Payload> Payloads);

/// After optimizing: tells which __constant__ variables are worth a copy, and
/// reads from copies as many as the request says.
void copyConstants(Job &J, llvm::Function &Kernel,
                   llvm::FunctionAnalysisManager &Analyses);

/// Last: reads the address of each from a table that the runtime
/// fills in. Gives the contents of that table, as for Artifact::Bound.
Expected<std::vector<uint32_t>> bindGlobals(llvm::Module &M,
                                            llvm::ArrayRef<Payload> Payloads);

} // namespace proteus

#endif
