// Bounds the offset of an address from the pointer that it is based on.

#ifndef PROTEUS_COMPILER_OFFSETS_H
#define PROTEUS_COMPILER_OFFSETS_H

#include "llvm/Analysis/LazyValueInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/ConstantRange.h"

namespace proteus {

/// LLVM knows what branch conditions say about a value, and how induction
/// variables move. Carrying both through the index arithmetic, as seen from the
/// access, gives more than either does.
class OffsetBounds {
public:
  OffsetBounds(llvm::LazyValueInfo &Conditions,
               llvm::ScalarEvolution &Evolution)
      : Conditions(Conditions), Evolution(Evolution) {}

  /// The signed 64-bit range of \p Address minus \p Root at \p Access.
  llvm::ConstantRange offset(llvm::Value &Address, llvm::Value &Root,
                             llvm::Instruction &Access);

private:
  llvm::ConstantRange range(llvm::Value &V, llvm::Instruction &Access,
                            unsigned Depth);
  llvm::ConstantRange derive(llvm::Instruction &I, llvm::Instruction &Access,
                             unsigned Depth);

  llvm::LazyValueInfo &Conditions;
  llvm::ScalarEvolution &Evolution;
  llvm::DenseMap<std::pair<llvm::Value *, llvm::BasicBlock *>,
                 llvm::ConstantRange>
      Known;
};

} // namespace proteus

#endif
