// Makes a kernel variant use the program's own device variables.

#ifndef PROTEUS_COMPILER_BINDGLOBALS_H
#define PROTEUS_COMPILER_BINDGLOBALS_H

#include "format/Payload.h"

#include "llvm/IR/Module.h"

namespace proteus {

/// Before optimizing: hides everything but \p Kernel and those variables.
void internalizeAround(llvm::Function &Kernel,
                       llvm::ArrayRef<Payload> Payloads);

/// After optimizing, which does better with variables than with pointers: reads
/// the address of each from a table that the runtime fills in. Returns the
/// contents of that table, as for Artifact::Bound.
std::vector<uint32_t> bindGlobals(llvm::Module &M,
                                  llvm::ArrayRef<Payload> Payloads);

} // namespace proteus

#endif
