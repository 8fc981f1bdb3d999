// proteus-narrow-divisions divides in 32 bits where the numbers fit. The GPU
// has only 32-bit arithmetic, and even a constant divisor costs four products
// in 64.
//
//   urem i64 %i, 1000   -->   zext (urem i32 (trunc %i), 1000)
//
// This is right if both operands lie below 2^32. LLVM does the same, but does
// not use what it knows about the counters of loops, which it has widened
// itself. It also goes on to 16 bits, which only adds masks and is undone here.
//
// Where a 64-bit sum gets such a result of a counter, the code generator would
// give the sum counters of its own, and divide those. So that counter is
// hidden.

#include "compiler/transforms/NarrowDivisions.h"

#include "compiler/analysis/Offsets.h"
#include "compiler/transforms/PureAssembly.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace proteus {
namespace {

bool isUnsignedByConstant(const Instruction &I) {
  return is_contained({Instruction::UDiv, Instruction::URem}, I.getOpcode()) &&
         isa<ConstantInt>(I.getOperand(1));
}

/// The low 32 bits of \p V, without a mask if it was cut from a number that
/// fits.
Value *as32Bits(IRBuilder<> &B, Value *V) {
  if (auto *Cut = dyn_cast<TruncInst>(V); Cut && Cut->hasNoUnsignedWrap())
    V = Cut->getOperand(0);
  return B.CreateZExtOrTrunc(V, B.getInt32Ty());
}

bool feedsWideSum(const Instruction &I) {
  return any_of(I.users(), [](const User *Widened) {
    return isa<ZExtInst>(Widened) &&
           any_of(Widened->users(), IsaPred<AddOperator>);
  });
}

bool hideCounters(Function &F, FunctionAnalysisManager &Analyses) {
  bool Changed = false;
  for (Instruction &I : instructions(F)) {
    if (!I.getType()->isIntegerTy(32) || !isUnsignedByConstant(I) ||
        !feedsWideSum(I) ||
        !isa<SCEVAddRecExpr>(
            Analyses.getResult<ScalarEvolutionAnalysis>(F).getSCEV(
                I.getOperand(0))))
      continue;
    IRBuilder<> B(&I);
    I.setOperand(0, createPureAssembly(B, "mov.b32 $0, $1;", I.getOperand(0)));
    Changed = true;
  }
  return Changed;
}

bool narrow(Function &F, FunctionAnalysisManager &Analyses) {
  SmallVector<Instruction *> Found;
  for (Instruction &I : instructions(F))
    if (I.isIntDivRem() &&
        (I.getType()->isIntegerTy(64) ||
         (I.getType()->isIntegerTy(16) && isUnsignedByConstant(I))))
      Found.push_back(&I);
  if (Found.empty())
    return false;
  OffsetBounds Bounds(F, Analyses);
  erase_if(Found, [&](Instruction *I) {
    return any_of(I->operands(), [&](Value *Operand) {
      return Bounds.range(*Operand, *I).getActiveBits() > 32;
    });
  });
  for (Instruction *I : Found) {
    IRBuilder<> B(I);
    Value *Dividend = as32Bits(B, I->getOperand(0));
    Value *Divisor = as32Bits(B, I->getOperand(1));
    bool Divides = I->getOpcode() == Instruction::UDiv ||
                   I->getOpcode() == Instruction::SDiv;
    Value *Result = Divides ? B.CreateUDiv(Dividend, Divisor)
                            : B.CreateURem(Dividend, Divisor);
    I->replaceAllUsesWith(
        I->getType()->isIntegerTy(64)
            ? B.CreateZExt(Result, I->getType())
            : B.CreateTrunc(Result, I->getType(), "", /*IsNUW=*/true));
    I->eraseFromParent();
  }
  return !Found.empty();
}

} // namespace

bool narrowDivisions(Function &F, FunctionAnalysisManager &Analyses) {
  const bool Narrowed = narrow(F, Analyses);
  return hideCounters(F, Analyses) || Narrowed;
}

} // namespace proteus
