// The host side of CUDA.

#ifndef PROTEUS_PASS_IR_LAUNCHES_H
#define PROTEUS_PASS_IR_LAUNCHES_H

#include "llvm/IR/Module.h"

namespace proteus {

/// Moves the device payloads into the host binary and registers the kernels
/// among them. Tells whether there were any kernels.
bool registerKernels(llvm::Module &M);

/// Routes the cudart calls that launch or configure kernels past the runtime.
void redirectLaunches(llvm::Module &M);

/// Tells the runtime before each call of _exit and its kin, with which forked
/// workers end, so that they write their reports.
void announceExits(llvm::Module &M);

} // namespace proteus

#endif
