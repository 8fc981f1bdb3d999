// Puts known values into the IR.

#ifndef PROTEUS_COMPILER_SPECIALIZE_H
#define PROTEUS_COMPILER_SPECIALIZE_H

#include "format/Request.h"

#include "llvm/IR/Instructions.h"

namespace proteus {

/// Bytes behind the pointer arguments of a function that keep their value for
/// the whole call. Loads from them become constants as their offsets do, while
/// the pointers keep their identity.
class KnownMemory {
public:
  /// \p Known must outlive this.
  void add(const llvm::Argument &Root, const KnownBytes &Known);

  bool fold(llvm::Function &F) const;
  /// Whether \p Pointer points into memory of which something is known.
  bool covers(const llvm::Value *Pointer) const;

private:
  llvm::Value *valueOf(llvm::LoadInst &Load) const;

  llvm::DenseMap<const llvm::Value *, std::vector<const KnownBytes *>> Roots;
};

/// The argument that a constant offset separates \p Pointer from, or null.
llvm::Argument *argumentAt(llvm::Value *Pointer, int64_t &Offset);

/// Records what is known behind the pointer parameters of a host function. The
/// IR must be as the pass left it.
void findHostRegions(llvm::Function &Entry, llvm::ArrayRef<KnownBytes> Known,
                     KnownMemory &Memory);

/// Overwrites a host function's parameters with their values.
void fixHostParameters(llvm::Function &Entry, llvm::ArrayRef<KnownBytes> Known);

/// Replaces a kernel's scalar parameters by their values.
void fixKernelScalars(llvm::Function &Kernel, llvm::ArrayRef<KnownBytes> Known);

/// Deals with the rest, once the calls that take parameters by reference have
/// been inlined. Afterwards the kernel only reads its struct parameters.
void fixKernelObjects(llvm::Function &Kernel, llvm::ArrayRef<KnownBytes> Known,
                      KnownMemory &Memory);

} // namespace proteus

#endif
