// LLVM's code generator negates a float that came from an integer register by
// flipping its top bit. PTX's neg does not do that to a NaN, and ptxas 13.0
// merges such a flip wrongly with a copysign before it. The same goes for abs.
//
// proteus-keep-signs spells the instruction out in a lifted kernel, whose
// original has it.
//
//   fneg (bitcast %bits)   -->   asm "neg.f64" (bitcast %bits)
//
// The results of loads, calls and assembly may come from such registers too.

#include "compiler/transforms/Signs.h"

#include "compiler/transforms/PureAssembly.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace proteus {
namespace {

bool isComputedAsFloat(const Value *V) {
  return isa<Constant, BinaryOperator, SIToFPInst, UIToFPInst, FPExtInst,
             FPTruncInst>(V) ||
         match(V, m_Intrinsic<Intrinsic::fma>());
}

void spellOut(Instruction &I) {
  Value *Operand = nullptr;
  const bool Negates =
      isa<UnaryOperator>(I) && match(&I, m_FNeg(m_Value(Operand)));
  const bool IsSingle = I.getType()->isFloatTy();
  if (!(IsSingle || I.getType()->isDoubleTy()) ||
      !(Negates || match(&I, m_FAbs(m_Value(Operand)))) ||
      isComputedAsFloat(Operand))
    return;
  const bool Flushes =
      IsSingle &&
      I.getFunction()->getDenormalMode(APFloat::IEEEsingle()).Output ==
          DenormalMode::PreserveSign;
  const std::string Text = std::string(Negates ? "neg" : "abs") +
                           (Flushes ? ".ftz" : "") +
                           (IsSingle ? ".f32 $0, $1;" : ".f64 $0, $1;");
  IRBuilder<> B(&I);
  I.replaceAllUsesWith(createPureAssembly(B, Text, Operand));
  I.eraseFromParent();
}

} // namespace

void keepSigns(Specialization &S) {
  if (!S.Entry.hasFnAttribute(LiftedAttribute))
    return;
  for (Function &F : S.IR)
    for (Instruction &I : make_early_inc_range(instructions(F)))
      spellOut(I);
}

} // namespace proteus
