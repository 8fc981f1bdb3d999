// LLVM's thresholds suit loops whose bounds nobody went out of their way to
// fix. Here a short nest is unrolled whole, inside out, within a budget of
// instructions; the budget is larger where unrolling turns loads into constants
// or a local array into registers.

#include "compiler/Unroll.h"

#include "compiler/Libdevice.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace proteus {
namespace {

struct Limits {
  uint64_t Size, Trips; ///< Of any loop that is unrolled whole.
  uint64_t KnownSize;   ///< Of one that reads known memory.
  uint64_t ArrayTrips;  ///< Of one that indexes a local array.
  uint64_t PartialSize; ///< Of the body of a long loop, after unrolling.
};

Limits limitsFor(bool Device, Unrolling Wanted) {
  if (!Device)
    return {600, 16, 8000, 16, 0};
  switch (Wanted) {
  case Unrolling::Less:
    return {0, 0, 0, 0, 0};
  case Unrolling::More:
    return {6000, 128, 16000, 128, 800};
  case Unrolling::Default:
    break;
  }
  return {1200, 32, 8000, 32, 300};
}

/// About how many machine instructions \p I becomes.
uint64_t weight(const Instruction &I) {
  if (const auto *Call = dyn_cast<CallBase>(&I)) {
    if (isHeldMath(Call->getCalledFunction()))
      return Call->getType()->isFloatTy() ? 40 : 80;
    return isa<IntrinsicInst>(Call) ? 1 : 20;
  }
  if (I.isIntDivRem() || I.getOpcode() == Instruction::FDiv)
    return isa<Constant>(I.getOperand(1)) ? 4 : 15;
  return !isa<PHINode, CastInst, BranchInst, GetElementPtrInst>(I);
}

void setHint(Loop &L, StringRef Name) {
  LLVMContext &Context = L.getHeader()->getContext();
  L.setLoopID(makePostTransformationMetadata(
      Context, L.getLoopID(), {},
      {MDNode::get(Context, MDString::get(Context, Name))}));
}

class Planner {
public:
  Planner(LoopInfo &Loops, ScalarEvolution &Evolution,
          const KnownMemory &Memory, Limits Allowed)
      : Loops(Loops), Evolution(Evolution), Memory(Memory), Allowed(Allowed) {}

  struct Cost {
    uint64_t Size = 0;
    bool Straight = true; ///< No loop is left.
  };

  /// Marks \p L and the loops in it, and tells what they will amount to.
  Cost plan(Loop &L) {
    Cost Body;
    for (Loop *Inner : L) {
      Cost Part = plan(*Inner);
      Body.Size += Part.Size;
      Body.Straight &= Part.Straight;
    }
    bool ReadsKnown = false, IndexesLocal = false;
    for (BasicBlock *Block : L.blocks())
      for (Instruction &I : *Block) {
        Body.Size += Loops.getLoopFor(Block) == &L ? weight(I) : 0;
        Value *Address = getLoadStorePointerOperand(&I);
        if (!Address || L.isLoopInvariant(Address))
          continue;
        ReadsKnown |= Memory.covers(Address);
        IndexesLocal |= isa<AllocaInst>(getUnderlyingObject(Address));
      }

    uint64_t Trips = Evolution.getSmallConstantTripCount(&L);
    uint64_t Whole = Trips * Body.Size;
    if (hasUnrollTransformation(&L) != TM_Unspecified)
      return {std::max(Whole, Body.Size), false};
    bool Pays = ReadsKnown     ? Whole <= Allowed.KnownSize
                : IndexesLocal ? Body.Straight && Trips <= Allowed.ArrayTrips &&
                                     Whole <= 2 * Allowed.Size
                               : Body.Straight && Trips <= Allowed.Trips &&
                                     Whole <= Allowed.Size;
    if (Trips != 0 && Pays) {
      setHint(L, "llvm.loop.unroll.full");
      Marked = true;
      return {Whole, Body.Straight};
    }
    // More iterations in flight hide the latency of their loads.
    unsigned Count = 8;
    while (Count > 1 && Count * Body.Size > Allowed.PartialSize)
      Count /= 2;
    if (Allowed.Size == 0)
      setHint(L, "llvm.loop.unroll.disable");
    else if (L.isInnermost() && Count > 1 && Trips >= 4 * Count)
      addStringMetadataToLoop(&L, "llvm.loop.unroll.count", Count);
    return {Body.Size, false};
  }

  bool Marked = false;

private:
  LoopInfo &Loops;
  ScalarEvolution &Evolution;
  const KnownMemory &Memory;
  Limits Allowed;
};

} // namespace

void unrollKnownLoops(Function &F, const KnownMemory &Memory, Unrolling Wanted,
                      Optimizer &Passes) {
  Limits Allowed =
      limitsFor(F.getParent()->getTargetTriple().isNVPTX(), Wanted);
  // Unrolling may reveal further trip counts. The last round sees the loops
  // that stay.
  for (unsigned Round = 0; Round != 3; ++Round) {
    bool Marked = false;
    Passes.apply(F, [&](Function &, FunctionAnalysisManager &Analyses) {
      LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(F);
      Planner Plan(Loops, Analyses.getResult<ScalarEvolutionAnalysis>(F),
                   Memory, Allowed);
      for (Loop *L : Loops)
        Plan.plan(*L);
      return Marked = Plan.Marked;
    });
    if (!Marked)
      return;
    Passes.run("function(loop(loop-unroll-full))");
    Passes.simplify();
  }
}

} // namespace proteus
