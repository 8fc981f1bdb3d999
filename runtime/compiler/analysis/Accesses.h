// What the instructions of a kernel do with memory.

#ifndef PROTEUS_COMPILER_ANALYSIS_ACCESSES_H
#define PROTEUS_COMPILER_ANALYSIS_ACCESSES_H

#include "llvm/IR/Module.h"

namespace proteus {

struct Access {
  llvm::Value *Address;
  std::optional<uint64_t> Size;
  bool Writes;
};

/// The places that a load, store, atomic, copy or fill touches. It is empty for
/// every other instruction, although a call may touch memory too.
llvm::SmallVector<Access, 2> accessesOf(llvm::Instruction &I);

/// The arguments, variables and other objects that \p Address may point into.
llvm::SmallVector<const llvm::Value *, 2> objectsOf(const llvm::Value *Address);

/// Whether \p Address is in local, parameter or shared memory, which no pointer
/// argument of a kernel can reach.
bool isOnChip(const llvm::Value *Address);

/// Whether a thread could wait here for other blocks, other kernels or the
/// host, or learn of their writes.
bool synchronizes(llvm::Instruction &I);
bool synchronizes(const llvm::Module &M);

} // namespace proteus

#endif
