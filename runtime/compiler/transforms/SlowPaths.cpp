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

/// What only one side of a choice needs, from the last instruction to the
/// first.
using Arm = SmallSetVector<Instruction *, 8>;
using Instructions = SmallPtrSet<const Instruction *, 16>;

/// Neighbouring selects with one condition, which were once a branch.
struct Choice {
  SmallSetVector<Instruction *, 2> Selects;
  Arm IfTrue, IfFalse;
};

constexpr unsigned WhenTrue = 1, WhenFalse = 2;
/// LLVM takes the branch only from short code.
constexpr size_t LongestArm = 16;

Choice choiceFrom(SelectInst &First) {
  Choice Found;
  for (auto *Next = &First;
       Next && Next->getCondition() == First.getCondition() &&
       none_of(Next->operands(),
               [&](Value *V) {
                 return Found.Selects.contains(dyn_cast<Instruction>(V));
               });
       Next = dyn_cast<SelectInst>(Next->getNextNode()))
    Found.Selects.insert(Next);
  return Found;
}

/// Empty if it is not worth a branch. It has nothing that is \p Taken.
Arm findArm(const Choice &Of, unsigned Side, const Instructions &Taken) {
  Arm Found;
  auto IsInArm = [&](const Use &U) {
    auto *User = cast<Instruction>(U.getUser());
    return Found.contains(User) ||
           (Of.Selects.contains(User) && U.getOperandNo() == Side);
  };
  // By their places, so that each is looked at after all its users.
  auto Later = [](Instruction *A, Instruction *B) { return B->comesBefore(A); };
  std::set<Instruction *, decltype(Later)> Pending;
  auto Consider = [&](Value *V) {
    if (auto *I = dyn_cast<Instruction>(V);
        I && I->getParent() == Of.Selects.front()->getParent() &&
        !Taken.contains(I))
      Pending.insert(I);
  };
  for (Instruction *Select : Of.Selects)
    Consider(Select->getOperand(Side));
  while (!Pending.empty() && Found.size() != LongestArm) {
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

/// Each slow instruction gets at most one branch: that of its nearest select.
void findChoices(BasicBlock &Block, SmallVectorImpl<Choice> &Found) {
  Instructions Taken;
  for (Instruction *I = &Block.front(); I; I = I->getNextNode()) {
    auto *First = dyn_cast<SelectInst>(I);
    if (!First || First->getCondition()->getType()->isVectorTy())
      continue;
    Choice Next = choiceFrom(*First);
    I = Next.Selects.back();
    Next.IfTrue = findArm(Next, WhenTrue, Taken);
    Next.IfFalse = findArm(Next, WhenFalse, Taken);
    if (Next.IfTrue.empty() && Next.IfFalse.empty())
      continue;
    Taken.insert_range(Next.Selects);
    Found.push_back(std::move(Next));
  }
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

void branchAround(const Choice &Made) {
  Instruction *First = Made.Selects.front();
  BasicBlock *Before = First->getParent(), *Then = nullptr, *Else = nullptr;
  // A select hides a poison condition from code that ignores its result.
  Value *Condition = IRBuilder<>(First).CreateFreeze(First->getOperand(0));
  SplitBlockAndInsertIfThenElse(Condition, First->getIterator(),
                                Made.IfTrue.empty() ? nullptr : &Then,
                                Made.IfFalse.empty() ? nullptr : &Else);
  if (Then)
    moveInto(*Then, Made.IfTrue);
  if (Else)
    moveInto(*Else, Made.IfFalse);
  BasicBlock *Join = First->getParent();
  for (Instruction *Select : reverse(Made.Selects)) {
    PHINode *Joined = PHINode::Create(Select->getType(), 2, "", Join->begin());
    Joined->addIncoming(Select->getOperand(WhenTrue), Then ? Then : Before);
    Joined->addIncoming(Select->getOperand(WhenFalse), Else ? Else : Before);
    Joined->takeName(Select);
    Select->replaceAllUsesWith(Joined);
    Select->eraseFromParent();
  }
}

} // namespace

bool skipSlowPaths(Function &F, FunctionAnalysisManager &) {
  SmallVector<Choice, 0> Found;
  for (BasicBlock &Block : F)
    if (any_of(Block, hasSlowPath))
      findChoices(Block, Found);
  // Backwards, so that each split moves only a short tail.
  for (const Choice &Next : reverse(Found))
    branchAround(Next);
  return !Found.empty();
}

} // namespace proteus
