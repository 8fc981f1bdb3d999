#include "compiler/BindGlobals.h"

#include "compiler/ConstantBank.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/IPO/Internalize.h"

using namespace llvm;
using namespace llvm::NVPTXAS;

namespace proteus {
namespace {

constexpr const char *FromBankAttribute = "proteus.constant";

/// Each with its index in the Bound lists of the payloads.
using Variables = MapVector<GlobalVariable *, uint32_t>;

Variables findVariables(Module &M, ArrayRef<Payload> Payloads) {
  Variables Found;
  uint32_t Next = 0;
  for (const Payload &P : Payloads)
    for (const std::string &Name : P.Bound) {
      if (GlobalVariable *Variable = M.getNamedGlobal(Name))
        Found.insert({Variable, Next});
      ++Next;
    }
  return Found;
}

bool namesConstantSpace(const Instruction &I) {
  auto IsConstantPointer = [](const Value *V) {
    return V->getType()->isPointerTy() &&
           V->getType()->getPointerAddressSpace() == ADDRESS_SPACE_CONST;
  };
  const auto *Call = dyn_cast<CallBase>(&I);
  return IsConstantPointer(&I) ||
         (Call && Call->getIntrinsicID() == Intrinsic::nvvm_isspacep_const) ||
         (Call && Call->isInlineAsm() &&
          cast<InlineAsm>(Call->getCalledOperand())
              ->getAsmString()
              .contains(".const"));
}

void moveToGlobalMemory(GlobalVariable &Old) {
  auto *New = new GlobalVariable(
      *Old.getParent(), Old.getValueType(), Old.isConstant(), Old.getLinkage(),
      Old.hasInitializer() ? Old.getInitializer() : nullptr, "", nullptr,
      GlobalValue::NotThreadLocal, ADDRESS_SPACE_GLOBAL);
  New->copyAttributesFrom(&Old);
  New->takeName(&Old);
  // Clang casts each use to a generic pointer, and the two casts fold.
  Old.replaceAllUsesWith(ConstantExpr::getAddrSpaceCast(New, Old.getType()));
  Old.eraseFromParent();
}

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

/// Keeps the constants that need no binding, and drops what is unused.
void removeUnbound(Variables &All) {
  // A copy that holds addresses would need them at load time.
  for (auto [Variable, Index] : All)
    if (Variable->hasInitializer() &&
        Variable->getInitializer()->needsRelocation())
      Variable->setInitializer(nullptr);
  All.remove_if([](auto &Entry) {
    GlobalVariable &Variable = *Entry.first;
    Variable.setSection("");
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
}

/// Once a constant is only an address, this is what keeps it in the read-only
/// cache.
void markLoadsOfConstants(Function &F) {
  for (Instruction &I : instructions(F)) {
    auto *Load = dyn_cast<LoadInst>(&I);
    if (!Load || !Load->isSimple())
      continue;
    SmallVector<const Value *> Objects;
    getUnderlyingObjects(Load->getPointerOperand(), Objects, nullptr, 0);
    if (all_of(Objects, [](const Value *Object) {
          const auto *Variable = dyn_cast<GlobalVariable>(Object);
          return Variable && Variable->isConstant();
        }))
      Load->setMetadata(LLVMContext::MD_invariant_load,
                        MDNode::get(F.getContext(), {}));
  }
}

void bindTo(GlobalVariable &Variable, GlobalVariable &Table, unsigned Index) {
  Constant *Global = &Variable;
  convertUsersOfConstantsToInstructions(Global);
  DenseMap<Function *, LoadInst *> Addresses;
  for (Use &U : make_early_inc_range(Variable.uses())) {
    auto *User = dyn_cast<Instruction>(U.getUser());
    if (!User)
      continue;
    LoadInst *&Address = Addresses[User->getFunction()];
    if (!Address) {
      IRBuilder<> B(
          &*User->getFunction()->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
      Address = B.CreateLoad(
          Variable.getType(),
          B.CreateConstInBoundsGEP2_32(Table.getValueType(), &Table, 0, Index));
      Address->setMetadata(
          LLVMContext::MD_align,
          MDNode::get(B.getContext(),
                      ConstantAsMetadata::get(B.getInt64(
                          Variable.getAlign().valueOrOne().value()))));
    }
    U.set(Address);
  }
}

} // namespace

Status prepareGlobals(Function &Kernel, ArrayRef<Payload> Payloads) {
  Module &M = *Kernel.getParent();
  Variables Bound = findVariables(M, Payloads);
  for (auto [Variable, Index] : Bound) {
    Variable->setLinkage(GlobalValue::ExternalLinkage);
    // LLVM would raise the alignment of a constant that is defined here, unless
    // it has a section.
    Variable->setSection("bound");
  }
  internalizeModule(M, [&](const GlobalValue &Global) {
    return &Global == &Kernel || Bound.contains(const_cast<GlobalVariable *>(
                                     dyn_cast<GlobalVariable>(&Global)));
  });

  bool HasConstantBank = false;
  for (auto [Variable, Index] : Bound) {
    if (Variable->getAddressSpace() == ADDRESS_SPACE_CONST) {
      HasConstantBank = true;
      Variable->addAttribute(FromBankAttribute);
    }
    if (Variable->getAddressSpace() != ADDRESS_SPACE_GLOBAL)
      moveToGlobalMemory(*Variable);
  }
  for (Function &F : M) {
    if (HasConstantBank && any_of(instructions(F), namesConstantSpace))
      return Failure{"uses the constant address space"};
    // A switch would become a table of addresses that are not known yet.
    if (!Bound.empty() && !F.isDeclaration())
      F.addFnAttr("no-jump-tables", "true");
  }
  return {};
}

void copyConstants(Job &J, Function &Kernel,
                   FunctionAnalysisManager &Analyses) {
  Variables Bound = findVariables(*J.IR, J.Payloads);
  SmallVector<GlobalVariable *> Candidates;
  for (auto [Variable, Index] : Bound)
    if (Variable->hasAttribute(FromBankAttribute) &&
        !Variable->hasInitializer())
      Candidates.push_back(Variable);
  if (Candidates.empty())
    return;
  Artifact &Built = J.Result.Built;
  for (auto [Variable, Loads] :
       findCostlyConstants(Kernel, Candidates, Analyses)) {
    Built.ConstantLoads.push_back(Loads);
    if (Built.Copies.size() == J.Request.Shape.CopiedConstants)
      continue;
    Built.Copies.push_back(
        {Bound[Variable],
         "__proteus_constant_" + std::to_string(Built.Copies.size())});
    readFromCopy(*Variable, Built.Copies.back().Name);
  }
}

Expected<std::vector<uint32_t>> bindGlobals(Module &M,
                                            ArrayRef<Payload> Payloads) {
  Variables Bound = findVariables(M, Payloads);
  removeUnbound(Bound);
  std::vector<uint32_t> Indexes;
  if (Bound.empty())
    return Indexes;
  for_each(M, markLoadsOfConstants);

  auto *Type = ArrayType::get(
      PointerType::get(M.getContext(), ADDRESS_SPACE_GLOBAL), Bound.size());
  auto *Table = new GlobalVariable(
      M, Type, true, GlobalValue::ExternalLinkage, Constant::getNullValue(Type),
      BoundTableName, nullptr, GlobalValue::NotThreadLocal, ADDRESS_SPACE_CONST,
      /*isExternallyInitialized=*/true);
  Table->setAlignment(Align(16));
  for (auto [Variable, Index] : Bound) {
    bindTo(*Variable, *Table, Indexes.size());
    Indexes.push_back(Index);
    Variable->removeDeadConstantUsers();
    if (!Variable->use_empty())
      return Failure{"a constant holds a variable's address"};
    Variable->eraseFromParent();
  }
  return Indexes;
}

} // namespace proteus
