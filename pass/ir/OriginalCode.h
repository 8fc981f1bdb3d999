#ifndef PROTEUS_PASS_IR_ORIGINALCODE_H
#define PROTEUS_PASS_IR_ORIGINALCODE_H

#include "llvm/Passes/PassBuilder.h"

namespace proteus {

/// Adds the passes for the device code of an automatic build. They must come
/// after the one that embeds the payloads.
void improveOriginalCode(llvm::PassBuilder &Builder);

} // namespace proteus

#endif
