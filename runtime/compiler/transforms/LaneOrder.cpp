// The lanes of a warp run in step, and programs pass values between them with
// no barrier. That works while the compiler cannot tell the addresses apart, as
// in `Sum[T] += Sum[T + Half]` with an unknown Half. Once Half is known, it
// keeps Sum[T] in a register, and stores it last.
//
// proteus-keep-lane-order looks at each two accesses to one object with no
// barrier between, of which one writes, and looks again before each round of
// simplification. It leaves them alone in two cases:
//
//   1. It is proved that no two lanes touch the same bytes by them.
//   2. A compiler cannot relate their addresses, and so must keep their order
//      for each thread's own sake.
//
// Otherwise, if the code shows that lanes meet, both become volatile:
//
//   store %sum, ptr %Own            store volatile %sum, ptr %Own
//   %next = load ptr %Above   -->   %next = load volatile ptr %Above
//
// If it does not show whether they do, the second address gets an offset of
// zero that no compiler knows. That brings back the second case, and costs an
// addition where a volatile access would go past the cache.
//
//   %next = load ptr %Above   -->   %next = load ptr (%Above + load @zero)
//
// Inline PTX cannot be made volatile, so it always gets the zero.
//
// Both give the order of the code. Where ptxas was free to give the original
// another, the kernel is declined.
//
// LLVM's own pipeline and ptxas unroll and inline too, and may reorder what
// they make before anything looks at it. So two more passes come before them.
//
// proteus-keep-loop-order compares the accesses of each loop that is left with
// those of its later iterations. A store that may meet itself there gets a zero
// that differs in each iteration.
//
//   store %v, ptr %Cell   -->   %zero = phi [load @zero], [%zero + load @other]
//                               store %v, ptr (%Cell + %zero)
//
// proteus-keep-call-order forbids inlining the calls that are left, and adds a
// hidden zero to their pointers. Each callee is then looked at by itself.

#include "compiler/transforms/LaneOrder.h"

#include "compiler/analysis/Accesses.h"
#include "compiler/analysis/Independence.h"
#include "compiler/analysis/MathCalls.h"
#include "compiler/analysis/Toolkit.h"
#include "compiler/transforms/Guards.h"
#include "compiler/transforms/Specialization.h"
#include "compiler/transforms/Touches.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace proteus {
namespace {

/// Lanes that meet within so many iterations are taken to mean it.
constexpr int64_t NearbyTrips = 3;
/// The zeros take 8 bytes each of the constant bank.
constexpr unsigned MostZeros = 1024;
constexpr const char *UnknownOrder =
    "lanes of a warp may touch the same bytes in an order that ptxas chose";

void advance(Use &Operand, Value *Step) {
  IRBuilder<> B(cast<Instruction>(Operand.getUser()));
  Operand = Operand->getType()->isPointerTy() ? B.CreatePtrAdd(Operand, Step)
                                              : B.CreateAdd(Operand, Step);
}

Type *stepTypeOf(const Use &Operand) {
  Type *T = Operand->getType();
  return T->isPointerTy() ? cast<Instruction>(Operand.getUser())
                                ->getDataLayout()
                                .getIndexType(T)
                          : T;
}

void addZero(Use &Operand, unsigned &Zeros) {
  IRBuilder<> B(cast<Instruction>(Operand.getUser()));
  advance(Operand, createHiddenZero(B, stepTypeOf(Operand), Zeros++));
}

bool areComparable(const LaneTouch &First, const LaneTouch &Second) {
  return First.Sum && Second.Sum && First.Sum->isComparable(*Second.Sum);
}

class OrderKeeper {
public:
  OrderKeeper(Specialization &S, Function &F, FunctionAnalysisManager &Analyses,
              ArrayRef<Place> Places)
      : S(S), Warp(F, Analyses, S.block()),
        Tree(Analyses.getResult<DominatorTreeAnalysis>(F)),
        Loops(Analyses.getResult<LoopAnalysis>(F)),
        Evolution(Analyses.getResult<ScalarEvolutionAnalysis>(F)),
        Aliases(Analyses.getResult<AAManager>(F)),
        Map(F, Analyses, Warp, Places, S.LoopsAreSettled) {}

