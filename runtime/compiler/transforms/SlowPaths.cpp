// proteus-skip-slow-paths puts back the branch around a division or a square
// root whose result may not be wanted.
//
//   %q = fdiv double %x, %d          br i1 %nonzero, label %divide, label %join
//   select i1 %nonzero, %q, 0   -->  ...
//                                    phi [ %q, %divide ], [ 0, %before ]
//
// LLVM takes these for single instructions, and computes them whatever the
// condition. On the GPU each is a sequence, with a call to a much longer one
// for zeros, negative numbers and denormals: the very operands that such a
// condition is there to keep out.
//
// This is always right: what moves has no effect, and no other use.

#include "compiler/transforms/SlowPaths.h"

#include "compiler/analysis/MathCalls.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

#include <set>

using namespace llvm;

namespace proteus {
namespace {

/// Neighbouring selects with one condition, which were once a branch.
using Choices = SmallVector<SelectInst *, 2>;
/// What only one side of them needs, from the last instruction to the first.
using Arm = SmallSetVector<Instruction *, 8>;

constexpr unsigned WhenTrue = 1, WhenFalse = 2;

Choices choicesUpTo(SelectInst &Last) {
  Choices Group;
  for (auto *Next = &Last;
       Next && Next->getCondition() == Last.getCondition() &&
       none_of(Next->users(), [&](User *U) { return is_contained(Group, U); });
       Next = dyn_cast_or_null<SelectInst>(Next->getPrevNode()))
    Group.insert(Group.begin(), Next);
  return Group;
}

/// Empty if it is not worth a branch.
Arm findArm(const Choices &Group, unsigned Side) {
  Arm Found;
  auto IsInArm = [&](const Use &U) {
    auto *User = cast<Instruction>(U.getUser());
    return Found.contains(User) ||
           (is_contained(Group, User) && U.getOperandNo() == Side);
  };
  // By their places, so that each is looked at after all its users.
  auto Later = [](Instruction *A, Instruction *B) { return B->comesBefore(A); };
  std::set<Instruction *, decltype(Later)> Pending;
  auto Consider = [&](Value *V) {
    if (auto *I = dyn_cast<Instruction>(V);
        I && I->getParent() == Group.front()->getParent())
      Pending.insert(I);
  };
  for (SelectInst *Choice : Group)
    Consider(Choice->getOperand(Side));
  while (!Pending.empty()) {
    Instruction *I = Pending.extract(Pending.begin()).value();
    const auto *Call = dyn_cast<CallBase>(I);
    if (I->mayReadOrWriteMemory() || !isSafeToSpeculativelyExecute(I) ||
        (Call && Call->isConvergent()) || !all_of(I->uses(), IsInArm))
      continue;
    Found.insert(I);
    for (Value *Operand : I->operands())
      Consider(Operand);
  }
  // What comes before the first slow one may as well overlap with loads.
  while (!Found.empty() && !hasSlowPath(*Found.back()))
    Found.pop_back();
  return Found;
}

/// The code generator would hoist \p Slow out of its block again. It cannot
/// once an operand comes from a statement with side effects.
void pin(Instruction &Slow) {
  Use &Operand = *find_if_not(Slow.operands(), IsaPred<Constant>);
  Type *T = Operand->getType();
  auto *Same = InlineAsm::get(FunctionType::get(T, {T}, false), "",
                              T->isDoubleTy() ? "=d,0" : "=f,0",
                              /*hasSideEffects=*/true);
  Operand = IRBuilder<>(&Slow).CreateCall(Same, {Operand});
}

void moveInto(BasicBlock &Block, const Arm &Moving) {
  for (Instruction *I : Moving) {
    I->moveBefore(Block.begin());
    if (hasSlowPath(*I) && !all_of(I->operands(), IsaPred<Constant>))
      pin(*I);
  }
}

bool branchAround(const Choices &Group) {
  Arm IfTrue = findArm(Group, WhenTrue), IfFalse = findArm(Group, WhenFalse);
  if (IfTrue.empty() && IfFalse.empty())
    return false;
  SelectInst *First = Group.front();
  BasicBlock *Before = First->getParent(), *Then = nullptr, *Else = nullptr;
  // A select hides a poison condition from code that ignores its result.
  Value *Condition = IRBuilder<>(First).CreateFreeze(First->getCondition());
  SplitBlockAndInsertIfThenElse(Condition, First->getIterator(),
                                IfTrue.empty() ? nullptr : &Then,
                                IfFalse.empty() ? nullptr : &Else);
  if (Then)
    moveInto(*Then, IfTrue);
  if (Else)
    moveInto(*Else, IfFalse);
  for (SelectInst *Choice : Group) {
    PHINode *Joined = IRBuilder<>(Choice).CreatePHI(Choice->getType(), 2);
    Joined->addIncoming(Choice->getTrueValue(), Then ? Then : Before);
    Joined->addIncoming(Choice->getFalseValue(), Else ? Else : Before);
    Joined->takeName(Choice);
    Choice->replaceAllUsesWith(Joined);
    Choice->eraseFromParent();
  }
  return true;
}

} // namespace

bool skipSlowPaths(Function &F, FunctionAnalysisManager &) {
  SmallVector<WeakVH> Selects;
  for (BasicBlock &Block : F)
    if (any_of(Block, hasSlowPath))
      for (Instruction &I : Block)
        if (isa<SelectInst>(I) && I.getOperand(0)->getType()->isIntegerTy(1))
          Selects.emplace_back(&I);
  // Backwards, so that a condition comes before those that are nested in it.
  bool Changed = false;
  for (Value *Next : reverse(Selects))
    if (Next)
      Changed |= branchAround(choicesUpTo(*cast<SelectInst>(Next)));
  return Changed;
}

} // namespace proteus
