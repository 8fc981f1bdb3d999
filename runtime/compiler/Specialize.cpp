#include "compiler/Specialize.h"

#include "format/Payload.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace proteus {
namespace {

constexpr const char *MergedMark = "proteus.merged";

Constant *fromBytes(StringRef Bytes, Type *T, const DataLayout &Layout) {
  if (T->isIntegerTy(1))
    return ConstantInt::get(T, Bytes[0] != 0);
  return ConstantFoldLoadFromConst(
      ConstantDataArray::getString(T->getContext(), Bytes, false), T, Layout);
}

void storeBytes(IRBuilder<> &Builder, Value *Base, const KnownBytes &Known) {
  Module &M = *Builder.GetInsertBlock()->getModule();
  Constant *Data =
      ConstantDataArray::getString(M.getContext(), Known.Bytes, false);
  auto *Source = new GlobalVariable(M, Data->getType(), true,
                                    GlobalValue::PrivateLinkage, Data, "known");
  Source->setAlignment(Align(16));
  Source->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  Builder.CreateMemCpy(
      Builder.CreateConstInBoundsGEP1_64(Builder.getInt8Ty(), Base,
                                         Known.Offset),
      commonAlignment(Base->getPointerAlignment(M.getDataLayout()),
                      Known.Offset),
      Source, Align(1), Known.Bytes.size());
}

/// The calls to ParameterMark, by the position of their parameter.
SmallDenseMap<unsigned, CallInst *> findMarks(Function &Entry) {
  SmallDenseMap<unsigned, CallInst *> Marks;
  if (Function *Mark = Entry.getParent()->getFunction(ParameterMark))
    for (User *U : Mark->users()) {
      auto *Call = cast<CallInst>(U);
      Marks[cast<ConstantInt>(Call->getArgOperand(0))->getZExtValue()] = Call;
    }
  return Marks;
}

bool isOnlyRead(const Value &Pointer, SmallPtrSetImpl<const Value *> &Seen) {
  return !Seen.insert(&Pointer).second ||
         all_of(Pointer.uses(), [&](const Use &U) {
           const User *By = U.getUser();
           if (isa<GetElementPtrInst, AddrSpaceCastInst, PHINode, SelectInst>(
                   By))
             return isOnlyRead(*By, Seen);
           if (const auto *Call = dyn_cast<CallBase>(By))
             return Call->isDataOperand(&U) &&
                    Call->onlyReadsMemory(U.getOperandNo()) &&
                    Call->doesNotCapture(U.getOperandNo());
           return isa<LoadInst, ICmpInst>(By);
         });
}

} // namespace

Argument *argumentAt(Value *Pointer, int64_t &Offset) {
  auto *Start = dyn_cast<Argument>(getUnderlyingObject(Pointer, 0));
  if (!Start ||
      GetPointerBaseWithConstantOffset(
          Pointer, Offset, Start->getParent()->getDataLayout()) != Start)
    return nullptr;
  return Start;
}

void KnownMemory::add(const Argument &Root, const KnownBytes &Known) {
  Roots[&Root].push_back(&Known);
}

bool KnownMemory::covers(const Value *Pointer) const {
  return Roots.contains(getUnderlyingObject(Pointer, 0));
}

Value *KnownMemory::valueOf(LoadInst &Load) const {
  int64_t Begin = 0;
  auto Root = Roots.find(argumentAt(Load.getPointerOperand(), Begin));
  if (Root == Roots.end() || !Load.isSimple())
    return nullptr;
  const DataLayout &Layout = Load.getDataLayout();
  int64_t Size = Layout.getTypeStoreSize(Load.getType());
  std::string Bytes(Size, '\0'), Unknown(Size, '\xff');
  for (const KnownBytes *Known : Root->second) {
    int64_t First = std::max<int64_t>(Begin, Known->Offset);
    int64_t End =
        std::min<int64_t>(Begin + Size, Known->Offset + Known->Bytes.size());
    for (int64_t At = First; At < End; ++At) {
      Bytes[At - Begin] = Known->Bytes[At - Known->Offset];
      Unknown[At - Begin] = '\0';
    }
  }
  int64_t Missing = count(Unknown, '\xff');
  if (Missing == 0)
    return fromBytes(Bytes, Load.getType(), Layout);

  // A struct that moves in a register may be known in part.
  if (Missing == Size || !Load.getType()->isIntegerTy() ||
      Load.hasMetadata(MergedMark))
    return nullptr;
  IRBuilder<> Builder(&Load);
  Instruction *Copy = Builder.Insert(Load.clone());
  Copy->setMetadata(MergedMark, MDNode::get(Load.getContext(), {}));
  return Builder.CreateOr(
      Builder.CreateAnd(Copy, fromBytes(Unknown, Load.getType(), Layout)),
      fromBytes(Bytes, Load.getType(), Layout));
}

