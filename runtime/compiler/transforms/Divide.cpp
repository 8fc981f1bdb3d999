// proteus-expand-divisions replaces floating-point division by a constant.
//
//   fdiv float %x, 3.0   -->   %q = fmul float %x, 0.333...
//                              fma(fma(%q, 3.0, -%x), -0.333..., %q)
//
// With D positive and R its rounded reciprocal,
//
//   Q = X * R;  Q = fma(-fma(Q, D, -X), R, Q);
//
// is the correctly rounded X / D, signed zeros included, as long as nothing
// overflows or underflows. The GPU's own division ends the same way, after it
// has spent most of its time on R.
//
// A branch at each division would keep ptxas from overlapping the loads around
// it. So a whole stretch of code without side effects runs the short way, and
// if any of its dividends was extreme, it runs again with real divisions.

#include "compiler/transforms/Divide.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

#include <cmath>

using namespace llvm;

namespace proteus {
namespace {

using Stretch = SmallVector<Instruction *, 0>;

/// Binary exponents within which the remainder is exact.
struct SafeRange {
  int Divisor, Dividend;
};

SafeRange safeRange(const Type &T) {
  return T.isFloatTy() ? SafeRange{30, 64} : SafeRange{200, 700};
}

bool isCandidate(const Instruction &I) {
  if (I.getOpcode() != Instruction::FDiv || I.hasApproxFunc() ||
      !(I.getType()->isFloatTy() || I.getType()->isDoubleTy()))
    return false;
  const auto *Divisor = dyn_cast<ConstantFP>(I.getOperand(1));
  return Divisor && Divisor->getValueAPF().isNormal() &&
         std::abs(ilogb(Divisor->getValueAPF())) <=
             safeRange(*I.getType()).Divisor;
}

/// Whether \p I may run twice, the first time with wrong quotients.
bool isRepeatable(const Instruction &I) {
  // A quotient must not reach an address.
  auto IsFloat = [](const Value *V) {
    return V->getType()->isFPOrFPVectorTy();
  };
  if (!IsFloat(&I) && any_of(I.operands(), IsFloat))
    return false;
  if (const auto *Call = dyn_cast<CallBase>(&I))
    return isa<IntrinsicInst>(Call) && !Call->isConvergent() &&
           Call->doesNotAccessMemory() && !Call->mayHaveSideEffects();
  return !I.mayHaveSideEffects() && !I.isTerminator() &&
         !isa<PHINode, AllocaInst>(I);
}

std::vector<Stretch> findStretches(Function &F) {
  std::vector<Stretch> Found;
  for (BasicBlock &Block : F) {
    bool Open = false;
    for (Instruction &I : Block) {
      if (!Open && isCandidate(I))
        Found.emplace_back();
      Open = (Open || isCandidate(I)) && isRepeatable(I);
      if (Open)
        Found.back().push_back(&I);
    }
  }
  return Found;
}

/// Whether \p X is neither zero nor in range. Integer units do the test, since
/// the floating-point ones are the busy ones.
Value *isExtreme(IRBuilder<> &B, Value *X) {
  bool Single = X->getType()->isFloatTy();
  Value *Bits = B.CreateBitCast(X, B.getIntNTy(Single ? 32 : 64));
  Value *Top = B.CreateAnd(
      Single ? Bits : B.CreateTrunc(B.CreateLShr(Bits, 32), B.getInt32Ty()),
      INT32_MAX);
  Value *Any =
      Single ? Top : B.CreateOr(Top, B.CreateTrunc(Bits, B.getInt32Ty()));
  uint32_t Bias = Single ? 127 : 1023, Shift = Single ? 23 : 20;
  uint32_t Range = safeRange(*X->getType()).Dividend;
  return B.CreateAnd(
      B.CreateICmpUGE(B.CreateSub(Top, B.getInt32((Bias - Range) << Shift)),
                      B.getInt32(2 * Range << Shift)),
      B.CreateIsNotNull(Any));
}

Value *shortDivision(IRBuilder<> &B, Value *X, Value *Divisor) {
  if (cast<ConstantFP>(Divisor)->isNegative()) {
    X = B.CreateFNeg(X);
    Divisor = B.CreateFNeg(Divisor);
  }
  Value *Reciprocal = B.CreateFDiv(ConstantFP::get(X->getType(), 1), Divisor);
  Value *Rough = B.CreateFMul(X, Reciprocal);
  Value *Excess = B.CreateFMA(Rough, Divisor, B.CreateFNeg(X));
  return B.CreateFMA(Excess, B.CreateFNeg(Reciprocal), Rough);
}

/// Copies \p Code to \p B, and has what follows use whichever ran last.
void repeat(const Stretch &Code, IRBuilder<> &B) {
  BasicBlock *Fast = Code.front()->getParent(), *Slow = B.GetInsertBlock();
  // Without this, the code generator might divide first and then select.
  B.CreateCall(InlineAsm::get(FunctionType::get(B.getVoidTy(), false), "", "",
                              /*hasSideEffects=*/true));
  ValueToValueMapTy Copies;
  for (Instruction *I : Code) {
    Instruction *Copy = B.Insert(I->clone());
    RemapInstruction(Copy, Copies,
                     RF_IgnoreMissingLocals | RF_NoModuleLevelChanges);
    Copies[I] = Copy;
    // Loading again keeps the first results from occupying registers.
    if (auto *Load = dyn_cast<LoadInst>(Copy);
        Load && Load->hasMetadata(LLVMContext::MD_invariant_load)) {
      Load->setVolatile(true);
      Load->setMetadata(LLVMContext::MD_invariant_load, nullptr);
    }
  }
  auto IsLater = [&](Use &U) {
    auto *User = cast<Instruction>(U.getUser());
    return User->getParent() != Fast || isa<PHINode>(User);
  };
  B.SetInsertPoint(Slow->getSingleSuccessor()->begin());
  for (Instruction *I : Code)
    if (any_of(I->uses(), IsLater)) {
      PHINode *Either = B.CreatePHI(I->getType(), 2);
      I->replaceUsesWithIf(Either, IsLater);
      Either->addIncoming(I, Fast);
      Either->addIncoming(Copies[I], Slow);
    }
}

void expand(const Stretch &Code) {
  IRBuilder<> B(Code.front());
  Value *Extreme = B.getFalse();
  Instruction *Again = SplitBlockAndInsertIfThen(
      Extreme, Code.back()->getNextNode(), false,
      MDBuilder(B.getContext()).createUnlikelyBranchWeights());
  auto *Test = cast<BranchInst>(Code.front()->getParent()->getTerminator());
  B.SetInsertPoint(Again);
  repeat(Code, B);
  for (Instruction *I : Code)
    if (isCandidate(*I)) {
      B.SetInsertPoint(I);
      Extreme = B.CreateOr(isExtreme(B, I->getOperand(0)), Extreme);
      I->replaceAllUsesWith(
          shortDivision(B, I->getOperand(0), I->getOperand(1)));
      I->eraseFromParent();
    }
  B.SetInsertPoint(Test);
  Test->setCondition(B.CreateFreeze(Extreme));
}

} // namespace

bool expandConstantDivisions(Function &F, FunctionAnalysisManager &) {
  std::vector<Stretch> Stretches = findStretches(F);
  for_each(Stretches, expand);
  return !Stretches.empty();
}

} // namespace proteus
