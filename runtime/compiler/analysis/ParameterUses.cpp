#include "compiler/analysis/ParameterUses.h"

#include "compiler/analysis/KnownMemory.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace proteus {
namespace {

bool isDivisor(const Use &U) {
  const auto *I = cast<Instruction>(U.getUser());
  return U.getOperandNo() == 1 &&
         (I->isIntDivRem() || I->getOpcode() == Instruction::FDiv ||
          I->getOpcode() == Instruction::FRem);
}

/// Whether knowing the operand \p U simplifies its user.
bool matters(const Use &U) {
  const auto *I = cast<Instruction>(U.getUser());
  if (isDivisor(U))
    return true;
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

/// Whether one of \p Pending has a use that is \p Wanted, perhaps by way of
/// instructions that \p Carry it.
bool reaches(SmallVector<const Value *> Pending, bool Wanted(const Use &),
             function_ref<bool(const Instruction &)> Carry) {
  DenseSet<const Value *> Seen;
  while (!Pending.empty())
    for (const Use &U : Pending.pop_back_val()->uses()) {
      if (Wanted(U))
        return true;
      const auto *I = cast<Instruction>(U.getUser());
      if (Carry(*I) && Seen.insert(I).second)
        Pending.push_back(I);
    }
  return false;
}

/// Whether \p Index follows from loop counters and \p Uniform values alone.
bool isCounted(const Value *Index, const DenseSet<const Value *> &Uniform,
               SmallPtrSetImpl<const Value *> &Seen) {
  if (isa<Constant>(Index) || Uniform.contains(Index) ||
      !Seen.insert(Index).second)
    return true;
  return isa<PHINode, BinaryOperator, CastInst>(Index) &&
         all_of(cast<User>(Index)->operands(), [&](const Value *Operand) {
           return isCounted(Operand, Uniform, Seen);
         });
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
    else
      noteWalk(I);
}

/// A loop over the dimensions of a tensor or a policy reads integers such as
/// Sizes[D]. IR does not tell where the array ends, so the first few count.
void ParameterUses::noteWalk(Instruction &I) {
  if (!isa<LoadInst>(I) || !I.getType()->isIntegerTy())
    return;
  const DataLayout &Layout = I.getDataLayout();
  const Value *Base = I.getOperand(0);
  APInt Offset(64, 0);
  SmallMapVector<Value *, APInt, 4> Indexes;
  for (; isa<GEPOperator>(Base); Base = cast<User>(Base)->getOperand(0))
    if (Layout.getIndexTypeSizeInBits(Base->getType()) != 64 ||
        !cast<GEPOperator>(Base)->collectOffset(Layout, 64, Indexes, Offset))
      return;
  const auto *Param = dyn_cast<Argument>(Base);
  SmallPtrSet<const Value *, 8> Seen;
  if (!Param || !Param->hasByValAttr() || Indexes.size() != 1 ||
      !isCounted(Indexes.front().first, Uniform, Seen) || !areInfluential({&I}))
    return;
  int64_t Size = Layout.getTypeStoreSize(I.getType());
  for (unsigned Element = 0; Element != MostDimensions; ++Element) {
    Loads.push_back({&I, Param->getArgNo(), Offset.getSExtValue(),
                     Offset.getSExtValue() + Size});
    Offset += Indexes.front().second.abs();
  }
}

bool ParameterUses::areInfluential(SmallVector<const Value *> Loads) const {
  return reaches(std::move(Loads), matters,
                 [&](const Instruction &I) { return carries(I, Uniform); });
}

bool ParameterUses::areDivisors(SmallVector<const Value *> Loads) const {
  return reaches(std::move(Loads), isDivisor,
                 [&](const Instruction &I) { return Uniform.contains(&I); });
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
  return areInfluential(Values) ? Importance::Influential : Importance::Read;
}

} // namespace proteus
