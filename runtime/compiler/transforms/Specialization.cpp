#include "compiler/transforms/Specialization.h"

#include "compiler/analysis/RegisterLimits.h"

using namespace llvm;

namespace proteus {

void Specialization::foldKnownMemory() {
  Llvm.addRewrite([this](Function &F, FunctionAnalysisManager &) {
    return Memory.fold(F);
  });
}

bool Specialization::mayChooseRegisters() const {
  return !Entry.hasFnAttribute("nvvm.minctasm") &&
         !Entry.hasFnAttribute("nvvm.maxnreg") && !movesRegisters(IR) &&
         !limitsRegisters(Payloads.front().PtxasFlags);
}

} // namespace proteus
