// The claim is only "these accesses do not overlap those", in scoped alias
// metadata on plain loads and stores whose address plainly comes from one
// pointer. All else is left without metadata, and so may touch anything:
// pointers loaded from memory, variables, calls, barriers, atomics, volatile.
// The noalias attribute would claim more, and moves loads across barriers.

#include "compiler/Pointers.h"

#include "compiler/Libdevice.h"
#include "compiler/Offsets.h"
#include "compiler/Specialize.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace proteus {
namespace {

constexpr unsigned Alignment = 16;

struct Access {
  Value *Address;
  std::optional<uint64_t> Size;
  bool Writes;
};

SmallVector<Access, 2> accessesOf(Instruction &I) {
  auto SizeOf = [&](Value *V) -> uint64_t {
    return I.getDataLayout().getTypeStoreSize(V->getType());
  };
  if (auto *Load = dyn_cast<LoadInst>(&I))
    return {{Load->getPointerOperand(), SizeOf(Load), false}};
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return {
        {Store->getPointerOperand(), SizeOf(Store->getValueOperand()), true}};
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I))
    return {{I.getOperand(0), SizeOf(I.getOperand(1)), true}};
  auto *Bulk = dyn_cast<MemIntrinsic>(&I);
  if (!Bulk)
    return {};
  std::optional<uint64_t> Size;
  if (auto *Length = dyn_cast<ConstantInt>(Bulk->getLength()))
    Size = Length->getZExtValue();
  SmallVector<Access, 2> Both{{Bulk->getRawDest(), Size, true}};
  if (auto *Copy = dyn_cast<MemTransferInst>(Bulk))
    Both.push_back({Copy->getRawSource(), Size, false});
  return Both;
}

SmallVector<const Value *, 2> objectsOf(const Value *Address) {
  SmallVector<const Value *, 2> Objects;
  getUnderlyingObjects(Address, Objects, nullptr, 0);
  return Objects;
}

/// Local, parameter or shared memory, which no pointer argument can reach.
bool isOnChip(const Value *Address) {
  return all_of(objectsOf(Address), [](const Value *Object) {
    const auto *Param = dyn_cast<Argument>(Object);
    return isa<AllocaInst>(Object) || (Param && Param->hasByValAttr()) ||
           Object->getType()->getPointerAddressSpace() ==
               NVPTXAS::ADDRESS_SPACE_SHARED;
  });
}

/// Whether \p Call neither writes the program's global memory nor sees what
/// anyone outside this launch writes.
bool isBenign(const CallBase &Call) {
  if (Call.onlyReadsMemory() || Call.onlyAccessesInaccessibleMemory() ||
      isa<LifetimeIntrinsic>(Call))
    return !Call.isInlineAsm() || Call.doesNotAccessMemory();
  StringRef Name = Call.getCalledOperand()->getName();
  if (Name.starts_with("llvm.nvvm.barrier.cta") ||
      is_contained(
          {"llvm.nvvm.bar.warp.sync", "llvm.trap", "vprintf", "__assertfail"},
          Name))
    return true;
  return Call.onlyAccessesArgMemory() && !Name.starts_with("llvm.nvvm.") &&
         all_of(Call.args(), [](const Value *Arg) {
           return !Arg->getType()->isPointerTy() || isOnChip(Arg);
         });
}

bool synchronizes(Instruction &I) {
  SmallVector<Access, 2> Accesses = accessesOf(I);
  if (Accesses.empty()) {
    auto *Call = dyn_cast<CallBase>(&I);
    return Call ? !isBenign(*Call) : isa<FenceInst>(I);
  }
  // An atomic whose result is not used only writes.
  bool Observes = I.isVolatile() || (I.isAtomic() && !I.use_empty());
  return Observes && !isOnChip(Accesses.front().Address);
}

