#include "compiler/analysis/ParameterUses.h"

#include "compiler/analysis/KnownMemory.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace proteus {
namespace {

/// Whether knowing the operand \p U simplifies its user.
bool matters(const Use &U) {
  const auto *I = cast<Instruction>(U.getUser());
  if (I->isIntDivRem() || I->getOpcode() == Instruction::FDiv ||
      I->getOpcode() == Instruction::FRem)
    return U.getOperandNo() == 1;
  if (const auto *Call = dyn_cast<CallBase>(I))
    return Call->getCalledOperand()->getName().starts_with("__nv_pow");
  return isa<BranchInst, SwitchInst>(I) || I->getOpcode() == Instruction::Mul ||
         (isa<SelectInst>(I) && U.getOperandNo() == 0);
}

/// Whether the result of \p I would be known, or is an index, once one operand
/// is. \p Uniform holds the values that depend on parameters alone.
bool carries(const Instruction &I, const DenseSet<const Value *> &Uniform) {
  if (Uniform.contains(&I))
    return true;
  return I.getType()->isIntegerTy() &&
         (isa<BinaryOperator, ICmpInst, PHINode, SelectInst, MinMaxIntrinsic>(
              I) ||
          isa<ZExtInst, SExtInst, TruncInst>(I));
}

bool influences(SmallVector<const Value *> Pending,
                const DenseSet<const Value *> &Uniform) {
  DenseSet<const Value *> Seen;
  while (!Pending.empty())
    for (const Use &U : Pending.pop_back_val()->uses()) {
      if (matters(U))
        return true;
      const auto *I = cast<Instruction>(U.getUser());
      if (carries(*I, Uniform) && Seen.insert(I).second)
        Pending.push_back(I);
    }
  return false;
}

/// The argument and offset that \p I loads from a struct parameter, or null.
Argument *parameterLoad(Instruction &I, int64_t &Offset) {
  auto *Load = dyn_cast<LoadInst>(&I);
  Argument *Param =
      Load ? argumentAt(Load->getPointerOperand(), Offset) : nullptr;
  return Param && Param->hasByValAttr() ? Param : nullptr;
}

bool loadsConstant(const Instruction &I) {
  const auto *Load = dyn_cast<LoadInst>(&I);
  if (!Load || !isa<Constant>(Load->getPointerOperand()))
    return false;
  const auto *Variable =
      dyn_cast<GlobalVariable>(getUnderlyingObject(Load->getPointerOperand()));
  return Variable && Variable->isConstant();
}

DenseSet<const Value *> findUniform(Function &Kernel) {
  DenseSet<const Value *> Uniform;
  for (Argument &Param : Kernel.args())
    Uniform.insert(&Param);
  for (Instruction &I : instructions(Kernel))
    if (int64_t Offset = 0; parameterLoad(I, Offset) || loadsConstant(I) ||
                            (!isa<LoadInst, AllocaInst>(I) &&
                             I.getNumOperands() > isa<CallBase>(I) &&
                             all_of(I.operands(), [&](const Value *Operand) {
                               return isa<Constant>(Operand) ||
                                      Uniform.contains(Operand);
                             })))
      Uniform.insert(&I);
  return Uniform;
}

} // namespace

ParameterUses::ParameterUses(Function &Kernel)
    : Kernel(Kernel), Uniform(findUniform(Kernel)) {
  for (Instruction &I : instructions(Kernel))
    if (int64_t Offset = 0; Argument *Param = parameterLoad(I, Offset))
      Loads.push_back(
          {&I, Param->getArgNo(), Offset,
           Offset + int64_t(I.getDataLayout().getTypeStoreSize(I.getType()))});
}

bool ParameterUses::areInfluential(SmallVector<const Value *> Loads) const {
  return influences(std::move(Loads), Uniform);
}

Importance ParameterUses::importance(const Slot &Place) const {
  if (Place.Param >= Kernel.arg_size())
    return Importance::Unread;
  SmallVector<const Value *> Values;
  if (Argument *Param = Kernel.getArg(Place.Param);
      !Param->hasByValAttr() && !Param->use_empty())
    Values.push_back(Param);
  for (const Load &L : Loads)
    if (L.Param == Place.Param && L.Begin <= Place.Offset &&
        Place.Offset < L.End)
      Values.push_back(L.Result);
  if (Values.empty())
    return Importance::Unread;
  return influences(Values, Uniform) ? Importance::Influential
                                     : Importance::Read;
}

} // namespace proteus
