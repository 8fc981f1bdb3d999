#include "compiler/analysis/MathCalls.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;

namespace proteus {

bool isHeldMath(const Function *F) {
  return F && F->hasFnAttribute(HeldMathAttribute);
}

StringRef mathName(const Function &F) {
  StringRef Name = F.getName();
  if (!Name.consume_front("__nv_") || F.arg_empty())
    return {};
  return F.getArg(0)->getType()->isFloatTy() ? Name.drop_back() : Name;
}

StringRef mathName(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  return Call && isHeldMath(Call->getCalledFunction())
             ? mathName(*Call->getCalledFunction())
             : StringRef();
}

bool hasSlowPath(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  Intrinsic::ID Id = Call ? Call->getIntrinsicID() : Intrinsic::not_intrinsic;
  return (I.getOpcode() == Instruction::FDiv || Id == Intrinsic::sqrt ||
          Id == Intrinsic::nvvm_sqrt_rn_f || Id == Intrinsic::nvvm_sqrt_rn_d) &&
         (I.getType()->isDoubleTy() ||
          (I.getType()->isFloatTy() && !I.hasApproxFunc()));
}

uint64_t weight(const Instruction &I) {
  if (const auto *Call = dyn_cast<CallBase>(&I)) {
    if (isHeldMath(Call->getCalledFunction()))
      return Call->getType()->isFloatTy() ? 40 : 80;
    return isa<IntrinsicInst>(Call) ? 1 : 20;
  }
  if (I.isIntDivRem() || I.getOpcode() == Instruction::FDiv)
    return isa<Constant>(I.getOperand(1)) ? 4 : 15;
  return !isa<PHINode, CastInst, BranchInst, GetElementPtrInst>(I);
}

} // namespace proteus
