// CUDA's atomicCAS is relaxed and has the scope of the device. Clang makes it
// sequentially consistent for the whole system, so that each one waits for a
// fence and then invalidates the L1 cache.
//
// proteus-mark-atomics marks those that come from atomicCAS, while the
// functions of Clang's headers still have their names. proteus-relax-atomics
// weakens them once LLVM has finished moving code.
//
//   fence.sc.sys; atom.acquire.sys.cas   -->   atom.relaxed.gpu.cas
//
// This is right by CUDA's documentation. But a lock that lacks its
// __threadfence() works when Clang builds it. So in a module that spins on one
// address for one value, they only become acquiring and releasing.

#include "compiler/transforms/Atomics.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace proteus {
namespace {

constexpr const char *RelaxedMark = "proteus.relaxed";

/// Whether \p V is the same in each iteration of \p L, as far as it matters
/// here.
bool isSteady(const Value *V, const Loop &L, unsigned Depth = 0) {
  constexpr unsigned Deepest = 8;
  if (L.isLoopInvariant(V) || Depth == Deepest)
    return true;
  const auto *I = cast<Instruction>(V);
  // A plain load most likely fetches a pointer that could not be hoisted.
  return !isa<PHINode>(I) && !I->isAtomic() && !I->isVolatile() &&
         all_of(I->operands(), [&](const Value *Operand) {
           return isSteady(Operand, L, Depth + 1);
         });
}

/// A loop that updates a number expects another value each time, and one that
/// probes a hash table tries another address.
bool mayTakeLock(const AtomicCmpXchgInst &Swap, const LoopInfo &Loops) {
  const Loop *L = Loops.getLoopFor(Swap.getParent());
  // The loop may be in a caller.
  if (!L)
    return !Swap.getFunction()->hasKernelCallingConv();
  return isSteady(Swap.getPointerOperand(), *L) &&
         isSteady(Swap.getCompareOperand(), *L);
}

} // namespace

void markAtomics(Module &M) {
  for (Function &F : M)
    if (any_of(std::initializer_list<StringRef>{"__iAtomicCASP",
                                                "__uAtomicCASP",
                                                "__usAtomicCASP",
                                                "__ullAtomicCASP"},
               [&](StringRef Name) { return F.getName().contains(Name); }))
      for (Instruction &I : instructions(F))
        if (isa<AtomicCmpXchgInst>(I))
          I.setMetadata(RelaxedMark, MDNode::get(M.getContext(), {}));
}

void relaxAtomics(Module &M) {
  SmallVector<AtomicCmpXchgInst *> Marked;
  bool AnyLock = false;
  for (Function &F : M) {
    size_t Before = Marked.size();
    for (Instruction &I : instructions(F))
      if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I);
          Swap && Swap->hasMetadata(RelaxedMark))
        Marked.push_back(Swap);
    if (Marked.size() == Before)
      continue;
    LoopInfo Loops{DominatorTree(F)};
    AnyLock |= any_of(drop_begin(Marked, Before), [&](AtomicCmpXchgInst *Swap) {
      return mayTakeLock(*Swap, Loops);
    });
  }
  for (AtomicCmpXchgInst *Swap : Marked) {
    Swap->setSyncScopeID(M.getContext().getOrInsertSyncScopeID("device"));
    Swap->setSuccessOrdering(AnyLock ? AtomicOrdering::AcquireRelease
                                     : AtomicOrdering::Monotonic);
    Swap->setFailureOrdering(AnyLock ? AtomicOrdering::Acquire
                                     : AtomicOrdering::Monotonic);
  }
}

} // namespace proteus
