#ifndef PROTEUS_PASS_IR_DEVICECODE_H
#define PROTEUS_PASS_IR_DEVICECODE_H

#include "ir/Annotations.h"

namespace proteus {

/// In the device compile, stores the payload of each annotated kernel and each
/// exported device function in a device array, where the host compile finds it.
void embedDeviceCode(llvm::Module &M, const Annotations &All);

/// The name of each such array starts with this.
inline constexpr llvm::StringLiteral DevicePayloadPrefix = "__proteus_payload_";

} // namespace proteus

#endif
