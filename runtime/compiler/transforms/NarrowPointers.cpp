// proteus-narrow-pointers computes addresses of shared memory in 32 bits, as
// the hardware has them. In 64 bits, an unsigned index may wrap before it is
// widened, and so each access needs arithmetic of its own.
//
//   gep (generic @Tile), zext(%i + 1)   -->   gep addrspace(3) @Tile, %i + 1
//
// This is right unless such a pointer is kept in memory, where its size would
// change a layout.

#include "compiler/transforms/NarrowPointers.h"

#include "compiler/transforms/Specialization.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace llvm::NVPTXAS;

namespace proteus {
namespace {

bool holdsOnChipPointer(Type *T) {
  if (T->isPointerTy())
    return T->getPointerAddressSpace() > ADDRESS_SPACE_GLOBAL;
  return any_of(T->subtypes(), holdsOnChipPointer);
}

bool keepsOnChipPointers(const Module &M) {
  return any_of(M.getIdentifiedStructTypes(), holdsOnChipPointer) ||
         any_of(M, [](const Function &F) {
           return (F.hasKernelCallingConv() &&
                   holdsOnChipPointer(F.getFunctionType())) ||
                  any_of(instructions(F), [](const Instruction &I) {
                    return isa<LoadInst, StoreInst>(I) &&
                           holdsOnChipPointer(getLoadStoreType(&I));
                  });
         });
}

bool isNarrow(const Module &M) {
  return M.getDataLayout().getPointerSizeInBits(ADDRESS_SPACE_SHARED) == 32;
}

bool usesSharedMemory(const Module &M) {
  return any_of(M.globals(), [](const GlobalVariable &Variable) {
    return Variable.getAddressSpace() == ADDRESS_SPACE_SHARED;
  });
}

/// With narrow pointers, LLVM's code generator crashes on a device function
/// that takes a struct by value. So each caller makes the copy, and passes its
/// address.
void passCopiesByAddress(Argument &Param) {
  Function &F = *Param.getParent();
  Type *Record = Param.getParamByValType();
  Align Alignment =
      Param.getParamAlign().value_or(F.getDataLayout().getABITypeAlign(Record));
  for (User *U : F.users()) {
    auto *Call = cast<CallInst>(U);
    BasicBlock &Entry = Call->getFunction()->getEntryBlock();
    AllocaInst *Copy = IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(Record);
    Copy->setAlignment(Alignment);
    IRBuilder<> B(Call);
    B.CreateLifetimeStart(Copy);
    B.CreateMemCpy(Copy, Alignment, Call->getArgOperand(Param.getArgNo()),
                   Alignment, F.getDataLayout().getTypeAllocSize(Record));
    Call->setArgOperand(Param.getArgNo(), Copy);
    Call->removeParamAttr(Param.getArgNo(), Attribute::ByVal);
    // These described the source, which the callee could not write.
    Call->removeParamAttr(Param.getArgNo(), Attribute::ReadOnly);
    Call->removeFnAttr(Attribute::Memory);
    Call->setTailCall(false);
    IRBuilder<>(Call->getNextNode()).CreateLifetimeEnd(Copy);
  }
  Param.removeAttr(Attribute::ByVal);
  F.setMemoryEffects(F.getMemoryEffects() | MemoryEffects::argMemOnly());
}

} // namespace

void choosePointerWidth(const Module &M, bool MayNarrow) {
  // LLVM has no other way to say it.
  *static_cast<cl::opt<bool> *>(
      cl::getRegisteredOptions().lookup("nvptx-short-ptr")) =
      isNarrow(M) ||
      (MayNarrow && usesSharedMemory(M) && !keepsOnChipPointers(M));
}

void narrowPointers(Specialization &S) {
  // The shared memory that made them narrow may have been optimized away.
  if (!isNarrow(S.IR))
    return;
  for (Function &F : S.IR)
    if (F.hasLocalLinkage() && !F.hasAddressTaken())
      for (Argument &Param : F.args())
        if (Param.hasByValAttr())
          passCopiesByAddress(Param);
  S.Llvm.run("function(infer-address-spaces,instcombine<no-verify-fixpoint>)");
}

} // namespace proteus