  bool run() {
    const DenseSet<const LaneTouch *> Apart = Map.findApart();

    bool Changed = false;
    SmallVector<const LaneTouch *> Moving, Bytewise;
    for (const LaneTouch &First : Map.all()) {
      if (Apart.contains(&First))
        continue;
      for (const LaneTouch *Second : Map.touchesAfter(First))
        Changed |= keep(First, *Second);
      if (meetsItselfLater(First))
        Moving.push_back(&First);
      if (meetsItselfByBytes(First))
        Bytewise.push_back(&First);
    }
    for (Use *Address : Hidden)
      addZero(*Address, S.HiddenZeros);
    for (const LaneTouch *Store : Moving)
      addMovingZero(*Store);
    for (const LaneTouch *Bulk : Bytewise)
      keepBytes(*cast<MemIntrinsic>(Bulk->By));
    return Changed || !Moving.empty() || !Bytewise.empty();
  }

private:
  bool keep(const LaneTouch &First, const LaneTouch &Second) {
    if ((!First.Writes && !Second.Writes) ||
        (First.IsOrdered && Second.IsOrdered) || commute(First, Second) ||
        Warp.isOneLane(*First.By, *Second.By))
      return false;
    const bool Meet = plainlyMeet(First, Second);
    if (!Meet &&
        ((First.By->isVolatile() && Second.By->isVolatile()) ||
         !mayMeetOutOfOrder(First, Second) || differByZero(First, Second)))
      return false;
    // The original's own pairs were judged before a geometry hid the indexes.
    if (S.Built.Block == Extent{} && wasLeftToAssembler(First, Second))
      S.decline(UnknownOrder);
    if (!Meet &&
        (Hidden.contains(First.Address) || Hidden.contains(Second.Address)))
      return false;
    if (!Meet && S.HiddenZeros + Hidden.size() < MostZeros)
      return Hidden.insert(Second.Address);
    makeVolatile(First);
    makeVolatile(Second);
    return true;
  }

  /// Whether all lanes write the same to each byte that they have in common.
  bool commute(const LaneTouch &First, const LaneTouch &Second) const {
    auto Pattern = [&](const LaneTouch &T) -> Value * {
      if (auto *Fill = dyn_cast<MemSetInst>(T.By))
        return Fill->getValue();
      auto *Store = dyn_cast<StoreInst>(T.By);
      return Store && T.Sum && int64_t(Store->getAlign().value()) >= T.Sum->Size
                 ? Store->getValueOperand()
                 : nullptr;
    };
    Value *Stored = Pattern(First);
    return Stored && Stored == Pattern(Second) && Warp.isUniform(Stored);
  }

  bool plainlyMeet(const LaneTouch &First, const LaneTouch &Second) const {
    if (!First.isPlain() || !Second.isPlain() ||
        !areComparable(First, Second) || !First.Sum->Irregular.empty())
      return false;
    // Of one address, some lanes may read what another has stored.
    if (First.Sum->isOneForAllLanes()
            ? !First.Writes || Second.Writes ||
                  Tree.dominates(First.By->getParent(), Second.By->getParent())
            : First.isAt(Second))
      return false;
    return Warp.meet(*First.Sum, *Second.Sum, NearbyTrips);
  }

  /// ptxas moves an access ahead of a store that it knows to be elsewhere, also
  /// in the copies of a loop that it unrolls.
  bool wasLeftToAssembler(const LaneTouch &First,
                          const LaneTouch &Second) const {
    auto IsWeak = [](const LaneTouch &T) {
      return T.isAssembly() ? !T.IsOrdered : T.isPlain();
    };
    return First.Writes && IsWeak(First) && IsWeak(Second) &&
           First.By->getParent() == Second.By->getParent() &&
           First.Position < Second.Position &&
           (movedTogether(First, Second) || keptDistance(First, Second)) &&
           !coincide(First, Second) &&
           (!First.Sum || !Second.Sum || Warp.meet(*First.Sum, *Second.Sum, 0));
  }

