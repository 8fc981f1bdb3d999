// Keeps ahead-of-time code recursing as deep as it does in a plain build.
//
// A dispatch in front of a function's body enlarges its frame, and hides tail
// calls from the optimizer. So the body of a function that may be entered again
// while it runs goes into a copy, NAME.aot, and the function itself only jumps
// to a variant or to that copy:
//
//   f() { ... g() ... }        f() { dispatch; jump to f.aot }
//   g() { ... f() ... }   =>   g() { ... f() ... }
//                              f.aot() { ... g.aot() ... }
//                              g.aot() { ... f.aot() ... }
//
// The copies of a cycle call each other, so they are optimized exactly as the
// plain build's functions are.

#ifndef PROTEUS_PASS_IR_RECURSION_H
#define PROTEUS_PASS_IR_RECURSION_H

#include "llvm/IR/Module.h"

namespace proteus {

/// Gives the copy of each of \p Dispatching that needs one.
llvm::DenseMap<llvm::Function *, llvm::Function *>
copyRecursiveBodies(llvm::Module &M,
                    llvm::ArrayRef<llvm::Function *> Dispatching);

} // namespace proteus

#endif
