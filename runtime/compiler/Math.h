// Treats calls to libdevice as mathematics.

#ifndef PROTEUS_COMPILER_MATH_H
#define PROTEUS_COMPILER_MATH_H

#include "llvm/IR/Dominators.h"
#include "llvm/IR/Function.h"

namespace proteus {

/// Whether \p F is a libdevice function that this file knows.
bool isTranscendental(const llvm::Function &F);

/// Evaluates calls with constant arguments, and simplifies powers. Nothing gets
/// less accurate.
bool simplifyMath(llvm::Function &F);

/// Where fast-math flags allow it, uses the hardware's approximations.
bool approximateMath(llvm::Function &F);

/// Computes the sine and cosine of one angle together.
bool pairSinesAndCosines(llvm::Function &F, const llvm::DominatorTree &Tree);

} // namespace proteus

#endif
