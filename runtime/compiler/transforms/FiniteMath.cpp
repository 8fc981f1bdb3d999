// -ffast-math promises that no value is infinite or NaN. Where a program breaks
// that promise, as with a limit of INFINITY or a division by a scale of zero,
// ahead-of-time code computes on. In a variant the value would be a constant,
// and LLVM would delete whatever depends on it.
//
// proteus-drop-finite-math withdraws the promise while values are being fixed,
// and proteus-restore-finite-math gives it again if no such constant appeared.
//
//   fmul fast %x, %s   -->   fmul reassoc nsz arcp contract afn %x, %s
//                      -->   fmul fast %x, 2.0
//
// Dropping flags is always right. They come back only on instructions that had
// them.

#include "compiler/transforms/FiniteMath.h"

#include "compiler/transforms/Specialization.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace proteus {
namespace {

/// Whether \p I has all the fast-math flags, apart from the two in question.
bool isOtherwiseFast(const Instruction &I) {
  if (!isa<FPMathOperator>(I))
    return false;
  FastMathFlags Flags = I.getFastMathFlags();
  Flags.setNoNaNs();
  Flags.setNoInfs();
  return Flags.isFast();
}

bool isNonFinite(const Value *V) {
  if (const auto *Number = dyn_cast<ConstantFP>(V))
    return !Number->getValueAPF().isFinite();
  const auto *Vector = dyn_cast<FixedVectorType>(V->getType());
  return Vector && isa<Constant>(V) &&
         any_of(seq(Vector->getNumElements()), [&](unsigned Lane) {
           const Constant *Element =
               cast<Constant>(V)->getAggregateElement(Lane);
           return Element && isNonFinite(Element);
         });
}

template <typename FunctionOrCall>
void dropClassAttributes(FunctionOrCall &Holder) {
  if (!Holder.getAttributes().hasAttrSomewhere(Attribute::NoFPClass))
    return;
  Holder.removeRetAttr(Attribute::NoFPClass);
  for (unsigned Position = 0; Position != Holder.arg_size(); ++Position)
    Holder.removeParamAttr(Position, Attribute::NoFPClass);
}

} // namespace

void dropFiniteMath(Specialization &S) {
  bool AnyFast = false, Ambiguous = false;
  for (Function &F : S.IR) {
    dropClassAttributes(F);
    for (Instruction &I : instructions(F)) {
      if (auto *Call = dyn_cast<CallBase>(&I))
        dropClassAttributes(*Call);
      if (!isa<FPMathOperator>(I))
        continue;
      AnyFast |= I.isFast();
      Ambiguous |= isOtherwiseFast(I) && !I.isFast();
      I.setHasNoNaNs(false);
      I.setHasNoInfs(false);
    }
  }
  S.FiniteMathIsRestorable = AnyFast && !Ambiguous;
}

void restoreFiniteMath(Specialization &S) {
  if (!S.FiniteMathIsRestorable)
    return;
  SmallVector<Instruction *> Dropped;
  for (Function &F : S.IR) {
    if (F.getName().starts_with("__nv_") ||
        F.getName().starts_with("__internal_"))
      continue;
    for (Instruction &I : instructions(F)) {
      // A stored constant may yet be forwarded to a load.
      if ((isOtherwiseFast(I) || isa<StoreInst, PHINode>(I)) &&
          any_of(I.operands(), isNonFinite))
        return;
      if (isOtherwiseFast(I))
        Dropped.push_back(&I);
    }
  }
  for (Instruction *I : Dropped)
    I->setFast(true);
}

} // namespace proteus
