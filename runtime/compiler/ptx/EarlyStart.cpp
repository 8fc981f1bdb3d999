// start-early prepares a kernel for a programmatic dependent launch, in which
// the GPU sets it up while the writes of the kernel before it still drain.
//
//   .entry k() {                  .entry k() {
//                          -->      griddepcontrol.wait;
//     ld.global.nc ...              ld.global ...
//
// This is right since each thread first waits until the earlier kernel is
// complete and its writes are visible. That holds only for loads that the
// memory model covers: ptxas may move others ahead of the wait.
//
// The kernel never lets its own successor start before it has ended. That one
// may be the program's or a library's, and may count on that.

#include "compiler/ptx/EarlyStart.h"

#include "compiler/analysis/Accesses.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace proteus {
namespace {

/// Textures, surfaces, uniform loads and bulk copies have caches or orders of
/// their own, and the text does not show what an external function does. A
/// kernel that has a wait of its own is launched as the program sees fit.
constexpr std::array<StringLiteral, 7> Obstacles{
    "tex.",          "tld4.",         "suld.",         "ldu.",
    "cp.async.bulk", ".extern .func", "griddepcontrol"};

/// Inline PTX may have such loads too.
bool isReadOnlyLoad(const Instruction &I) {
  if (const auto *Call = dyn_cast<CallBase>(&I))
    return Call->isInlineAsm() && cast<InlineAsm>(Call->getCalledOperand())
                                      ->getAsmString()
                                      .contains(".nc");
  if (!isa<LoadInst>(I))
    return false;
  const auto *Param =
      dyn_cast<Argument>(getUnderlyingObject(I.getOperand(0), 0));
  return I.hasMetadata(LLVMContext::MD_invariant_load) ||
         (Param && !Param->hasByValAttr() && Param->hasNoAliasAttr() &&
          Param->onlyReadsMemory());
}

bool holdsBackLoads(const Instruction &I) {
  if (const auto *Store = dyn_cast<StoreInst>(&I))
    return !isOnChip(Store->getPointerOperand());
  return I.mayWriteToMemory() && !isAssumeLikeIntrinsic(&I);
}

} // namespace

bool gainsByReadOnlyLoads(const Function &Kernel) {
  SmallSetVector<const BasicBlock *, 16> Later;
  for (const BasicBlock &Block : Kernel) {
    auto First = find_if(Block, holdsBackLoads);
    if (First == Block.end())
      continue;
    if (std::any_of(std::next(First), Block.end(), isReadOnlyLoad))
      return true;
    Later.insert_range(successors(&Block));
  }
  for (size_t Next = 0; Next != Later.size(); ++Next) {
    const BasicBlock *Block = Later[Next];
    if (any_of(*Block, isReadOnlyLoad))
      return true;
    Later.insert_range(successors(Block));
  }
  return false;
}

bool allowEarlyStart(std::string &Ptx) {
  StringRef Text = Ptx;
  unsigned Capability = 0;
  Text.split(".target sm_").second.consumeInteger(10, Capability);
  if (Capability < 90 || Text.count(".entry ") != 1 ||
      any_of(Obstacles, [&](StringRef Word) { return Text.contains(Word); }))
    return false;
  std::string Coherent;
  for (StringRef Piece : split(Text, ".nc")) {
    // This may instead be part of a name, or a load in some unusual spelling.
    if (Piece.begin() != Text.begin() &&
        !StringRef(Coherent)
             .substr(Coherent.find_last_of(" \t\n;{") + 1)
             .starts_with("ld."))
      return false;
    Coherent += Piece;
  }
  Coherent.insert(Coherent.find("\n{", Coherent.find(".entry ")) + 2,
                  "\n\tgriddepcontrol.wait;");
  Ptx = std::move(Coherent);
  return true;
}

} // namespace proteus
