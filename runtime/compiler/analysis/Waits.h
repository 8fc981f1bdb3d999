#ifndef PROTEUS_COMPILER_ANALYSIS_WAITS_H
#define PROTEUS_COMPILER_ANALYSIS_WAITS_H

#include "llvm/IR/Module.h"

namespace proteus {

/// Whether a thread of \p M could spin until another kernel or the host does
/// something: it synchronizes in a loop or a recursion, or calls what \p M
/// lacks. The answer is safe on any IR, and more often false on simplified IR.
bool mayWait(llvm::Module &M);

} // namespace proteus

#endif
