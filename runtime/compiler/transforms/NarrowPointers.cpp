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

} // namespace

void choosePointerWidth(const Module &M, bool MayNarrow) {
  // LLVM has no other way to say it.
  *static_cast<cl::opt<bool> *>(
      cl::getRegisteredOptions().lookup("nvptx-short-ptr")) =
      isNarrow(M) ||
      (MayNarrow && usesSharedMemory(M) && !keepsOnChipPointers(M));
}

void narrowPointers(Specialization &S) {
  if (isNarrow(S.IR) && usesSharedMemory(S.IR))
    S.Llvm.run(
        "function(infer-address-spaces,instcombine<no-verify-fixpoint>)");
}

} // namespace proteus
