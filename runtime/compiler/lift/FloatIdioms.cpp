// Hides the sequences that LLVM would turn into other instructions on floats.
// In IR they mean the same, since it promises nothing of a NaN's bits.
//
//   %i = bitcast float %x to i32
//   and i32 %i, 0x7fffffff   -->   call asm "and.b32 $0, $1, $2;"(%i, ...)
//
// That would become abs, which replaces a NaN and may flush a subnormal number.
// Likewise, a quotient of doubles that is rounded to a float would become one
// of floats, once its divisor is a constant that a float can hold.

#include "compiler/lift/FloatIdioms.h"

#include "compiler/transforms/PureAssembly.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace proteus::lift {
namespace {

/// An operand that is no number yet may become the mask in a variant. To add
/// the sign bit is to flip it.
bool mayChangeSign(User *U, const Value *Bits) {
  const auto *I = dyn_cast<BinaryOperator>(U);
  if (!I || !(I->isBitwiseLogicOp() || I->getOpcode() == Instruction::Add ||
              I->getOpcode() == Instruction::Sub))
    return false;
  Value *Mask = I->getOperand(I->getOperand(0) == Bits ? 1 : 0);
  return !isa<Constant>(Mask) ||
         (I->getOpcode() == Instruction::And ? match(Mask, m_MaxSignedValue())
                                             : match(Mask, m_SignMask()));
}

void makeAssembly(Instruction &Logic) {
  IRBuilder<> B(&Logic);
  Logic.replaceAllUsesWith(createPureAssembly(
      B,
      Twine(Logic.getOpcodeName()) + (Logic.isBitwiseLogicOp() ? ".b" : ".s") +
          Twine(Logic.getType()->getIntegerBitWidth()) + " $0, $1, $2;",
      {Logic.getOperand(0), Logic.getOperand(1)}));
  Logic.eraseFromParent();
}

void keepSignBitLogic(Function &F) {
  SetVector<Instruction *> Bits, Logic;
  for (Instruction &I : instructions(F))
    if (isa<BitCastInst>(I) && I.getType()->isIntegerTy() &&
        I.getOperand(0)->getType()->isFloatingPointTy())
      Bits.insert(&I);
  for (size_t Next = 0; Next != Bits.size(); ++Next)
    for (User *U : Bits[Next]->users()) {
      if (isa<PHINode, SelectInst>(U))
        Bits.insert(cast<Instruction>(U));
      else if (mayChangeSign(U, Bits[Next]))
        Logic.insert(cast<Instruction>(U));
    }
  for (Instruction *I : Logic)
    makeAssembly(*I);
}

void keepWideQuotients(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (match(&I, m_FPTrunc(m_CombineOr(m_FDiv(m_Value(), m_Value()),
                                        m_FPExt(m_Value()))))) {
      bool Flushes = F.getDenormalMode(APFloat::IEEEsingle()).outputsAreZero();
      I.replaceAllUsesWith(IRBuilder<>(&I).CreateIntrinsic(
          Flushes ? Intrinsic::nvvm_d2f_rn_ftz : Intrinsic::nvvm_d2f_rn,
          {I.getOperand(0)}));
      I.eraseFromParent();
    }
}

} // namespace

void hideFloatIdioms(Function &F) {
  keepSignBitLogic(F);
  keepWideQuotients(F);
}

} // namespace proteus::lift
