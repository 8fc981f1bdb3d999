// Lets a .ll file stand for a program that was built with the plugin.

#ifndef PROTEUS_COMPILER_TEXTPAYLOAD_H
#define PROTEUS_COMPILER_TEXTPAYLOAD_H

#include "support/Expected.h"

#include "llvm/ADT/StringRef.h"

namespace proteus {

/// The encoded payload of the function \p Name in the textual IR \p Text, or of
/// its first one. The named parameters can be fixed, and a kernel's variables
/// are the program's.
Expected<std::string> payloadFromText(llvm::StringRef Text,
                                      llvm::StringRef Path,
                                      llvm::StringRef Name);

} // namespace proteus

#endif
