#ifndef PROTEUS_COMPILER_TRANSFORMS_CONSTANTBANK_H
#define PROTEUS_COMPILER_TRANSFORMS_CONSTANTBANK_H

#include "llvm/IR/PassManager.h"

namespace proteus {

struct CostlyConstant {
  llvm::GlobalVariable *Variable;
  uint32_t Loads; ///< About how many a thread would save.
};

/// Those of \p Variables that \p Kernel would read faster from a copy in its
/// own constant bank, and which fit one together. The costliest comes first.
std::vector<CostlyConstant>
findCostlyConstants(llvm::Function &Kernel,
                    llvm::ArrayRef<llvm::GlobalVariable *> Variables,
                    llvm::FunctionAnalysisManager &Analyses);

/// Makes the uses of such a variable read a new one, \p Name, in the bank.
void readFromCopy(llvm::GlobalVariable &Variable, const llvm::Twine &Name);

} // namespace proteus

#endif
