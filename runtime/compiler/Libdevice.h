#ifndef PROTEUS_COMPILER_LIBDEVICE_H
#define PROTEUS_COMPILER_LIBDEVICE_H

#include "support/Expected.h"

#include "llvm/IR/Module.h"

namespace proteus {

/// Links the functions of libdevice that \p M uses. The transcendental ones are
/// held back from inlining and declared pure, so that calls to them can be
/// folded, merged and hoisted as math.
Status linkLibdevice(llvm::Module &M, const std::string &Path);

bool isHeldMath(const llvm::Function *F);

/// Lets them be inlined.
void releaseMath(llvm::Module &M);

} // namespace proteus

#endif
