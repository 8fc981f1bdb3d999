// proteus-expand-divisions replaces floating-point division by a constant.
//
//   fdiv float %x, 3.0   -->   %q = fmul float %x, 0.333...
//                              fma(fma(%q, 3.0, -%x), -0.333..., %q)
//
// proteus-share-reciprocals marks the divisions whose divisor is not known but
// serves many of them, in a loop or side by side. They are expanded too, with a
// reciprocal that is computed once.
//
// With D positive and R its rounded reciprocal,
//
//   Q = X * R;  Q = fma(-fma(Q, D, -X), R, Q);
//
// is the correctly rounded X / D, signed zeros included, as long as nothing
// overflows or underflows. The GPU's own division ends the same way, after it
// has spent most of its time on R.
//
// A branch at each division would keep ptxas from overlapping the loads around
// it. So a whole stretch of code without side effects runs the short way, and
// if any of its dividends was extreme, it runs again with real divisions.

#include "compiler/transforms/Divide.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

#include <cmath>

using namespace llvm;

namespace proteus {
namespace {

constexpr const char *SharedMark = "proteus.shared_divisor";
/// The reciprocal costs nearly a division, and each short one about half.
constexpr unsigned FewestSideBySide = 3;
/// Each reciprocal that is kept through a loop takes registers.
constexpr unsigned MostInLoop = 4;

using Stretch = SmallVector<Instruction *, 0>;

/// Binary exponents within which the remainder is exact.
struct SafeRange {
  int Divisor, Dividend;
};

SafeRange safeRange(const Type &T) {
  return T.isFloatTy() ? SafeRange{30, 64} : SafeRange{200, 700};
}

bool isExactDivision(const Instruction &I) {
  return I.getOpcode() == Instruction::FDiv && !I.hasApproxFunc() &&
         (I.getType()->isFloatTy() || I.getType()->isDoubleTy());
}

bool isCandidate(const Instruction &I) {
  if (!isExactDivision(I))
    return false;
  if (I.hasMetadata(SharedMark) && !isa<Constant>(I.getOperand(1)))
    return true;
  const auto *Divisor = dyn_cast<ConstantFP>(I.getOperand(1));
  return Divisor && Divisor->getValueAPF().isNormal() &&
         std::abs(ilogb(Divisor->getValueAPF())) <=
             safeRange(*I.getType()).Divisor;
}

using Values = SmallPtrSet<const Value *, 16>;

bool usesAny(const Instruction &I, const Values &Among) {
  return any_of(I.operands(),
                [&](const Value *V) { return Among.contains(V); });
}

/// Whether \p I may run twice, the first time with the values \p Doubtful
/// wrong.
bool isRepeatable(const Instruction &I, const Values &Doubtful) {
  if ((isa<LoadInst>(I) || I.isIntDivRem()) && usesAny(I, Doubtful))
    return false;
  // A reciprocal may be used again after the stretch, so it must be right.
  if (isExactDivision(I) && Doubtful.contains(I.getOperand(1)))
    return false;
  if (const auto *Call = dyn_cast<CallBase>(&I))
    return isa<IntrinsicInst>(Call) && !Call->isConvergent() &&
           Call->doesNotAccessMemory() && !Call->mayHaveSideEffects();
  return !I.mayHaveSideEffects() && !I.isTerminator() &&
         !isa<PHINode, AllocaInst>(I);
}

std::vector<Stretch> findStretches(Function &F) {
  std::vector<Stretch> Found;
  for (BasicBlock &Block : F) {
    Values Doubtful;
    for (Instruction &I : Block) {
      if (!isRepeatable(I, Doubtful))
        Doubtful.clear();
      if (Doubtful.empty() && isCandidate(I))
        Found.emplace_back();
      if (isCandidate(I) || usesAny(I, Doubtful))
        Doubtful.insert(&I);
      if (!Doubtful.empty())
        Found.back().push_back(&I);
    }
  }
  return Found;
}

/// Whether the exponent of \p X lies beyond \p Range. Integer units do the
/// test, since the floating-point ones are the busy ones.
Value *isExtreme(IRBuilder<> &B, Value *X, uint32_t Range, bool AllowZero) {
  bool Single = X->getType()->isFloatTy();
  Value *Bits = B.CreateBitCast(X, B.getIntNTy(Single ? 32 : 64));
  Value *Top = B.CreateAnd(
      Single ? Bits : B.CreateTrunc(B.CreateLShr(Bits, 32), B.getInt32Ty()),
      INT32_MAX);
  Value *Any =
      Single ? Top : B.CreateOr(Top, B.CreateTrunc(Bits, B.getInt32Ty()));
  uint32_t Bias = Single ? 127 : 1023, Shift = Single ? 23 : 20;
  Value *Beyond =
      B.CreateICmpUGE(B.CreateSub(Top, B.getInt32((Bias - Range) << Shift)),
                      B.getInt32(2 * Range << Shift));
  return AllowZero ? B.CreateAnd(Beyond, B.CreateIsNotNull(Any)) : Beyond;
}

struct Reciprocal {
  Value *Number = nullptr;
  Value *OfExtreme = nullptr; ///< Whether the divisor is out of range.
};
using Reciprocals = DenseMap<const Instruction *, Reciprocal>;

/// The outermost loop around \p Division in which its divisor does not change.
Loop *steadyLoop(Instruction &Division, const LoopInfo &Loops) {
  Loop *Found = nullptr;
  for (Loop *L = Loops.getLoopFor(Division.getParent());
       L && L->isLoopInvariant(Division.getOperand(1)); L = L->getParentLoop())
    Found = L;
  return Found;
}

/// Computes the reciprocal for each marked division: before its loop, or else
/// before the first division by the same number in its block.
Reciprocals computeReciprocals(Function &F, FunctionAnalysisManager &Analyses) {
  const DominatorTree &Tree = Analyses.getResult<DominatorTreeAnalysis>(F);
  const LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(F);
  DenseMap<std::pair<BasicBlock *, Value *>, Reciprocal> Made;
  Reciprocals Found;
  for (Instruction *I : to_vector(make_pointer_range(
           make_filter_range(instructions(F), isCandidate)))) {
    Value *Divisor = I->getOperand(1);
    if (isa<Constant>(Divisor))
      continue;
    Loop *L = steadyLoop(*I, Loops);
    Instruction *Place =
        L ? Tree[L->getHeader()]->getIDom()->getBlock()->getTerminator() : I;
    Reciprocal &R = Made[{L ? L->getHeader() : I->getParent(), Divisor}];
    if (!R.Number) {
      IRBuilder<> B(Place);
      R = {B.CreateFDiv(ConstantFP::get(I->getType(), 1), Divisor),
           isExtreme(B, Divisor, safeRange(*I->getType()).Divisor, false)};
    }
    Found[I] = R;
  }
  return Found;
}

/// For a divisor of either sign, whose zero quotients take theirs from the
/// product.
Value *sharedDivision(IRBuilder<> &B, Value *X, Value *Divisor,
                      Value *Inverse) {
  Value *Rough = B.CreateFMul(X, Inverse);
  Value *Excess = B.CreateFMA(Rough, Divisor, B.CreateFNeg(X));
  return B.CreateCopySign(B.CreateFMA(Excess, B.CreateFNeg(Inverse), Rough),
                          Rough);
}

Value *shortDivision(IRBuilder<> &B, Value *X, Value *Divisor) {
  if (cast<ConstantFP>(Divisor)->isNegative()) {
    X = B.CreateFNeg(X);
    Divisor = B.CreateFNeg(Divisor);
  }
  Value *Inverse = B.CreateFDiv(ConstantFP::get(X->getType(), 1), Divisor);
  Value *Rough = B.CreateFMul(X, Inverse);
  Value *Excess = B.CreateFMA(Rough, Divisor, B.CreateFNeg(X));
  return B.CreateFMA(Excess, B.CreateFNeg(Inverse), Rough);
}

/// Copies \p Code to \p B, and has what follows use whichever ran last.
void repeat(const Stretch &Code, IRBuilder<> &B) {
  BasicBlock *Fast = Code.front()->getParent(), *Slow = B.GetInsertBlock();
  // Without this, the code generator might divide first and then select.
  B.CreateCall(InlineAsm::get(FunctionType::get(B.getVoidTy(), false), "", "",
                              /*hasSideEffects=*/true));
  ValueToValueMapTy Copies;
  for (Instruction *I : Code) {
    Instruction *Copy = B.Insert(I->clone());
    RemapInstruction(Copy, Copies,
                     RF_IgnoreMissingLocals | RF_NoModuleLevelChanges);
    Copies[I] = Copy;
    // Loading again keeps the first results from occupying registers.
    if (auto *Load = dyn_cast<LoadInst>(Copy);
        Load && Load->hasMetadata(LLVMContext::MD_invariant_load)) {
      Load->setVolatile(true);
      Load->setMetadata(LLVMContext::MD_invariant_load, nullptr);
    }
  }
  auto IsLater = [&](Use &U) {
    auto *User = cast<Instruction>(U.getUser());
    return User->getParent() != Fast || isa<PHINode>(User);
  };
  B.SetInsertPoint(Slow->getSingleSuccessor()->begin());
  // Counters and addresses are the same both ways, and must stay recognizable.
  Values Repeated;
  for (Instruction *I : Code)
    if (isCandidate(*I) || isa<LoadInst>(I) || usesAny(*I, Repeated))
      Repeated.insert(I);
  for (Instruction *I : Code)
    if (Repeated.contains(I) && any_of(I->uses(), IsLater)) {
      PHINode *Either = B.CreatePHI(I->getType(), 2);
      I->replaceUsesWithIf(Either, IsLater);
      Either->addIncoming(I, Fast);
      Either->addIncoming(Copies[I], Slow);
    }
}

void expand(const Stretch &Code, const Reciprocals &Shared) {
  IRBuilder<> B(Code.front());
  Value *Extreme = B.getFalse();
  Instruction *Again = SplitBlockAndInsertIfThen(
      Extreme, Code.back()->getNextNode(), false,
      MDBuilder(B.getContext()).createUnlikelyBranchWeights());
  auto *Test = cast<BranchInst>(Code.front()->getParent()->getTerminator());
  B.SetInsertPoint(Again);
  repeat(Code, B);
  for (Instruction *I : Code)
    if (isCandidate(*I)) {
      B.SetInsertPoint(I);
      Value *X = I->getOperand(0), *Divisor = I->getOperand(1);
      Extreme = B.CreateOr(
          isExtreme(B, X, safeRange(*X->getType()).Dividend, true), Extreme);
      Reciprocal R = Shared.lookup(I);
      if (R.Number)
        Extreme = B.CreateOr(R.OfExtreme, Extreme);
      I->replaceAllUsesWith(R.Number ? sharedDivision(B, X, Divisor, R.Number)
                                     : shortDivision(B, X, Divisor));
      I->eraseFromParent();
    }
  B.SetInsertPoint(Test);
  Test->setCondition(B.CreateFreeze(Extreme));
}

} // namespace

bool shareReciprocals(Function &F, FunctionAnalysisManager &Analyses) {
  const LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(F);
  DenseMap<Loop *, Values> Kept;
  MapVector<std::pair<BasicBlock *, Value *>, SmallVector<Instruction *>>
      SideBySide;
  MDNode *Mark = MDNode::get(F.getContext(), {});
  for (Instruction &I : instructions(F)) {
    // The GPU has a quicker way for a reciprocal.
    if (!isExactDivision(I) || isa<Constant>(I.getOperand(1)) ||
        PatternMatch::match(I.getOperand(0), PatternMatch::m_FPOne()))
      continue;
    Value *Divisor = I.getOperand(1);
    if (Loop *L = steadyLoop(I, Loops)) {
      if (Values &Divisors = Kept[L];
          Divisors.contains(Divisor) || Divisors.size() < MostInLoop) {
        Divisors.insert(Divisor);
        I.setMetadata(SharedMark, Mark);
      }
    } else {
      SideBySide[{I.getParent(), Divisor}].push_back(&I);
    }
  }
  for (const auto &[Place, Divisions] : SideBySide)
    if (Divisions.size() >= FewestSideBySide)
      for (Instruction *I : Divisions)
        I->setMetadata(SharedMark, Mark);
  return false;
}

bool expandDivisions(Function &F, FunctionAnalysisManager &Analyses) {
  Reciprocals Shared = computeReciprocals(F, Analyses);
  std::vector<Stretch> Stretches = findStretches(F);
  for (const Stretch &Code : Stretches)
    expand(Code, Shared);
  return !Stretches.empty();
}

} // namespace proteus
