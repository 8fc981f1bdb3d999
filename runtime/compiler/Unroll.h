#ifndef PROTEUS_COMPILER_UNROLL_H
#define PROTEUS_COMPILER_UNROLL_H

#include "compiler/Optimizer.h"
#include "compiler/Specialize.h"

namespace proteus {

/// Unrolls the loops of \p F whose trip count is now known, where that pays,
/// and simplifies what is left. The user's pragmas stand.
/// Tells whether any loop is left.
bool unrollKnownLoops(llvm::Function &F, const KnownMemory &Memory,
                      const CompileRequest &Request, Optimizer &Passes);

} // namespace proteus

#endif
