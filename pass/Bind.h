// Extracts a host function so that its variants share the program's state: all
// variables, and every function whose address matters, stay the program's own
// and are reached through a table of addresses.

#ifndef PROTEUS_PASS_BIND_H
#define PROTEUS_PASS_BIND_H

#include "Annotations.h"

namespace proteus {

struct HostPayload {
  Payload Described;
  std::string Bytes;
  llvm::SmallVector<llvm::Constant *> Addresses; ///< Of Described.Bound.
};

HostPayload extractHostFunction(llvm::Function &F, const Annotations &All);

/// The name of each table of addresses starts with this.
inline constexpr llvm::StringLiteral HostTablePrefix = "proteus.bound";

/// After optimization, makes weak the undefined symbols that only our tables
/// still use. The program links without them, and so must we.
bool weakenUnusedSymbols(llvm::Module &M);

} // namespace proteus

#endif
