// proteus-size-shared-arrays gives each proteus::shared_array its size.
//
//   @Tile = [4000 x i8]
//   call @__proteus_shared_extent(@Tile, 40)   -->   @Tile = [40 x i8]
//
// This is right if the size is constant wherever the array is used. Otherwise
// the array keeps its largest size, and only the calls are removed.

#include "compiler/transforms/SharedArrays.h"

#include "format/Payload.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace proteus {

void sizeSharedArrays(Module &M) {
  Function *Extent = M.getFunction(SharedExtentName);
  if (!Extent)
    return;
  // The most static shared memory that a kernel may have.
  constexpr uint64_t Limit = 48 << 10;
  MapVector<GlobalVariable *, uint64_t> Sizes;
  bool AllFound = true;
  for (User *U : make_early_inc_range(Extent->users())) {
    auto *Call = cast<CallInst>(U);
    Value *Storage = Call->getArgOperand(0);
    auto *Array = dyn_cast<GlobalVariable>(Storage->stripPointerCasts());
    auto *Bytes = dyn_cast<ConstantInt>(Call->getArgOperand(1));
    AllFound &= Array != nullptr;
    if (Array)
      Sizes[Array] =
          std::max(Sizes[Array], Bytes ? Bytes->getZExtValue() : UINT64_MAX);
    Call->replaceAllUsesWith(Storage);
    Call->eraseFromParent();
  }
  Extent->eraseFromParent();

  for (auto [Array, Bytes] : Sizes)
    if (AllFound && Bytes <= Limit)
      Array->replaceInitializer(UndefValue::get(ArrayType::get(
          Type::getInt8Ty(M.getContext()), std::max<uint64_t>(Bytes, 1))));
}

} // namespace proteus
