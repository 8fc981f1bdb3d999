// proteus-parallel-regions passes constants into OpenMP regions, which get
// their shared variables by address.
//
//   store 4, %N;  fork(@region, %N);  region: load %N   -->   region: 4
//
// This is right if that store is the only one, and the address goes nowhere
// else.

#include "compiler/host/OpenMP.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace proteus {
namespace {

/// __kmpc_fork_call(location, count, region, shared...) calls
/// region(thread, bound, shared...).
constexpr unsigned RegionOperand = 2;

/// The parameter of a region that \p U passes a variable to, or null.
Argument *regionParameter(const Use &U) {
  auto *Fork = dyn_cast<CallBase>(U.getUser());
  if (!Fork || Fork->getCalledOperand()->getName() != "__kmpc_fork_call" ||
      U.getOperandNo() <= RegionOperand)
    return nullptr;
  auto *Region = dyn_cast<Function>(Fork->getArgOperand(RegionOperand));
  if (!Region || !Region->hasLocalLinkage() || !Region->hasOneUse() ||
      U.getOperandNo() > Region->arg_size())
    return nullptr;
  return Region->getArg(U.getOperandNo() - 1);
}

/// Collects the accesses to \p Variable here and in regions. Fails if anything
/// else is done with it.
bool findAccesses(Value &Variable, SmallVectorImpl<LoadInst *> &Loads,
                  SmallVectorImpl<StoreInst *> &Stores) {
  return all_of(Variable.uses(), [&](Use &U) {
    if (auto *Load = dyn_cast<LoadInst>(U.getUser())) {
      Loads.push_back(Load);
      return Load->isSimple();
    }
    if (auto *Store = dyn_cast<StoreInst>(U.getUser())) {
      Stores.push_back(Store);
      return Store->getValueOperand() != &Variable;
    }
    if (Argument *Shared = regionParameter(U))
      return findAccesses(*Shared, Loads, Stores);
    return isa<LifetimeIntrinsic>(U.getUser());
  });
}

} // namespace

void propagateIntoParallelRegions(Module &M) {
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    for (Instruction &Variable : F.getEntryBlock()) {
      SmallVector<LoadInst *> Loads;
      SmallVector<StoreInst *> Stores;
      if (!isa<AllocaInst>(Variable) ||
          !findAccesses(Variable, Loads, Stores) || Stores.size() != 1)
        continue;
      // A load that comes before the only store reads nothing defined.
      if (auto *Only = dyn_cast<Constant>(Stores[0]->getValueOperand()))
        for (LoadInst *Load : Loads)
          if (Load->getType() == Only->getType())
            Load->replaceAllUsesWith(Only);
    }
  }
}

} // namespace proteus
