// The helper as a tool for people and tests.

#ifndef PROTEUS_COMPILER_COMMANDLINE_H
#define PROTEUS_COMPILER_COMMANDLINE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace proteus {

/// Gives the exit status.
int runCommandLine(llvm::ArrayRef<llvm::StringRef> Arguments);

} // namespace proteus

#endif
