// Two things would change results. A multiply-add that Clang left free to fuse
// stays apart on a CPU without FMA, but not in a variant for one with it. And
// LLVM rewrites and evaluates calls such as pow(x, 2) in ways that need not
// match the C library in the last bit.

#include "compiler/HostMath.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace proteus {
namespace {

bool isInexactFunction(StringRef Name) {
  return is_contained({"acos",  "acosh", "asin", "asinh", "atan",  "atan2",
                       "atanh", "cbrt",  "cos",  "cosh",  "erf",   "erfc",
                       "exp",   "exp10", "exp2", "expm1", "hypot", "log",
                       "log10", "log1p", "log2", "pow",   "sin",   "sinh",
                       "tan",   "tanh"},
                      Name);
}

/// The C library function that \p Call stands for, if it is an inexact one.
std::string inexactFunction(const CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  Type *Result = Call.getType();
  if (!Callee || !Callee->isDeclaration() || Call.isNoBuiltin() ||
      !(Result->isFloatTy() || Result->isDoubleTy() ||
        Result->isX86_FP80Ty()) ||
      Call.hasApproxFunc())
    return {};
  StringRef Name = Callee->getName();
  StringRef Suffix = Result->isFloatTy()    ? "f"
                     : Result->isDoubleTy() ? ""
                                            : "l";
  if (Name.consume_front("llvm."))
    Name = Name.split('.').first;
  else if (!Name.consume_back(Suffix))
    return {};
  return isInexactFunction(Name) ? (Name + Suffix).str() : "";
}

bool wouldNewlyFuse(const CallBase &Call) {
  Intrinsic::ID Id = Call.getIntrinsicID();
  if (Id != Intrinsic::fmuladd &&
      Id != Intrinsic::experimental_constrained_fmuladd)
    return false;
  return !Call.hasAllowContract() && !Call.getFunction()
                                          ->getFnAttribute("target-features")
                                          .getValueAsString()
                                          .contains("+fma");
}

void split(CallBase &Call) {
  IRBuilder<> Builder(&Call);
  Builder.setFastMathFlags(Call.getFastMathFlags());
  if (auto *Strict = dyn_cast<ConstrainedFPIntrinsic>(&Call)) {
    Builder.setIsFPConstrained(true);
    Builder.setDefaultConstrainedRounding(*Strict->getRoundingMode());
    Builder.setDefaultConstrainedExcept(*Strict->getExceptionBehavior());
  }
  Call.replaceAllUsesWith(Builder.CreateFAdd(
      Builder.CreateFMul(Call.getArgOperand(0), Call.getArgOperand(1)),
      Call.getArgOperand(2)));
  Call.eraseFromParent();
}

void makeOpaque(CallBase &Call, StringRef Name) {
  if (isa<IntrinsicInst>(Call)) {
    Call.setCalledFunction(
        Call.getModule()->getOrInsertFunction(Name, Call.getFunctionType()));
    Call.setDoesNotAccessMemory();
    Call.setDoesNotThrow();
    Call.addFnAttr(Attribute::WillReturn);
  }
  Call.addFnAttr(Attribute::NoBuiltin);
}

} // namespace

bool hasFragileMath(const Module &M) {
  return any_of(M, [](const Function &F) {
    return any_of(instructions(F), [](const Instruction &I) {
      const auto *Call = dyn_cast<CallBase>(&I);
      return Call && (wouldNewlyFuse(*Call) || !inexactFunction(*Call).empty());
    });
  });
}

void pinFragileMath(Module &M) {
  for (Function &F : M)
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      auto *Call = dyn_cast<CallBase>(&I);
      if (!Call)
        continue;
      if (wouldNewlyFuse(*Call))
        split(*Call);
      else if (std::string Name = inexactFunction(*Call); !Name.empty())
        makeOpaque(*Call, Name);
    }
}

} // namespace proteus
