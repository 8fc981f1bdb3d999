// proteus-early-loads moves loads from device memory ahead of the branches
// before them, so that a thread waits for all of them at once.
//
//   %q = fdiv double %a, %b          %c = load double, ptr %C
//   %c = load double, ptr %C   -->   %q = fdiv double %a, %b
//
// ptxas does that only in straight code, and divisions, square roots and most
// math functions have branches inside.
//
// This is right if the load runs exactly when its new place does, and nothing
// in between may write its memory, synchronize or fail to return.

#include "compiler/transforms/EarlyLoads.h"

#include "compiler/analysis/Accesses.h"
#include "compiler/analysis/MathCalls.h"
#include "compiler/transforms/Specialization.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace proteus {
namespace {

/// What the loads that move to one place may occupy. A sparse grid has
/// registers to spare, and no other warps to run meanwhile.
constexpr unsigned MostRegisters = 24, MostRegistersIfSparse = 64;
/// These keep the time in step with the size of the kernel.
constexpr unsigned MostWrites = 16, LongestAddress = 24;

/// Whether \p Load need not wait for device memory.
bool isQuick(const LoadInst &Load) {
  const Value *Address = Load.getPointerOperand();
  return isOnChip(Address) ||
         getUnderlyingObject(Address, 0)->getType()->getPointerAddressSpace() ==
             NVPTXAS::ADDRESS_SPACE_CONST;
}

/// Walks along blocks that always run together.
class Mover {
public:
  Mover(Function &F, FunctionAnalysisManager &Analyses, unsigned Budget)
      : Before(Analyses.getResult<DominatorTreeAnalysis>(F)),
        After(Analyses.getResult<PostDominatorTreeAnalysis>(F)),
        Loops(Analyses.getResult<LoopAnalysis>(F)),
        Aliases(Analyses.getResult<AAManager>(F)), Budget(Budget) {}

  void walkFrom(BasicBlock *Block) {
    startAfresh();
    for (; Block && Walked.insert(Block).second; Block = crossToJoin(*Block))
      for (Instruction &I : make_early_inc_range(*Block))
        visit(I);
  }

  unsigned MostUsed = 0; ///< Registers, at any one place.

private:
  void startAfresh() {
    Place = nullptr;
    Writes.clear();
    Used = 0;
  }

  void visit(Instruction &I) {
    if (auto *Load = dyn_cast<LoadInst>(&I);
        Place && Load && Load->isSimple() && !isQuick(*Load))
      move(*Load);
    else if (!Place &&
             (hasSlowPath(I) || (I.isTerminator() && I.getNumSuccessors() > 1)))
      Place = &I;
    else if (Place && !pass(I))
      startAfresh();
  }

  /// Whether loads may still move across \p I, unless it writes their memory.
  bool pass(Instruction &I) {
    if (!I.mayHaveSideEffects())
      return !I.isVolatile() && !I.isAtomic();
    const auto *Store = dyn_cast<StoreInst>(&I);
    Writes.push_back(&I);
    return Writes.size() <= MostWrites &&
           (Store ? Store->isSimple() : isAssumeLikeIntrinsic(&I));
  }

  /// The next block that runs whenever \p From does, if no loop lies between.
  BasicBlock *crossToJoin(BasicBlock &From) {
    const DomTreeNode *Node = After.getNode(&From)->getIDom();
    BasicBlock *Join = Node ? Node->getBlock() : nullptr;
    const Loop *Level = Loops.getLoopFor(&From);
    if (!Join || !Before.properlyDominates(&From, Join) ||
        Loops.getLoopFor(Join) != Level)
      return nullptr;
    SmallSetVector<BasicBlock *, 8> Between(from_range, successors(&From));
    for (size_t Next = 0; Next != Between.size(); ++Next) {
      BasicBlock *Side = Between[Next];
      if (Side == Join)
        continue;
      if (Loops.getLoopFor(Side) != Level ||
          !Before.properlyDominates(&From, Side) ||
          !all_of(*Side, [&](Instruction &I) { return pass(I); }))
        return nullptr;
      Between.insert_range(successors(Side));
    }
    return Join;
  }

  bool isWritten(const LoadInst &Load) {
    return any_of(Writes, [&](const Instruction *Write) {
      return isModSet(Aliases.getModRefInfo(Write, MemoryLocation::get(&Load)));
    });
  }

  /// Adds what must move for \p V to be known at the place, operands first.
  bool gather(Value *V, SmallSetVector<Instruction *, 8> &Moving,
              unsigned &Steps) {
    auto *I = dyn_cast<Instruction>(V);
    if (!I || Moving.contains(I) || Before.dominates(I, Place))
      return true;
    const auto *Load = dyn_cast<LoadInst>(I);
    const auto *Call = dyn_cast<CallBase>(I);
    bool IsFree = Load ? Load->isSimple() && isQuick(*Load) && !isWritten(*Load)
                       : isSafeToSpeculativelyExecute(I) && !hasSlowPath(*I) &&
                             !(Call && Call->isConvergent());
    ++Steps;
    return IsFree && Steps <= LongestAddress &&
           all_of(I->operands(),
                  [&](Value *From) { return gather(From, Moving, Steps); }) &&
           Moving.insert(I);
  }

  void move(LoadInst &Load) {
    unsigned Registers = divideCeil(
        Load.getDataLayout().getTypeStoreSize(Load.getType()).getFixedValue(),
        4);
    if (Used + Registers > Budget || isWritten(Load)) {
      startAfresh();
      return;
    }
    SmallSetVector<Instruction *, 8> Moving;
    if (unsigned Steps = 0; !gather(Load.getPointerOperand(), Moving, Steps))
      return;
    Moving.insert(&Load);
    for (Instruction *I : Moving)
      I->moveBefore(Place->getIterator());
    Used += Registers;
    MostUsed = std::max(MostUsed, Used);
  }

  DominatorTree &Before;
  PostDominatorTree &After;
  LoopInfo &Loops;
  AAResults &Aliases;
  const unsigned Budget;
  SmallPtrSet<const BasicBlock *, 32> Walked;
  /// The first branch, plain or hidden, that loads can be moved ahead of.
  Instruction *Place = nullptr;
  SmallVector<Instruction *> Writes; ///< Since the place.
  unsigned Used = 0;
};

} // namespace

void issueLoadsEarly(Specialization &S) {
  // The tuner's way to a kernel with fewer registers.
  if (S.Request.Options.Unroll == Unrolling::Less)
    return;
  S.Llvm.apply(S.Entry, [&](Function &F, FunctionAnalysisManager &Analyses) {
    ReversePostOrderTraversal<Function *> Blocks(&F);
    // A cycle that is not a loop would go unnoticed.
    if (containsIrreducibleCFG<const BasicBlock *>(
            Blocks, Analyses.getResult<LoopAnalysis>(F)))
      return false;
    Mover Loads(F, Analyses,
                S.Request.Shape.Sparse ? MostRegistersIfSparse : MostRegisters);
    for (BasicBlock *Block : Blocks)
      Loads.walkFrom(Block);
    S.Built.OnlyForSparse |= Loads.MostUsed > MostRegisters;
    return Loads.MostUsed != 0;
  });
}

} // namespace proteus