bool KnownMemory::fold(Function &F) const {
  bool Changed = false;
  if (Roots.empty())
    return false;
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Load = dyn_cast<LoadInst>(&I))
      if (Value *Known = valueOf(*Load)) {
        Load->replaceAllUsesWith(Known);
        Load->eraseFromParent();
        Changed = true;
      }
  return Changed;
}

void findHostRegions(Function &Entry, ArrayRef<KnownBytes> Known,
                     KnownMemory &Memory) {
  SmallDenseMap<unsigned, CallInst *> Marks = findMarks(Entry);
  for (const KnownBytes &Bytes : Known) {
    CallInst *Mark = Marks.lookup(Bytes.Param);
    if (!Mark || !Bytes.Immutable)
      continue;
    Value *Storage = Mark->getArgOperand(1);
    if (!Bytes.Indirect) {
      if (auto *InMemory = dyn_cast<Argument>(Storage))
        Memory.add(*InMemory, Bytes);
      continue;
    }
    for (User *U : Storage->users())
      if (auto *Store = dyn_cast<StoreInst>(U);
          Store && Store->getPointerOperand() == Storage)
        if (auto *Pointer = dyn_cast<Argument>(Store->getValueOperand());
            Pointer && Store->getParent() == Mark->getParent() &&
            Store->comesBefore(Mark))
          Memory.add(*Pointer, Bytes);
  }
}

void fixHostParameters(Function &Entry, ArrayRef<KnownBytes> Known) {
  SmallDenseMap<unsigned, CallInst *> Marks = findMarks(Entry);
  for (const KnownBytes &Bytes : Known)
    if (CallInst *Mark = Marks.lookup(Bytes.Param); Mark && !Bytes.Indirect) {
      IRBuilder<> Builder(Mark);
      storeBytes(Builder, Mark->getArgOperand(1), Bytes);
    }
  for (auto [Position, Mark] : Marks)
    Mark->eraseFromParent();
}

void fixKernelScalars(Function &Kernel, ArrayRef<KnownBytes> Known) {
  const DataLayout &Layout = Kernel.getDataLayout();
  for (const KnownBytes &Bytes : Known) {
    Argument *Param = Kernel.getArg(Bytes.Param);
    if (!Bytes.Indirect && !Param->hasByValAttr() && Bytes.Offset == 0 &&
        Bytes.Bytes.size() == Layout.getTypeStoreSize(Param->getType()))
      if (Constant *Value = fromBytes(Bytes.Bytes, Param->getType(), Layout))
        Param->replaceAllUsesWith(Value);
  }
}

void fixKernelObjects(Function &Kernel, ArrayRef<KnownBytes> Known,
                      KnownMemory &Memory) {
  for (Argument &Param : Kernel.args()) {
    auto OfParam = make_filter_range(Known, [&](const KnownBytes &Bytes) {
      return Bytes.Param == Param.getArgNo() &&
             Bytes.Indirect != Param.hasByValAttr();
    });
    SmallPtrSet<const Value *, 32> Seen;
    if (!Param.hasByValAttr() || Param.hasAttribute("nvvm.grid_constant") ||
        isOnlyRead(Param, Seen)) {
      // No copy is made, since indexing one would need local memory.
      for (const KnownBytes &Bytes : OfParam)
        Memory.add(Param, Bytes);
    } else {
      // The code generator would make this copy too.
      IRBuilder<> Builder(&Kernel.getEntryBlock(),
                          Kernel.getEntryBlock().begin());
      Type *Object = Param.getParamByValType();
      AllocaInst *Copy = Builder.CreateAlloca(Object);
      Copy->setAlignment(
          std::max(Copy->getAlign(), Param.getParamAlign().valueOrOne()));
      Param.replaceAllUsesWith(Copy);
      Builder.CreateMemCpy(Copy, Copy->getAlign(), &Param,
                           Param.getParamAlign(),
                           Kernel.getDataLayout().getTypeAllocSize(Object));
      for (const KnownBytes &Bytes : OfParam)
        storeBytes(Builder, Copy, Bytes);
    }
    // With these, LLVM reads the parameter in place of a copy never written.
    if (Param.hasByValAttr() && !Param.hasAttribute(Attribute::ReadNone)) {
      Param.addAttr(Attribute::NoAlias);
      Param.addAttr(Attribute::ReadOnly);
    }
  }
}

} // namespace proteus
