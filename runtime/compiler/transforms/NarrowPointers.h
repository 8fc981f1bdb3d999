#ifndef PROTEUS_COMPILER_TRANSFORMS_NARROWPOINTERS_H
#define PROTEUS_COMPILER_TRANSFORMS_NARROWPOINTERS_H

#include "llvm/IR/Module.h"

namespace proteus {

struct Specialization;

/// Sets the width for the target machines that this process makes from now on.
/// A module that was built with narrow pointers keeps them.
void choosePointerWidth(const llvm::Module &M, bool MayNarrow);

void narrowPointers(Specialization &S);

} // namespace proteus

#endif