  bool mayMeetOutOfOrder(const LaneTouch &First, const LaneTouch &Second) {
    // Only ptxas sees what address such assembly computes.
    if ((First.isAssembly() && !First.Size) ||
        (Second.isAssembly() && !Second.Size))
      return true;
    const Loop *Common = Loops.getLoopFor(First.By->getParent());
    while (Common && !Common->contains(Second.By))
      Common = Common->getParentLoop();
    const bool IsNextTrip = Common && Second.Position < First.Position;
    const bool Folds = First.FoldsInCopies || Second.FoldsInCopies;
    if (IsNextTrip && !Folds && jumps(Second, *Common))
      return false;

    const bool Described = First.Sum && Second.Sum;
    // A thread's load stays before its store. After its store it would skip an
    // access, and so miss the store of a lane with the same address.
    if (coincide(First, Second) && !(IsNextTrip && Second.steps()))
      return (First.Writes &&
              (!Described || Warp.meet(*First.Sum, *Second.Sum, 0))) ||
             (Second.steps() && meetLater(First, Second, Common));
    if (IsNextTrip && movedTogether(First, Second))
      return meetLater(First, Second, Common);
    if (!areComparable(First, Second) && !Folds && !canTellApart(First, Second))
      return false;
    return !Described || Warp.meet(*First.Sum, *Second.Sum);
  }

  /// The loops from \p Innermost outwards whose iterations no barrier parts.
  SmallVector<const Loop *, 2> openLoops(const Loop *Innermost) {
    SmallVector<const Loop *, 2> Found;
    for (const Loop *L = Innermost; L; L = L->getParentLoop()) {
      auto [Parted, IsNew] = HasBarrier.try_emplace(L);
      if (const BasicBlock *Latch = L->getLoopLatch(); IsNew && Latch)
        Parted->second = any_of(L->blocks(), [&](const BasicBlock *Block) {
          return Tree.dominates(Block, Latch) && any_of(*Block, isBarrier);
        });
      if (Parted->second)
        break;
      Found.push_back(L);
    }
    return Found;
  }

  /// The iterations of a loop that may yet be unrolled are compared as copies.
  bool meetLater(const LaneTouch &First, const LaneTouch &Second,
                 const Loop *Common) {
    return S.LoopsAreSettled && any_of(openLoops(Common), [&](const Loop *L) {
             return !First.Sum || !Second.Sum ||
                    Warp.meetLater(*First.Sum, *Second.Sum, *L);
           });
  }

  bool meetsItselfLater(const LaneTouch &T) {
    return T.Writes && !T.IsOrdered && !T.By->isVolatile() &&
           (T.steps() || T.FoldsInCopies) && !commute(T, T) &&
           !Warp.isOneLane(*T.By, *T.By) &&
           meetLater(T, T, Loops.getLoopFor(T.By->getParent()));
  }

  /// Wider units would change which lane gets to a byte first.
  bool meetsItselfByBytes(const LaneTouch &T) const {
    if (!T.Writes || !wentByBytes(*T.By) || commute(T, T))
      return false;
    if (!T.Sum)
      return S.LoopsAreSettled;
    return any_of(Map.touchesBy(*T.By), [&](const LaneTouch *Other) {
      return Other->Object == T.Object &&
             (!Other->Sum || Warp.meetAskew(*T.Sum, *Other->Sum));
    });
  }

  /// Whether nothing relates the address in one iteration to that in the next.
  bool jumps(const LaneTouch &T, const Loop &L) const {
    return Evolution.getLoopDisposition(Evolution.getSCEV(T.address()), &L) ==
               ScalarEvolution::LoopVariant &&
           (!T.Sum ||
            any_of(make_first_range(T.Sum->Irregular), [&](const SCEV *Term) {
              return !Evolution.isLoopInvariant(Term, &L);
            }));
  }

