#ifndef PROTEUS_PASS_IR_HOSTFUNCTIONS_H
#define PROTEUS_PASS_IR_HOSTFUNCTIONS_H

#include "ir/Annotations.h"

namespace proteus {

/// Gives each annotated host function a payload, a descriptor and a dispatch.
void embedHostFunctions(llvm::Module &M, const Annotations &All);

} // namespace proteus

#endif
