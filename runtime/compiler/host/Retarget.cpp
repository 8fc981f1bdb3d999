// proteus-retarget lets host code use the instructions of the running CPU.
//
//   "target-features"="+sse2"   -->   "target-features"="+avx2,...,+sse2"
//
// This is right since the CPU is part of the variant's key, as long as calls
// pass their arguments as before and conversions give the same results.

#include "compiler/host/Retarget.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/X86TargetParser.h"

using namespace llvm;

namespace proteus {
namespace {

/// With AVX, such vectors would be passed in other registers than the program
/// expects.
bool passesWideVectors(const Module &M) {
  auto IsWide = [&](FunctionType *Signature) {
    return any_of(Signature->subtypes(), [](Type *T) {
      return T->isVectorTy() && T->getPrimitiveSizeInBits() > 128;
    });
  };
  return any_of(M, [&](const Function &F) {
    return (!F.isIntrinsic() && IsWide(F.getFunctionType())) ||
           any_of(instructions(F), [&](const Instruction &I) {
             const auto *Call = dyn_cast<CallBase>(&I);
             return Call && Call->isIndirectCall() &&
                    IsWide(Call->getFunctionType());
           });
  });
}

/// AVX-512 converts to unsigned integers with one instruction, which gives the
/// largest value for a negative number. This writes out what older CPUs do.
void convertThroughSigned(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (!isa<FPToUIInst>(I) ||
        !(I.getType()->isIntegerTy(32) || I.getType()->isIntegerTy(64)))
      continue;
    Value *X = I.getOperand(0);
    if (isa<Constant>(X) ||
        (!X->getType()->isFloatTy() && !X->getType()->isDoubleTy()))
      continue;
    IRBuilder<> B(&I);
    Value *Result = B.CreateFPToSI(X, B.getInt64Ty());
    if (I.getType()->isIntegerTy(64)) {
      // Out of range, the signed conversion gives only the sign bit.
      Value *Excess = B.CreateFSub(X, ConstantFP::get(X->getType(), 0x1p63));
      Result =
          B.CreateOr(Result, B.CreateAnd(B.CreateFPToSI(Excess, I.getType()),
                                         B.CreateAShr(Result, 63)));
    }
    I.replaceAllUsesWith(B.CreateTrunc(Result, I.getType()));
    I.eraseFromParent();
  }
}

} // namespace

void retargetHost(Module &M, StringRef Level, bool KeepConversions) {
  if (passesWideVectors(M))
    return;
  SmallVector<StringRef> Available;
  X86::getFeaturesForCPU(Level, Available);
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    if (KeepConversions && is_contained(Available, "avx512vl") &&
        !F.getFnAttribute("target-features")
             .getValueAsString()
             .contains("+avx512f"))
      convertThroughSigned(F);
    std::string Features = "+" + join(Available, ",+");
    if (Attribute Own = F.getFnAttribute("target-features"); Own.isValid())
      Features += ("," + Own.getValueAsString()).str();
    F.addFnAttr("target-features", Features);
    F.addFnAttr("tune-cpu", sys::getHostCPUName());
  }
}

void makePositionIndependent(Module &M) {
  for (GlobalValue &Global : M.global_values()) {
    if (Global.hasCommonLinkage())
      Global.setLinkage(GlobalValue::WeakAnyLinkage);
    if (Global.isDeclarationForLinker()) {
      Global.setVisibility(GlobalValue::DefaultVisibility);
      Global.setDSOLocal(false);
    }
  }
  M.setModuleFlag(Module::Min, "PIC Level", PICLevel::BigPIC);
  M.setModuleFlag(Module::Max, "PIE Level", PIELevel::Default);
  M.setModuleFlag(Module::Max, "direct-access-external-data", 0U);
}

} // namespace proteus