  static bool coincide(const LaneTouch &First, const LaneTouch &Second) {
    if ((isa<MemIntrinsic>(First.By) || isa<MemIntrinsic>(Second.By)) &&
        First.Size != Second.Size)
      return false;
    return First.isAt(Second) || (areComparable(First, Second) &&
                                  First.Sum->Offset == Second.Sum->Offset &&
                                  First.Sum->Loops == Second.Sum->Loops &&
                                  !First.Sum->Wanders && !Second.Sum->Wanders);
  }

  /// Whether the original reaches both from one base, in all its iterations.
  static bool movedTogether(const LaneTouch &First, const LaneTouch &Second) {
    return First.From.Base && First.From.Base == Second.From.Base &&
           First.From.IsSteady && Second.From.IsSteady;
  }

  /// Whether they are as far apart as in the original. Unrolling gives its
  /// copies the origin of the one access.
  static bool keptDistance(const LaneTouch &First, const LaneTouch &Second) {
    if (!First.From.Base || First.From.Base != Second.From.Base)
      return false;
    std::optional<int64_t> Distance;
    if (!First.isAssembly() && !Second.isAssembly())
      Distance = Second.address()->getPointerOffsetFrom(
          First.address(), First.By->getDataLayout());
    if (areComparable(First, Second))
      Distance = Second.Sum->Offset - First.Sum->Offset;
    return Distance == Second.From.Offset - First.From.Offset;
  }

  /// Whether an earlier round has given one a hidden zero that the other lacks.
  bool differByZero(const LaneTouch &First, const LaneTouch &Second) const {
    auto ZerosOf = [&](const LaneTouch &T) {
      SmallPtrSet<const SCEV *, 4> Found;
      SCEVExprContains(Evolution.getSCEV(T.address()), [&](const SCEV *Part) {
        if (const auto *Leaf = dyn_cast<SCEVUnknown>(Part);
            Leaf && isHiddenZero(*Leaf->getValue()))
          Found.insert(Leaf);
        return false;
      });
      return Found;
    };
    return ZerosOf(First) != ZerosOf(Second);
  }

  /// What LLVM says of one thread, as that X and X ^ 1 differ.
  bool canTellApart(const LaneTouch &First, const LaneTouch &Second) {
    auto LocationOf = [](const LaneTouch &T) {
      return MemoryLocation(T.address(),
                            T.Size ? LocationSize::precise(*T.Size)
                                   : LocationSize::afterPointer(),
                            T.By->getAAMetadata());
    };
    return First.address()->getType()->isPointerTy() &&
           Second.address()->getType()->isPointerTy() &&
           Aliases.isNoAlias(LocationOf(First), LocationOf(Second));
  }

  void addMovingZero(const LaneTouch &Store) {
    if (S.HiddenZeros >= MostZeros)
      return makeVolatile(Store);
    Type *Index = stepTypeOf(*Store.Address);
    for (const Loop *L : openLoops(Loops.getLoopFor(Store.By->getParent()))) {
      Value *&Zero = MovingZeros[{L, Index}];
      Zero = Zero ? Zero : createMovingZero(*L, Index);
      advance(*Store.Address, Zero);
    }
  }

