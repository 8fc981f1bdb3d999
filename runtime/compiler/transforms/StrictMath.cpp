// Takes away every licence to fuse, reorder or approximate:
//
//   %p = fmul contract float %a, %b         %p = fmul float %a, %b
//   %s = fadd contract float %p, %c    =>   %s = fadd float %p, %c
//
// That is always right, and only slower. Two such builds of a kernel must give
// the same bits, which lets `proteus compare` tell rounding from a fault.

#include "compiler/transforms/StrictMath.h"

#include "compiler/transforms/Specialization.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace proteus {

void makeMathStrict(Specialization &S) {
  if (!S.Request.Options.StrictMath)
    return;
  for (Function &F : S.IR) {
    for (StringRef Licence :
         {"unsafe-fp-math", "approx-func-fp-math", "no-infs-fp-math",
          "no-nans-fp-math", "no-signed-zeros-fp-math"})
      F.removeFnAttr(Licence);
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      if (isa<FPMathOperator>(I))
        I.copyFastMathFlags(FastMathFlags());
      auto *Call = dyn_cast<IntrinsicInst>(&I);
      if (!Call || Call->getIntrinsicID() != Intrinsic::fmuladd)
        continue;
      IRBuilder<> Builder(Call);
      Call->replaceAllUsesWith(Builder.CreateFAdd(
          Builder.CreateFMul(Call->getArgOperand(0), Call->getArgOperand(1)),
          Call->getArgOperand(2)));
      Call->eraseFromParent();
    }
  }
}

} // namespace proteus
