#include "compiler/BindGlobals.h"

#include "format/Request.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/IPO/Internalize.h"

using namespace llvm;

namespace proteus {
namespace {

/// Whether a private copy of the constant at \p Pointer would do.
bool addressIsUnobserved(const Value &Pointer,
                         SmallPtrSetImpl<const Value *> &Seen) {
  return !Seen.insert(&Pointer).second ||
         all_of(Pointer.users(), [&](const User *U) {
           if (isa<GEPOperator, AddrSpaceCastOperator, PHINode, SelectInst>(U))
             return addressIsUnobserved(*U, Seen);
           return isa<LoadInst, MemTransferInst>(U);
         });
}

/// Replaces \p Old, a pointer in another address space, by the global pointer
/// \p New.
void replacePointer(Value &Old, Value &New, bool ReadOnly, Function &Within) {
  for (Use &U : make_early_inc_range(Old.uses())) {
    auto *User = dyn_cast<Instruction>(U.getUser());
    if (!User || User->getFunction() != &Within)
      continue;
    auto *Phi = dyn_cast<PHINode>(User);
    IRBuilder<> Builder(Phi ? Phi->getIncomingBlock(U)->getTerminator() : User);
    if (auto *Step = dyn_cast<GetElementPtrInst>(User)) {
      SmallVector<Value *> Indexes(Step->indices());
      replacePointer(*Step,
                     *Builder.CreateGEP(Step->getSourceElementType(), &New,
                                        Indexes, "", Step->getNoWrapFlags()),
                     ReadOnly, Within);
      Step->eraseFromParent();
    } else if (isa<LoadInst>(User)) {
      U.set(&New);
      if (ReadOnly && !User->isVolatile())
        User->setMetadata(LLVMContext::MD_invariant_load,
                          MDNode::get(User->getContext(), {}));
    } else if (isa<AddrSpaceCastInst>(User)) {
      replacePointer(*User, New, ReadOnly, Within);
      User->eraseFromParent();
    } else {
      Value *Generic = Builder.CreateAddrSpaceCast(&New, Builder.getPtrTy());
      U.set(Old.getType() == New.getType()
                ? &New
                : Builder.CreateAddrSpaceCast(Generic, Old.getType()));
    }
  }
}

void bindTo(GlobalVariable &Variable, GlobalVariable &Table, unsigned Index) {
  Constant *Global = &Variable;
  convertUsersOfConstantsToInstructions(Global);
  SmallSetVector<Function *, 4> Users;
  for (User *U : Variable.users())
    if (auto *I = dyn_cast<Instruction>(U))
      Users.insert(I->getFunction());

  for (Function *F : Users) {
    IRBuilder<> Builder(&*F->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    LoadInst *Address =
        Builder.CreateLoad(Table.getValueType()->getArrayElementType(),
                           Builder.CreateConstInBoundsGEP2_32(
                               Table.getValueType(), &Table, 0, Index));
    Address->setMetadata(
        LLVMContext::MD_align,
        MDNode::get(F->getContext(),
                    ConstantAsMetadata::get(Builder.getInt64(
                        Variable.getAlign().valueOrOne().value()))));
    replacePointer(Variable, *Address, Variable.isConstant(), *F);
  }
}

} // namespace

void internalizeAround(Function &Kernel, ArrayRef<Payload> Payloads) {
  Module &M = *Kernel.getParent();
  StringSet<> Kept{Kernel.getName()};
  for (const Payload &P : Payloads)
    for (const std::string &Name : P.Bound)
      if (GlobalVariable *Variable = M.getNamedGlobal(Name)) {
        Kept.insert(Name);
        Variable->setLinkage(GlobalValue::ExternalLinkage);
      }
  internalizeModule(M, [&](const GlobalValue &Global) {
    return Kept.contains(Global.getName());
  });
}

std::vector<uint32_t> bindGlobals(Module &M, ArrayRef<Payload> Payloads) {
  MapVector<GlobalVariable *, uint32_t> Bound;
  uint32_t Next = 0;
  for (const Payload &P : Payloads)
    for (const std::string &Name : P.Bound) {
      if (GlobalVariable *Variable = M.getNamedGlobal(Name))
        Bound.insert({Variable, Next});
      ++Next;
    }

  // A copy that holds addresses would need them at load time.
  auto HoldsAddresses = [](GlobalVariable *Variable) {
    return Variable->getInitializer()->needsRelocation();
  };
  for (auto [Variable, Index] : Bound)
    if (Variable->hasInitializer() && HoldsAddresses(Variable))
      Variable->setInitializer(nullptr);
  Bound.remove_if([](auto &Entry) {
    GlobalVariable &Variable = *Entry.first;
    Variable.removeDeadConstantUsers();
    SmallPtrSet<const Value *, 16> Seen;
    if (Variable.use_empty())
      Variable.eraseFromParent();
    else if (Variable.hasInitializer() && addressIsUnobserved(Variable, Seen))
      Variable.setLinkage(GlobalValue::InternalLinkage);
    else
      return false;
    return true;
  });
  if (Bound.empty())
    return {};

  auto *Type = ArrayType::get(
      PointerType::get(M.getContext(), NVPTXAS::ADDRESS_SPACE_GLOBAL),
      Bound.size());
  auto *Table = new GlobalVariable(
      M, Type, true, GlobalValue::ExternalLinkage, Constant::getNullValue(Type),
      BoundTableName, nullptr, GlobalValue::NotThreadLocal,
      NVPTXAS::ADDRESS_SPACE_CONST, /*isExternallyInitialized=*/true);
  std::vector<uint32_t> Indexes;
  for (auto [Variable, Index] : Bound) {
    bindTo(*Variable, *Table, Indexes.size());
    Indexes.push_back(Index);
    Variable->setInitializer(nullptr);
    Variable->removeDeadConstantUsers();
    if (Variable->use_empty())
      Variable->eraseFromParent();
  }
  return Indexes;
}

} // namespace proteus
