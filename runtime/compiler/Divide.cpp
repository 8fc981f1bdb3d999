// With R the rounded reciprocal of D,
//
//   Q = X * R;  Q = fma(fma(-Q, D, X), R, Q);
//
// is the correctly rounded X / D, as long as nothing overflows or underflows.
// The GPU's own division ends the same way, after it has spent most of its time
// on R. Zero takes the first product; other extremes take a real division.

#include "compiler/Divide.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

#include <cmath>

using namespace llvm;

namespace proteus {
namespace {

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

/// Whether the exponent of \p X is out of range, tested on its top word.
Value *isExtreme(IRBuilder<> &B, Value *X) {
  bool Single = X->getType()->isFloatTy();
  Value *Word = B.CreateBitCast(X, B.getIntNTy(Single ? 32 : 64));
  if (!Single)
    Word = B.CreateTrunc(B.CreateLShr(Word, 32), B.getInt32Ty());
  uint32_t Bias = Single ? 127 : 1023, Shift = Single ? 23 : 20;
  uint32_t Range = safeRange(*X->getType()).Dividend;
  return B.CreateICmpUGE(B.CreateSub(B.CreateAnd(Word, INT32_MAX),
                                     B.getInt32((Bias - Range) << Shift)),
                         B.getInt32(2 * Range << Shift));
}

void expand(Instruction &Division) {
  IRBuilder<> B(&Division);
  Value *X = Division.getOperand(0), *Divisor = Division.getOperand(1);
  Value *Reciprocal = B.CreateFDiv(ConstantFP::get(X->getType(), 1), Divisor);
  Value *Rough = B.CreateFMul(X, Reciprocal);
  Value *Quotient = B.CreateFMA(B.CreateFMA(Rough, B.CreateFNeg(Divisor), X),
                                Reciprocal, Rough);
  BasicBlock *Usual = Division.getParent();
  MDNode *Rarely = MDBuilder(B.getContext()).createUnlikelyBranchWeights();
  Instruction *Extreme =
      SplitBlockAndInsertIfThen(isExtreme(B, X), &Division, false, Rarely);
  BasicBlock *Zero = Extreme->getParent();
  B.SetInsertPoint(Extreme);
  Instruction *NotZero = SplitBlockAndInsertIfThen(
      B.CreateFCmpUNE(X, ConstantFP::getZero(X->getType())), Extreme, false);

  B.SetInsertPoint(&Division);
  PHINode *Result = B.CreatePHI(X->getType(), 2);
  Division.replaceAllUsesWith(Result);
  Division.moveBefore(NotZero->getIterator());
  B.SetInsertPoint(Extreme);
  PHINode *Slow = B.CreatePHI(X->getType(), 2);
  Slow->addIncoming(Rough, Zero);
  Slow->addIncoming(&Division, NotZero->getParent());
  Result->addIncoming(Quotient, Usual);
  Result->addIncoming(Slow, Extreme->getParent());

  // Without this, the code generator would divide first and then select.
  B.SetInsertPoint(&Division);
  B.CreateCall(InlineAsm::get(FunctionType::get(B.getVoidTy(), false), "", "",
                              /*hasSideEffects=*/true));
}

} // namespace

bool expandConstantDivisions(Function &F) {
  SmallVector<Instruction *> Divisions;
  for (Instruction &I : instructions(F))
    if (isCandidate(I))
      Divisions.push_back(&I);
  for (Instruction *Division : Divisions)
    expand(*Division);
  return !Divisions.empty();
}

} // namespace proteus
