#ifndef PROTEUS_COMPILER_HOST_RETARGET_H
#define PROTEUS_COMPILER_HOST_RETARGET_H

#include "llvm/IR/Module.h"

namespace proteus {

/// Adds the features of \p Level to those that each function was built with,
/// except where the user turned one off. With \p KeepConversions, a float that
/// is out of range converts as before, provided that proteus-guard-operands
/// follows.
void retargetHost(llvm::Module &M, llvm::StringRef Level, bool KeepConversions);

/// The object may be loaded far from every symbol that it does not define.
void makePositionIndependent(llvm::Module &M);

} // namespace proteus

#endif
