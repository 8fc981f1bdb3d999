// proteus-align-accesses gives each load and store the alignment that its
// address has in every iteration, so that neighbours can be merged.
//
//   %p = phi [align 16 %A], [%p + 16]
//   load float, ptr %p, align 4         -->   load float, ptr %p, align 16
//
// LLVM's own inference loses the alignment at induction variables. Local arrays
// are aligned for merging too, except where a recursion would pay for the
// padding at each level.

#include "compiler/transforms/Alignment.h"

#include "compiler/transforms/Recursion.h"

#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace proteus {

bool inferAlignment(Function &F, FunctionAnalysisManager &Analyses) {
  const Align Widest(16);
  ScalarEvolution &Evolution = Analyses.getResult<ScalarEvolutionAnalysis>(F);
  bool Changed = false;
  for (Instruction &I : instructions(F)) {
    // Local arrays come before their accesses.
    if (auto *Local = dyn_cast<AllocaInst>(&I);
        Local && !F.hasFnAttribute(RecursiveAttribute) &&
        Local->getAlign() < Widest &&
        isAligned(Widest, Local->getAllocationSize(F.getDataLayout())
                              .value_or(TypeSize::getFixed(1)))) {
      Local->setAlignment(Widest);
      Changed = true;
    }
    Value *Address = getLoadStorePointerOperand(&I);
    if (!Address)
      continue;
    Align Known(1ULL << std::min(
                    Evolution.getMinTrailingZeros(Evolution.getSCEV(Address)),
                    Log2(Widest)));
    if (Known > getLoadStoreAlignment(&I)) {
      setLoadStoreAlignment(&I, Known);
      Changed = true;
    }
  }
  return Changed;
}

} // namespace proteus
