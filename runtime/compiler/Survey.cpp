// Finds the scalars of a kernel that are worth fixing: those that decide a
// branch or a loop bound, divide, scale an index, or are an exponent. A value
// that is only added or multiplied into data costs nothing to leave open.
// The request for a kernel's Behavior, which needs the same IR, is here too.

#include "compiler/Job.h"
#include "compiler/analysis/Behavior.h"
#include "compiler/transforms/Specialization.h"
#include "compiler/transforms/Specialize.h"
#include "format/Wire.h"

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

DenseSet<const Value *> findUniform(Function &Kernel) {
  DenseSet<const Value *> Uniform;
  for (Argument &Param : Kernel.args())
    Uniform.insert(&Param);
  for (Instruction &I : instructions(Kernel))
    if (int64_t Offset = 0; parameterLoad(I, Offset) ||
                            (!isa<LoadInst, AllocaInst>(I) &&
                             I.getNumOperands() > isa<CallBase>(I) &&
                             all_of(I.operands(), [&](const Value *Operand) {
                               return isa<Constant>(Operand) ||
                                      Uniform.contains(Operand);
                             })))
      Uniform.insert(&I);
  return Uniform;
}

SmallVector<const Value *> valuesOf(Function &Kernel, const Slot &Scalar) {
  Argument *Param = Kernel.getArg(Scalar.Param);
  if (!Param->hasByValAttr())
    return {Param};
  SmallVector<const Value *> Loads;
  for (Instruction &I : instructions(Kernel))
    if (int64_t Offset = 0;
        parameterLoad(I, Offset) == Param && Offset <= Scalar.Offset &&
        Scalar.Offset <
            Offset + I.getDataLayout().getTypeStoreSize(I.getType()))
      Loads.push_back(&I);
  return Loads;
}

/// Inlines and simplifies the kernel of \p J, with nothing known of a launch.
Function &simplifiedKernel(Job &J) {
  const Payload &P = J.Payloads.front();
  Function &Kernel = *J.IR->getFunction(P.Symbol);
  Optimizer Passes(*J.IR, J.Request.Options, J.IR->getTargetTriple(), P.Target,
                   Kernel.getFnAttribute("target-features").getValueAsString());
  CompileRequest NothingKnown;
  Specialization S(Kernel, NothingKnown, J.Context, J.Payloads, Passes,
                   J.Result.Built);
  Passes.flatten();
  fixKernelObjects(S);
  Passes.simplify();
  return Kernel;
}

} // namespace

Status survey(Job &J) {
  const Payload &P = J.Payloads.front();
  Function &Kernel = simplifiedKernel(J);
  DenseSet<const Value *> Uniform = findUniform(Kernel);
  for (auto [Index, Scalar] : enumerate(P.Selected.Scalars))
    if (influences(valuesOf(Kernel, Scalar), Uniform))
      J.Result.Built.Influential.push_back(Index);
  J.endStage("survey");
  return {};
}

Status describeBehavior(Job &J) {
  // Only inlining shows which of the kernel's arguments a callee writes.
  for (Function &F : *J.IR) {
    F.removeFnAttr(Attribute::OptimizeNone);
    F.removeFnAttr(Attribute::NoInline);
  }
  J.Result.Built.Object = wire::encode(findBehavior(simplifiedKernel(J)));
  J.endStage("survey");
  return {};
}

} // namespace proteus
