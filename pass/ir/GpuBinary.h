#ifndef PROTEUS_PASS_IR_GPUBINARY_H
#define PROTEUS_PASS_IR_GPUBINARY_H

#include "llvm/IR/Module.h"

#include <string>
#include <vector>

namespace proteus {

/// The payloads that the device compiles left in the GPU binaries which the
/// host module \p M holds.
std::vector<std::string> findDevicePayloads(const llvm::Module &M);

} // namespace proteus

#endif
