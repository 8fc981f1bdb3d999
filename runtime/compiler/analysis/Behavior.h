// Finds what `proteus compare` must know of a kernel before it replays one.

#ifndef PROTEUS_COMPILER_ANALYSIS_BEHAVIOR_H
#define PROTEUS_COMPILER_ANALYSIS_BEHAVIOR_H

#include "format/Behavior.h"

#include "llvm/IR/Function.h"

namespace proteus {

/// The result is sharp only if the callees of \p Kernel have been inlined.
Behavior findBehavior(llvm::Function &Kernel);

/// One line for each thing that holds.
std::string describe(const Behavior &Kernel);

} // namespace proteus

#endif
