// proteus-unswitch takes a condition out of a loop if the threads that fail it
// do nothing there but count.
//
//   for (J = 0; J < N; ++J)              if (I < N)
//     if (I < N)                  -->      for (J = 0; J < N; ++J)
//       Sum += A[J * N + I];                 Sum += A[J * N + I];
//
// This is right if the condition does not change in the loop, and no operation
// there involves other threads. The loads of several trips can then be issued
// together. LLVM unswitches no such loop for a GPU, since a warp may have to
// run both copies. Here one of them is empty.

#include "compiler/transforms/Unswitch.h"

#include "compiler/analysis/MathCalls.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace proteus {
namespace {

/// Each split has the function analysed again.
constexpr unsigned MostSplits = 16;
/// A counter and a few addresses. With more, the idle copy is no longer free.
constexpr uint64_t MostIdleWork = 24;

bool involvesOtherThreads(const Instruction &I) {
  if (const auto *Call = dyn_cast<CallBase>(&I))
    return !isHeldMath(Call->getCalledFunction()) &&
           (Call->isConvergent() || Call->isInlineAsm());
  return I.isVolatile();
}

bool canBeCopied(const Loop &L) {
  return L.isLoopSimplifyForm() && L.isSafeToClone() &&
         all_of(L.blocks(), [](const BasicBlock *Block) {
           return none_of(*Block, involvesOtherThreads);
         });
}

Value *conditionOf(BasicBlock &Block) {
  auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
  return Branch && Branch->isConditional() ? Branch->getCondition() : nullptr;
}

/// Whether \p L only counts while \p Condition has the value \p Holds.
bool isIdle(const Loop &L, const Value &Condition, bool Holds) {
  SmallSetVector<BasicBlock *, 8> Reached;
  Reached.insert(L.getHeader());
  uint64_t Work = 0;
  for (size_t Next = 0; Next != Reached.size(); ++Next) {
    BasicBlock *Block = Reached[Next];
    for (const Instruction &I : *Block) {
      Work += weight(I);
      if (Work > MostIdleWork ||
          (I.mayReadOrWriteMemory() && !isAssumeLikeIntrinsic(&I)))
        return false;
    }
    for (auto [Index, Successor] : enumerate(successors(Block)))
      if (L.contains(Successor) &&
          (conditionOf(*Block) != &Condition || (Index == 0) == Holds))
        Reached.insert(Successor);
  }
  return true;
}

/// A condition that decides whether \p L has any work, or null. It is moved in
/// front of the loop.
Value *findSwitch(Loop &L) {
  for (BasicBlock *Block : L.blocks()) {
    Value *Condition = conditionOf(*Block);
    bool Moved = false;
    if (Condition && !isa<Constant>(Condition) && !L.isLoopExiting(Block) &&
        isIdle(L, *Condition, true) != isIdle(L, *Condition, false) &&
        L.makeLoopInvariant(Condition, Moved))
      return Condition;
  }
  return nullptr;
}

void assume(ArrayRef<BasicBlock *> Blocks, Value &Condition, bool Holds) {
  for (BasicBlock *Block : Blocks)
    for (Instruction &I : *Block)
      I.replaceUsesOfWith(&Condition,
                          ConstantInt::getBool(I.getContext(), Holds));
}

void split(Loop &L, Value &Condition, DominatorTree &Dominators,
           LoopInfo &Loops) {
  formLCSSARecursively(L, Dominators, &Loops, nullptr);
  BasicBlock *Before = L.getLoopPreheader();
  BasicBlock *Entry =
      SplitBlock(Before, Before->getTerminator(), &Dominators, &Loops);
  SmallVector<BasicBlock *> Exits, Copies;
  L.getUniqueExitBlocks(Exits);
  ValueToValueMapTy Map;
  cloneLoopWithPreheader(Entry, Before, &L, Map, "", &Loops, &Dominators,
                         Copies);
  remapInstructionsInBlocks(Copies, Map);
  for (BasicBlock *Exit : Exits)
    for (PHINode &Result : Exit->phis())
      for (unsigned I = 0, Count = Result.getNumIncomingValues(); I != Count;
           ++I) {
        Value *Original = Result.getIncomingValue(I);
        Value *Copy = Map.lookup(Original);
        Result.addIncoming(Copy ? Copy : Original,
                           cast<BasicBlock>(Map[Result.getIncomingBlock(I)]));
      }
  assume(L.getBlocks(), Condition, true);
  assume(Copies, Condition, false);

  // The loop might never have reached its branch on the condition.
  Before->getTerminator()->eraseFromParent();
  IRBuilder<> Builder(Before);
  Builder.CreateCondBr(Builder.CreateFreeze(&Condition), Entry, Copies.front());
}

bool splitOutermost(Function &F) {
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  for (Loop *L : Loops.getLoopsInPreorder())
    if (Value *Condition = canBeCopied(*L) ? findSwitch(*L) : nullptr) {
      split(*L, *Condition, Dominators, Loops);
      removeUnreachableBlocks(F);
      return true;
    }
  return false;
}

} // namespace

bool unswitchIdleThreads(Function &F, FunctionAnalysisManager &) {
  unsigned Splits = 0;
  while (Splits != MostSplits && splitOutermost(F))
    ++Splits;
  return Splits != 0;
}

} // namespace proteus
