// Keeps a host variant's floating-point results bit-identical to the program's.

#ifndef PROTEUS_COMPILER_HOSTMATH_H
#define PROTEUS_COMPILER_HOSTMATH_H

#include "llvm/IR/Module.h"

namespace proteus {

/// Whether \p M has operations whose last bit could change with known values or
/// a newer CPU.
bool hasFragileMath(const llvm::Module &M);

/// Makes those operations run as they do ahead of time. Functions must still
/// have their original target features.
void pinFragileMath(llvm::Module &M);

/// Whether \p M holds the NaN that LLVM gives for an invalid operation. The
/// CPU's has the other sign.
bool hasPlainNaN(const llvm::Module &M);

} // namespace proteus

#endif
