#include "compiler/IRModulePayloads.h"

#include "compiler/TextPayload.h"
#include "compiler/analysis/Waits.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace proteus {
namespace {

/// Whether a variant must use the module's own \p Variable, and not a copy.
bool isBound(const GlobalVariable &Variable) {
  return Variable.getAddressSpace() != NVPTXAS::ADDRESS_SPACE_SHARED &&
         !(Variable.isConstant() && Variable.hasDefinitiveInitializer() &&
           Variable.hasGlobalUnnamedAddr() &&
           !Variable.getInitializer()->needsRelocation());
}

/// A copy of \p Kernel and of what it uses, with bound variables left
/// undefined.
std::unique_ptr<Module> extract(const Function &Kernel) {
  std::unique_ptr<Module> Copy = CloneModule(*Kernel.getParent());
  removeFromUsedLists(*Copy, [](Constant *) { return true; });
  for (Function &F : *Copy)
    if (!F.isDeclaration()) {
      F.setComdat(nullptr);
      F.setLinkage(F.getName() == Kernel.getName()
                       ? GlobalValue::ExternalLinkage
                       : GlobalValue::InternalLinkage);
    }
  for (GlobalVariable &Variable : Copy->globals())
    if (isBound(Variable)) {
      Variable.setInitializer(nullptr);
      Variable.setComdat(nullptr);
      Variable.setLinkage(GlobalValue::ExternalLinkage);
    } else if (Variable.hasInitializer()) {
      Variable.setLinkage(GlobalValue::InternalLinkage);
    }
  ModuleAnalysisManager Unused;
  GlobalDCEPass().run(*Copy, Unused);
  return Copy;
}

/// Why code in \p M cannot move to another module, or nothing.
StringRef findObstacle(const Module &M) {
  if (!M.getModuleInlineAsm().empty() || !M.alias_empty())
    return "module assembly or an alias";
  if (any_of(M.globals(), [](const GlobalVariable &Variable) {
        return isBound(Variable) &&
               (!Variable.hasName() ||
                Variable.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_GENERIC);
      }))
    return "a variable has no name or no address space";
  for (const Function &F : M) {
    if (F.hasAddressTaken())
      return "function address escapes";
    for (const Instruction &I : instructions(F))
      if (const auto *Call = dyn_cast<CallBase>(&I);
          Call && (Call->isIndirectCall() || Call->isInlineAsm()))
        return Call->isInlineAsm() ? "inline assembly" : "indirect call";
  }
  return {};
}

/// Keeps the slots that are like those of C++ parameters.
void keepPlainSlots(const Function &Kernel, std::vector<Slot> &Slots) {
  std::erase_if(Slots, [&](const Slot &S) {
    const Argument &Param = *Kernel.getArg(S.Param);
    Type *T = Param.getType();
    if (Param.hasByValAttr())
      return S.Size > sizeof(uint64_t);
    if (T->isPointerTy())
      return T->getPointerAddressSpace() > NVPTXAS::ADDRESS_SPACE_GLOBAL;
    return S.Size > sizeof(uint64_t) ||
           !(T->isIntegerTy() || T->isFloatingPointTy()) ||
           T->getPrimitiveSizeInBits() != 8 * S.Size;
  });
  Slots.resize(std::min(Slots.size(), MaxWatched));
}

void noteLaunchShapeUse(const Module &M, Payload &P) {
  for (const Function &F : M) {
    Intrinsic::ID Id = F.getIntrinsicID();
    P.GridAxes |= (Id == Intrinsic::nvvm_read_ptx_sreg_nctaid_x ? 1 : 0) |
                  (Id == Intrinsic::nvvm_read_ptx_sreg_nctaid_y ? 2 : 0) |
                  (Id == Intrinsic::nvvm_read_ptx_sreg_nctaid_z ? 4 : 0);
    P.UsesClusters |= F.isDeclaration() && F.getName().contains("cluster");
  }
}

/// The table is not constant, so the optimizer cannot assume that it sees every
/// use of the variables in it.
GlobalVariable *addTable(Module &M, const Payload &P) {
  auto *Pointer = PointerType::getUnqual(M.getContext());
  SmallVector<Constant *> Addresses;
  for (const std::string &Name : P.Bound)
    Addresses.push_back(ConstantExpr::getPointerBitCastOrAddrSpaceCast(
        M.getNamedGlobal(Name), Pointer));
  Addresses.push_back(ConstantPointerNull::get(Pointer));
  auto *Type = ArrayType::get(Pointer, Addresses.size());
  return new GlobalVariable(M, Type, false, GlobalValue::ExternalLinkage,
                            ConstantArray::get(Type, Addresses), P.Table,
                            nullptr, GlobalValue::NotThreadLocal,
                            NVPTXAS::ADDRESS_SPACE_GLOBAL, true);
}

} // namespace

std::string makeKernelPayloads(Module &M, StringRef Gpu, StringRef Features) {
  std::string Encoded;
  unsigned Count = 0;
  for (Function &Original : M) {
    if (Original.isDeclaration() || !Original.hasKernelCallingConv() ||
        !Original.hasName())
      continue;
    std::unique_ptr<Module> Copy = extract(Original);
    Function &Kernel = *Copy->getFunction(Original.getName());
    Kernel.addFnAttr("target-features", Features);
    Payload P = describeFunction(Kernel);
    P.Target = Gpu;
    P.Selected.Forced = true;
    P.Declined = findObstacle(*Copy);
    P.MayWait = mayWait(*Copy);
    P.Table = "__proteus_table_" + std::to_string(Count++);
    keepPlainSlots(Kernel, P.Selected.Scalars);
    keepPlainSlots(Kernel, P.Selected.Pointers);
    noteLaunchShapeUse(*Copy, P);
    if (!P.Declined.empty())
      P.Bound.clear();
    appendToUsed(M, addTable(M, P));
    Encoded += encodeWithIR(std::move(P), *Copy);
  }
  return Encoded;
}

} // namespace proteus
