// An instruction takes an operand from its own module's constant bank for free,
// but a variant reaches the program's __constant__ variables only by loads.
// Where those add up, the runtime copies the variable before each launch.

#include "compiler/transforms/ConstantBank.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace proteus {
namespace {

/// The rest of the 64 KiB is for the table of addresses, and for ptxas.
constexpr uint64_t BankBytes = 56 << 10;
constexpr unsigned CopyAlignment = 16;
/// Fewer hide behind a thread's other loads.
constexpr double FewestLoads = 8;
constexpr double UnknownTrips = 16;
/// A value that is kept in a register still competes for its ports.
constexpr double UsesPerLoad = 8;

/// Whether the threads of a warp may disagree on \p V. The bank would serve
/// them one by one.
bool variesInWarp(const Value &V, SmallPtrSetImpl<const Value *> &Seen) {
  const auto *I = dyn_cast<Instruction>(&V);
  if (!I || !Seen.insert(I).second)
    return false;
  if (const auto *Call = dyn_cast<IntrinsicInst>(I))
    if (Call->getIntrinsicID() == Intrinsic::nvvm_read_ptx_sreg_tid_x ||
        Call->getIntrinsicID() == Intrinsic::nvvm_read_ptx_sreg_laneid)
      return true;
  return isa<AllocaInst>(I) || any_of(I->operands(), [&](const Value *Operand) {
           return variesInWarp(*Operand, Seen);
         });
}

class LoadCounter {
public:
  LoadCounter(Function &Kernel, FunctionAnalysisManager &Analyses)
      : Kernel(Kernel), Loops(Analyses.getResult<LoopAnalysis>(Kernel)),
        Evolution(Analyses.getResult<ScalarEvolutionAnalysis>(Kernel)) {}

  /// Nothing if a copy would not do, or would be slower.
  std::optional<double> count(const GlobalVariable &Variable) {
    Total = 0;
    Seen.clear();
    bool Plain = all_of(Variable.users(), [&](const User *U) {
      return isa<AddrSpaceCastInst>(U) && follow(*cast<Instruction>(U));
    });
    return Plain ? std::optional(Total) : std::nullopt;
  }

private:
  bool follow(const Instruction &I) {
    if (I.getFunction() != &Kernel)
      return false;
    if (!Seen.insert(&I).second)
      return true;
    if (const auto *Load = dyn_cast<LoadInst>(&I)) {
      SmallPtrSet<const Value *, 16> Visited;
      Total += std::max(runs(I), uses(I) / UsesPerLoad);
      return Load->isSimple() &&
             !variesInWarp(*Load->getPointerOperand(), Visited);
    }
    return isa<AddrSpaceCastInst, GetElementPtrInst, PHINode>(I) &&
           I.getType()->getPointerAddressSpace() ==
               NVPTXAS::ADDRESS_SPACE_GENERIC &&
           all_of(I.users(),
                  [&](const User *U) { return follow(*cast<Instruction>(U)); });
  }

  double uses(const Instruction &I) {
    double Sum = 0;
    for (const User *U : I.users())
      Sum += isa<ExtractElementInst, UnaryOperator>(U)
                 ? uses(*cast<Instruction>(U))
                 : runs(*cast<Instruction>(U));
    return Sum;
  }

  double runs(const Instruction &I) {
    double Product = 1;
    for (Loop *L = Loops.getLoopFor(I.getParent()); L; L = L->getParentLoop()) {
      unsigned Trips = Evolution.getSmallConstantTripCount(L);
      Product *= Trips ? Trips : UnknownTrips;
    }
    return Product;
  }

  Function &Kernel;
  LoopInfo &Loops;
  ScalarEvolution &Evolution;
  SmallPtrSet<const Value *, 32> Seen;
  double Total = 0;
};

} // namespace

std::vector<CostlyConstant>
findCostlyConstants(Function &Kernel, ArrayRef<GlobalVariable *> Variables,
                    FunctionAnalysisManager &Analyses) {
  convertUsersOfConstantsToInstructions(to_vector_of<Constant *>(Variables));
  LoadCounter Counter(Kernel, Analyses);
  std::vector<CostlyConstant> Found;
  uint64_t Room = BankBytes;
  for (GlobalVariable *Variable : Variables) {
    // What another file defines may be declared with no size, or a size of
    // zero.
    if (!Variable->getValueType()->isSized())
      continue;
    uint64_t Size = alignTo(
        Kernel.getDataLayout().getTypeAllocSize(Variable->getValueType()),
        CopyAlignment);
    double Loads = Counter.count(*Variable).value_or(0);
    if (Loads < FewestLoads || Size == 0 || Size > Room)
      continue;
    Room -= Size;
    CostlyConstant Next{
        Variable, static_cast<uint32_t>(std::min<double>(Loads, UINT32_MAX))};
    Found.insert(partition_point(Found,
                                 [&](const CostlyConstant &Other) {
                                   return Other.Loads >= Next.Loads;
                                 }),
                 Next);
  }
  return Found;
}

void readFromCopy(GlobalVariable &Variable, const Twine &Name) {
  Type *Contents = Variable.getValueType();
  auto *Copy = new GlobalVariable(
      *Variable.getParent(), Contents, true, GlobalValue::ExternalLinkage,
      Constant::getNullValue(Contents), Name, nullptr,
      GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_CONST,
      /*isExternallyInitialized=*/true);
  Copy->setAlignment(
      std::max(Variable.getAlign().valueOrOne(), Align(CopyAlignment)));
  for (Use &Cast : make_early_inc_range(Variable.uses()))
    Cast.set(Copy);
}

} // namespace proteus
