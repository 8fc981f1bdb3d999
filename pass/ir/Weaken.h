#ifndef PROTEUS_PASS_IR_WEAKEN_H
#define PROTEUS_PASS_IR_WEAKEN_H

#include "llvm/IR/Module.h"

namespace proteus {

/// The code generator calls this at the end of a cleanup, so the program may
/// use it where no IR does.
inline constexpr llvm::StringLiteral UnwindResume = "_Unwind_Resume";

/// The name of each host function's table of addresses starts with this.
inline constexpr llvm::StringLiteral HostTablePrefix = "proteus.bound";

/// After optimization, makes weak the undefined symbols that only those tables
/// still reach. The program links without them, and so must we.
bool weakenUnusedSymbols(llvm::Module &M);

} // namespace proteus

#endif
