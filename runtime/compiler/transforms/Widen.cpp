// proteus-widen-accesses merges neighbouring loads and stores.
//
//   store i32 %a, ptr %p, align 8
//   store i32 %b, ptr (%p + 4)      -->   store <2 x i32> <%a, %b>, ptr %p
//
// LLVM's vectorizer does the work, and checks that it is right. Its time grows
// with the square of the accesses in a block, so it is shown long blocks in
// pieces.

#include "compiler/transforms/Widen.h"

#include "compiler/transforms/Specialization.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace proteus {
namespace {

/// Neighbours are seldom further apart than this, even in a large register
/// tile.
constexpr unsigned MostAccessesInPiece = 512;

/// Gives the pieces that were split off.
SmallVector<BasicBlock *> splitLongBlocks(Module &M) {
  SmallVector<Instruction *> Starts;
  for (Function &F : M)
    for (BasicBlock &Block : F) {
      unsigned Accesses = 0;
      for (Instruction &I : Block)
        if (isa<LoadInst, StoreInst>(I) && Accesses++ == MostAccessesInPiece) {
          Starts.push_back(&I);
          Accesses = 1;
        }
    }
  return map_to_vector(reverse(Starts), [](Instruction *I) {
    return I->getParent()->splitBasicBlock(I);
  });
}

} // namespace

void widenAccesses(Specialization &S) {
  SmallVector<BasicBlock *> Pieces = splitLongBlocks(S.IR);
  S.Llvm.run("function(load-store-vectorizer,dce)");
  for (BasicBlock *Piece : reverse(Pieces))
    MergeBlockIntoPredecessor(Piece);
}

} // namespace proteus
