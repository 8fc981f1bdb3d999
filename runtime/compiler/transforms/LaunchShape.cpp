// proteus-fold-launch-shape turns the known dimensions into constants and the
// indexes into ranges. proteus-set-launch-bounds tells ptxas the block size.
//
//   call @ntid.x()   -->   128
//   call @tid.x()    -->   call range(0, 128) @tid.x()
//
// This is right since the shape is part of the variant's key.

#include "compiler/transforms/LaunchShape.h"

#include "compiler/analysis/RegisterLimits.h"
#include "compiler/transforms/Specialization.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace proteus {
namespace {

/// Makes each read of a special register yield a value in [Low, High].
void bound(Module &M, StringRef Register, char Axis, uint32_t Low,
           uint32_t High) {
  Function *Read = M.getFunction(
      ("llvm.nvvm.read.ptx.sreg." + Register + "." + Twine(Axis)).str());
  if (!Read)
    return;
  for (User *U : make_early_inc_range(Read->users())) {
    auto *Call = cast<CallInst>(U);
    if (Low == High) {
      Call->replaceAllUsesWith(ConstantInt::get(Call->getType(), Low));
      Call->eraseFromParent();
    } else {
      Call->addRangeRetAttr({APInt(32, Low), APInt(32, High + 1)});
    }
  }
}

} // namespace

void foldLaunchShape(Specialization &S) {
  Module &M = S.IR;
  const LaunchShape &Shape = S.Request.Shape;
  for (auto [Axis, Block, Grid] :
       zip(StringRef("xyz"), Shape.Block, Shape.Grid)) {
    if (Shape.FoldBlock)
      bound(M, "ntid", Axis, Block, Block);
    if (Grid != 0)
      bound(M, "nctaid", Axis, Grid, Grid);
    if (!Shape.IndexRanges)
      continue;
    bound(M, "tid", Axis, 0, Block - 1);
    uint32_t MostBlocks = Grid;
    if (Grid == 0 && Shape.MostThreadsInX != 0 && Axis == 'x') {
      MostBlocks = Shape.MostThreadsInX / Block;
      bound(M, "nctaid", Axis, 1, MostBlocks);
    }
    if (MostBlocks != 0)
      bound(M, "ctaid", Axis, 0, MostBlocks - 1);
  }
}

void setLaunchBounds(Specialization &S) {
  Function &Kernel = S.Entry;
  const LaunchShape &Shape = S.Request.Shape;
  const CodeOptions &Options = S.Request.Options;
  // For ptxas, launch bounds replace a limit from its command line, and they
  // bring to life a setmaxnreg that it ignored in the original.
  if (movesRegisters(S.IR) || limitsRegisters(S.Payloads.front().PtxasFlags))
    return;
  // A user's count of blocks is meant for the user's count of threads.
  if (Shape.MaxThreads == 0 || Kernel.hasFnAttribute("nvvm.reqntid") ||
      (Kernel.hasFnAttribute("nvvm.minctasm") && Options.MinBlocksPerSM == 0))
    return;
  Kernel.addFnAttr("nvvm.maxntid", utostr(Shape.MaxThreads));
  if (Options.MinBlocksPerSM != 0)
    Kernel.addFnAttr("nvvm.minctasm", utostr(Options.MinBlocksPerSM));
}

} // namespace proteus
