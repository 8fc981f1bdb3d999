// What the IR pass does beyond its usual work in a build by proteus-nvcc.

#ifndef PROTEUS_PASS_IR_NVCCBUILD_H
#define PROTEUS_PASS_IR_NVCCBUILD_H

#include "llvm/IR/Module.h"

namespace proteus {

/// These make the code mean what it would under nvcc, before payloads copy it.
void prepareNvccDeviceCode(llvm::Module &M);
void prepareNvccHostCode(llvm::Module &M);

/// These make the result link as nvcc's would, once the payloads are in it.
void finishNvccDeviceCode(llvm::Module &M);
void finishNvccHostCode(llvm::Module &M);

/// Those that the source declares __managed__.
llvm::SmallVector<llvm::GlobalVariable *> findManagedVariables(llvm::Module &M);

/// The payloads that the device compiles of this file left for its host
/// compile.
std::vector<std::string> readPayloadFile();

/// Folds the long double logarithms of constants, as GCC does.
bool foldLongLogarithms(llvm::Function &F);

} // namespace proteus

#endif
