// Lets several small blocks that use shared memory and barriers run as one.

#ifndef PROTEUS_COMPILER_TRANSFORMS_MERGEBLOCKS_H
#define PROTEUS_COMPILER_TRANSFORMS_MERGEBLOCKS_H

#include "llvm/IR/Module.h"

namespace proteus {

/// Whether the shared memory of \p Count blocks fits one.
bool sharedMemoryFits(llvm::Module &M, uint32_t Count);

/// \p Kernel has been regrouped so that each block holds \p Count of the
/// program's, which have \p Threads along x.
void mergeBlocks(llvm::Function &Kernel, uint32_t Threads, uint32_t Count);

} // namespace proteus

#endif
