// Uses what the launch knows about a kernel's pointers.

#ifndef PROTEUS_COMPILER_POINTERS_H
#define PROTEUS_COMPILER_POINTERS_H

#include "format/Request.h"

#include "llvm/IR/PassManager.h"

namespace proteus {

/// Tells LLVM the alignment of the pointers, and that accesses through
/// different groups are disjoint. Returns what the kernel accesses through
/// each pointer, from which the runtime checks that claim at every launch; it
/// does not depend on the facts.
std::vector<Footprint>
applyPointerFacts(llvm::Function &Kernel, llvm::ArrayRef<PointerFact> Facts,
                  llvm::FunctionAnalysisManager &Analyses);

/// Whether threads of \p M could wait for other blocks, other kernels or the
/// host, or learn of their writes.
bool synchronizes(const llvm::Module &M);

} // namespace proteus

#endif
