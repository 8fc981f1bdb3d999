// Gives each of the merged blocks its own part of every shared variable, and a
// barrier among its own lanes. For 16 blocks of 8 threads:
//
//   __shared__ int Sums[8];          __shared__ int Sums[16][8];
//   Sums[I] = X;               -->   Sums[threadIdx.x / 8][I] = X;
//   __syncthreads();                 __syncwarp(0xff << (threadIdx.x & 24));
//
// This is right if no block is split between warps. Like a block's barrier, a
// warp's orders memory, and does not wait for threads that have exited.

#include "compiler/transforms/MergeBlocks.h"

#include "compiler/analysis/Independence.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace proteus {
namespace {

/// With more, few merged blocks would fit a multiprocessor.
constexpr uint64_t MostSharedBytes = 32 << 10;

SmallVector<GlobalVariable *> sharedVariables(Module &M) {
  SmallVector<GlobalVariable *> Found;
  for (GlobalVariable &Variable : M.globals()) {
    Variable.removeDeadConstantUsers();
    if (Variable.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED &&
        !Variable.use_empty())
      Found.push_back(&Variable);
  }
  return Found;
}

/// Programs read shared arrays as vectors without declaring that alignment.
Align alignmentOf(const GlobalVariable &Variable) {
  return std::max(Variable.getAlign().valueOrOne(), Align(32));
}

uint64_t partSize(const GlobalVariable &Variable) {
  return alignTo(
      Variable.getDataLayout().getTypeAllocSize(Variable.getValueType()),
      alignmentOf(Variable));
}

void replicate(GlobalVariable &Old, uint32_t Count, IRBuilder<> &Builder,
               Value *Part) {
  auto *Parts =
      ArrayType::get(ArrayType::get(Builder.getInt8Ty(), partSize(Old)), Count);
  auto *New = new GlobalVariable(
      *Old.getParent(), Parts, false, GlobalValue::InternalLinkage,
      UndefValue::get(Parts), "", nullptr, GlobalValue::NotThreadLocal,
      Old.getAddressSpace());
  New->setAlignment(alignmentOf(Old));
  New->takeName(&Old);
  Constant *Global = &Old;
  convertUsersOfConstantsToInstructions(Global);
  Value *Own =
      Builder.CreateInBoundsGEP(Parts, New, {Builder.getInt32(0), Part});
  // A function that still names it is not reached from the kernel.
  Old.replaceUsesWithIf(Own, [&](Use &U) {
    auto *User = dyn_cast<Instruction>(U.getUser());
    return User && User->getFunction() == Builder.GetInsertBlock()->getParent();
  });
}

} // namespace

bool sharedMemoryFits(Module &M, uint32_t Count) {
  uint64_t Bytes = 0;
  for (const GlobalVariable *Variable : sharedVariables(M))
    Bytes += partSize(*Variable);
  return Bytes * Count <= MostSharedBytes;
}

void mergeBlocks(Function &Kernel, uint32_t Threads, uint32_t Count) {
  IRBuilder<> Builder(Kernel.getEntryBlock().getTerminator());
  CallInst *Thread =
      Builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_tid_x, {});
  Thread->addRangeRetAttr({APInt(32, 0), APInt(32, uint64_t{Threads} * Count)});
  Value *Part = Builder.CreateUDiv(Thread, Builder.getInt32(Threads));
  for (GlobalVariable *Variable : sharedVariables(*Kernel.getParent()))
    replicate(*Variable, Count, Builder, Part);

  Value *Lanes =
      Builder.CreateShl(Builder.getInt32(maskTrailingOnes<uint32_t>(Threads)),
                        Builder.CreateAnd(Thread, WarpSize - Threads));
  for (Instruction &I : make_early_inc_range(instructions(Kernel)))
    if (isBlockBarrier(I)) {
      Builder.SetInsertPoint(&I);
      Builder.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, {Lanes});
      I.eraseFromParent();
    }
}

} // namespace proteus
