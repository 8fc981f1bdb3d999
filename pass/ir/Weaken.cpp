#include "ir/Weaken.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace proteus {
namespace {

using Constants = SetVector<Constant *>;

bool isTable(const Value &V) {
  return V.getName().starts_with(HostTablePrefix);
}

/// Adds all that \p Reached refers to, but no table.
void addReachable(Constants &Reached) {
  auto Follow = [&](User &From) {
    for (Value *Operand : From.operands())
      if (auto *Next = dyn_cast_or_null<Constant>(Operand);
          Next && !isa<ConstantData>(Next) && !isTable(*Next))
        Reached.insert(Next);
  };
  for (size_t Index = 0; Index != Reached.size(); ++Index) {
    Follow(*Reached[Index]);
    if (auto *F = dyn_cast<Function>(Reached[Index]))
      for_each(instructions(*F), Follow);
  }
}

} // namespace

bool weakenUnusedSymbols(Module &M) {
  Constants FromTables, FromProgram;
  for (GlobalVariable &Global : M.globals())
    if (isTable(Global))
      FromTables.insert(&Global);
  if (FromTables.empty())
    return false;
  // A function that is not local may stand in for another file's.
  for (GlobalValue &Global : M.global_values())
    if (!Global.isDeclaration() && !Global.hasLocalLinkage())
      FromProgram.insert(&Global);
  addReachable(FromTables);
  addReachable(FromProgram);

  bool Changed = false;
  for (Constant *Reached : FromTables)
    if (auto *Symbol = dyn_cast<GlobalValue>(Reached);
        Symbol && Symbol->isDeclaration() && !FromProgram.contains(Symbol) &&
        !Symbol->getName().starts_with("llvm.") &&
        Symbol->getName() != UnwindResume) {
      Symbol->setLinkage(GlobalValue::ExternalWeakLinkage);
      Changed = true;
    }
  return Changed;
}

} // namespace proteus
