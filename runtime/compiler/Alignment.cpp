#include "compiler/Alignment.h"

#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace proteus {

bool inferAlignment(Function &F, FunctionAnalysisManager &Analyses) {
  constexpr uint32_t WidestAccessLog2 = 4;
  ScalarEvolution &Evolution = Analyses.getResult<ScalarEvolutionAnalysis>(F);
  bool Changed = false;
  for (Instruction &I : instructions(F)) {
    Value *Address = getLoadStorePointerOperand(&I);
    if (!Address)
      continue;
    Align Known(1ULL << std::min(
                    Evolution.getMinTrailingZeros(Evolution.getSCEV(Address)),
                    WidestAccessLog2));
    if (Known > getLoadStoreAlignment(&I)) {
      setLoadStoreAlignment(&I, Known);
      Changed = true;
    }
  }
  return Changed;
}

} // namespace proteus