/// The one value in \p Kernel that stands for the pointer of \p Fact, or null.
Value *findRoot(Function &Kernel, const PointerFact &Fact) {
  Argument *Param = Kernel.getArg(Fact.Param);
  if (!Param->hasByValAttr())
    return Param->getType()->isPointerTy() ? Param : nullptr;

  LoadInst *Root = nullptr;
  for (Instruction &I : make_early_inc_range(instructions(Kernel))) {
    auto *Load = dyn_cast<LoadInst>(&I);
    int64_t Offset = 0;
    if (!Load || !Load->isSimple() || Load->getType() != Param->getType() ||
        argumentAt(Load->getPointerOperand(), Offset) != Param ||
        Offset != Fact.Offset)
      continue;
    if (!Root) {
      IRBuilder<> Builder(
          &*Kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
      Root = Builder.CreateAlignedLoad(Load->getType(),
                                       Builder.CreateConstInBoundsGEP1_64(
                                           Builder.getInt8Ty(), Param, Offset),
                                       Load->getAlign());
    }
    Load->replaceAllUsesWith(Root);
    Load->eraseFromParent();
  }
  return Root;
}

void declareAligned(Value &Root) {
  LLVMContext &Context = Root.getContext();
  if (auto *Param = dyn_cast<Argument>(&Root)) {
    if (Param->getParamAlign().valueOrOne() < Alignment)
      Param->addAttr(Attribute::getWithAlignment(Context, Align(Alignment)));
    return;
  }
  cast<LoadInst>(Root).setMetadata(
      LLVMContext::MD_align,
      MDNode::get(Context, ConstantAsMetadata::get(ConstantInt::get(
                               Type::getInt64Ty(Context), Alignment))));
}

class FactApplier {
public:
  FactApplier(Function &Kernel, ArrayRef<PointerFact> Facts)
      : Kernel(Kernel), Facts(Facts), Footprints(Facts.size()) {
    for (auto [Index, Fact] : enumerate(Facts))
      if (Value *Root = findRoot(Kernel, Fact))
        Roots[Root] = Index;
  }

  std::vector<Footprint> run(FunctionAnalysisManager &Analyses) {
    OffsetBounds Bounds(Kernel, Analyses);
    for (Instruction &I : instructions(Kernel))
      survey(I, Bounds);
    tag();
    for (auto [Root, Index] : Roots)
      if (Facts[Index].Aligned)
        declareAligned(*Root);
    return std::move(Footprints);
  }

private:
  /// The groups that one instruction accesses.
  using Groups = SmallVector<uint8_t, 2>;

  void survey(Instruction &I, OffsetBounds &Bounds) {
    OthersMayWrite |= synchronizes(I);
    Groups Touched;
    SmallVector<Access, 2> Accesses = accessesOf(I);
    bool Traced = !Accesses.empty() && !I.isAtomic() && !I.isVolatile();
    for (const Access &A : Accesses) {
      if (isOnChip(A.Address))
        continue;
      SmallVector<const Value *, 2> Objects = objectsOf(A.Address);
      auto *Root = Objects.size() == 1
                       ? Roots.find(const_cast<Value *>(Objects.front()))
                       : Roots.end();
      if (Root == Roots.end()) {
        Traced = false;
        OthersMayWrite |= A.Writes;
        continue;
      }
      record(Footprints[Root->second], A,
             Bounds.offset(*A.Address, *Root->first, I));
      Touched.push_back(Facts[Root->second].Group);
      Written[Touched.back()] |= A.Writes;
    }
    if (Traced)
      Tagged.emplace_back(&I, Touched);
  }

  static void record(Footprint &Print, const Access &A,
                     const ConstantRange &Offset) {
    int64_t Begin = Offset.getSignedMin().getSExtValue();
    int64_t End = INT64_MAX;
    if (A.Size && *A.Size < INT64_MAX)
      End = checkedAdd<int64_t>(Offset.getSignedMax().getSExtValue(), *A.Size)
                .value_or(INT64_MAX);
    bool First = !Print.Read && !Print.Written;
    Print.Begin = First ? Begin : std::min(Print.Begin, Begin);
    Print.End = First ? End : std::max(Print.End, End);
    (A.Writes ? Print.Written : Print.Read) = true;
  }

  void tag() {
    LLVMContext &Context = Kernel.getContext();
    MDBuilder Builder(Context);
    MDNode *Domain = Builder.createAnonymousAliasScopeDomain("arguments");
    // Reads need no scope of their own, which keeps the lists short.
    MapVector<uint8_t, Metadata *> Scopes;
    Metadata *ReadOnly = Builder.createAnonymousAliasScope(Domain, "read");
    for (auto [Group, IsWritten] : Written)
      Scopes[Group] =
          IsWritten ? Builder.createAnonymousAliasScope(Domain) : ReadOnly;

    for (auto &[I, Touched] : Tagged) {
      SmallSetVector<Metadata *, 8> Own, Others;
      for (uint8_t Group : Touched)
        Own.insert(Scopes[Group]);
      for (auto [Group, Scope] : Scopes)
        if (!Own.contains(Scope))
          Others.insert(Scope);
      for (auto [Kind, List] : {std::pair(LLVMContext::MD_alias_scope, &Own),
                                std::pair(LLVMContext::MD_noalias, &Others)})
        if (!List->empty())
          I->setMetadata(Kind, MDNode::concatenate(
                                   I->getMetadata(Kind),
                                   MDNode::get(Context, List->getArrayRef())));
      // This gives loads through the read-only cache.
      if (isa<LoadInst>(I) && Own.contains(ReadOnly) && !OthersMayWrite)
        I->setMetadata(LLVMContext::MD_invariant_load,
                       MDNode::get(Context, {}));
    }
  }

  Function &Kernel;
  ArrayRef<PointerFact> Facts;
  std::vector<Footprint> Footprints;
  MapVector<Value *, unsigned> Roots;
  SmallVector<std::pair<Instruction *, Groups>> Tagged;
  MapVector<uint8_t, bool> Written; ///< For each group that is accessed.
  /// Whether memory may change other than through the footprints.
  bool OthersMayWrite = false;
};

} // namespace

std::vector<Footprint> applyPointerFacts(Function &Kernel,
                                         ArrayRef<PointerFact> Facts,
                                         FunctionAnalysisManager &Analyses) {
  if (Facts.empty())
    return {};
  return FactApplier(Kernel, Facts).run(Analyses);
}

bool synchronizes(const Module &M) {
  return any_of(M, [](const Function &F) {
    return !isHeldMath(&F) && !F.getName().starts_with("__internal_") &&
           any_of(instructions(F), [](const Instruction &I) {
             return synchronizes(const_cast<Instruction &>(I));
           });
  });
}

} // namespace proteus