  Value *createMovingZero(const Loop &L, Type *Index) {
    BasicBlock *Header = L.getHeader();
    IRBuilder<> B(
        &*Header->getParent()->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    Value *Start = createHiddenZero(B, Index, S.HiddenZeros++);
    Value *Step = createHiddenZero(B, Index, S.HiddenZeros++);
    PHINode *Zero = PHINode::Create(Index, 2, "", Header->begin());
    B.SetInsertPoint(Header->getFirstInsertionPt());
    Value *Next = B.CreateAdd(Zero, Step);
    for (BasicBlock *From : predecessors(Header))
      Zero->addIncoming(L.contains(From) ? Next : Start, From);
    return Zero;
  }

  /// With no length and no alignment to go by, it stays a loop over bytes.
  void keepBytes(MemIntrinsic &Bulk) {
    addZero(Bulk.getLengthUse(), S.HiddenZeros);
    addZero(Bulk.getRawDestUse(), S.HiddenZeros);
    Bulk.setDestAlignment(Align(1));
    forgetOrigin(Bulk);
  }

  void makeVolatile(const LaneTouch &T) {
    Instruction &I = *T.By;
    if (T.isAssembly() && !T.IsOrdered)
      S.decline(UnknownOrder);
    else if (auto *Load = dyn_cast<LoadInst>(&I))
      Load->setVolatile(true);
    else if (auto *Store = dyn_cast<StoreInst>(&I))
      Store->setVolatile(true);
    else if (auto *Bulk = dyn_cast<MemIntrinsic>(&I))
      Bulk->setVolatile(ConstantInt::getTrue(I.getContext()));
  }

  Specialization &S;
  Lanes Warp;
  DominatorTree &Tree;
  LoopInfo &Loops;
  ScalarEvolution &Evolution;
  BatchAAResults Aliases;
  TouchMap Map;
  SmallSetVector<Use *, 8> Hidden;
  DenseMap<const Loop *, bool> HasBarrier;
  DenseMap<std::pair<const Loop *, Type *>, Value *> MovingZeros;
};

bool isOwnCallee(const Function &F, const Specialization &S) {
  return !F.isDeclaration() && &F != &S.Entry && !isHeldMath(&F) &&
         !isFromLibdevice(F) && !F.getName().starts_with("__internal_");
}

bool keepOrder(Specialization &S, Function &F,
               FunctionAnalysisManager &Analyses) {
  // A callee that may yet be inlined does not show what its pointers are.
  if (&F == &S.Entry
          ? S.LanesAreSettled
          : !isOwnCallee(F, S) || !F.hasFnAttribute(Attribute::NoInline))
    return false;
  SmallVector<Place> Places = sharedPlacesOf(F);
  return any_of(Places, std::mem_fn(&Place::Writes)) &&
         OrderKeeper(S, F, Analyses, Places).run();
}

/// Clang reads threadIdx and its like by calls, which would hide from the first
/// look what tells the lanes apart.
void inlineIndexes(Module &M) {
  for (Function &F : M) {
    if (!F.getName().contains("__fetch_builtin_"))
      continue;
    for (User *U : make_early_inc_range(F.users()))
      if (auto *Call = dyn_cast<CallBase>(U);
          Call && Call->getCalledOperand() == &F) {
        InlineFunctionInfo Unused;
        InlineFunction(*Call, Unused);
      }
  }
}

} // namespace

void keepLaneOrder(Specialization &S) {
  S.Llvm.applyToAll(markOrigins);
  inlineIndexes(S.IR);
  S.Llvm.addRewrite(std::bind_front(keepOrder, std::ref(S)));
}

void keepCallOrder(Specialization &S) {
  for (Function &F : S.IR) {
    if (!isOwnCallee(F, S) || sharedPlacesOf(F).empty())
      continue;
    F.removeFnAttr(Attribute::AlwaysInline);
    F.addFnAttr(Attribute::NoInline);
    // LLVM would move a load through a parameter into the caller.
    for (User *U : F.users())
      if (auto *Call = dyn_cast<CallBase>(U))
        for (Use &Pointer : Call->args())
          if (Pointer->getType()->isPointerTy() && isShared(Pointer) &&
              !Call->isByValArgument(Pointer.getOperandNo()) &&
              S.HiddenZeros < MostZeros)
            addZero(Pointer, S.HiddenZeros);
  }
}

void keepLoopOrder(Specialization &S) {
  S.LoopsAreSettled = true;
  S.Llvm.applyToAll(std::bind_front(keepOrder, std::ref(S)));
}

} // namespace proteus
