#ifndef PROTEUS_COMPILER_LAUNCHSHAPE_H
#define PROTEUS_COMPILER_LAUNCHSHAPE_H

#include "format/Request.h"

#include "llvm/IR/Module.h"

namespace proteus {

/// Turns the known dimensions into constants, and the indexes into ranges.
void foldLaunchShape(llvm::Module &M, const LaunchShape &Shape);

/// Tells ptxas how the kernel will be launched.
void setLaunchBounds(llvm::Function &Kernel, const LaunchShape &Shape,
                     const CodeOptions &Options);

} // namespace proteus

#endif
