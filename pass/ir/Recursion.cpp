#include "ir/Recursion.h"

#include "ir/Bind.h"
#include "ir/Extract.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace proteus {
namespace {

using CopyMap = DenseMap<Function *, Function *>;

bool canCopy(const Function &F) {
  // An entry hook would be given the copy's address.
  return !F.isDeclaration() && !F.isVarArg() && whyNotCopy(F).empty() &&
         !F.hasFnAttribute(Attribute::Naked) &&
         !F.hasFnAttribute("instrument-function-entry") &&
         !F.hasFnAttribute("instrument-function-entry-inlined");
}

bool neverCallsBack(const Function &Callee, const TargetLibraryInfo &Library) {
  LibFunc Id = NotLibFunc;
  return Callee.isIntrinsic() || Callee.getName() == ParameterMark ||
         (Callee.isDeclaration() && Library.getLibFunc(Callee, Id) &&
          Id != LibFunc_qsort);
}

void copyTogether(ArrayRef<Function *> Members, CopyMap &Copies) {
  for (Function *F : Members) {
    ValueToValueMapTy Map;
    Function *Copy = CloneFunction(F, Map);
    Copy->setName(F->getName() + ".aot");
    Copy->setLinkage(GlobalValue::InternalLinkage);
    Copy->setComdat(nullptr);
    Copies[F] = Copy;
  }
  for (Function *F : Members)
    for (Instruction &I : instructions(*Copies[F]))
      if (auto *Call = dyn_cast<CallBase>(&I))
        if (Function *Callee = Call->getCalledFunction();
            is_contained(Members, Callee) && !Callee->isInterposable())
          Call->setCalledFunction(Copies[Callee]);
}

} // namespace

CopyMap copyRecursiveBodies(Module &M, ArrayRef<Function *> Dispatching) {
  const TargetLibraryInfoImpl Known(M.getTargetTriple());
  const TargetLibraryInfo Library(Known);
  const DenseSet<Function *> Wanted(from_range, Dispatching);
  CallGraph Graph(M);
  // The nodes from which code outside this file can be reached. That code may
  // call back.
  DenseSet<const CallGraphNode *> Opaque{Graph.getCallsExternalNode()};
  auto IsOpaque = [&](const CallGraphNode *Node) {
    if (Node->getFunction() && neverCallsBack(*Node->getFunction(), Library))
      return false;
    return any_of(*Node, [&](const CallGraphNode::CallRecord &Call) {
      return Opaque.contains(Call.second);
    });
  };

  CopyMap Copies;
  // Callees come before their callers.
  for (auto Group = scc_begin(&Graph); !Group.isAtEnd(); ++Group) {
    const bool CallsOut = any_of(*Group, IsOpaque);
    if (CallsOut)
      Opaque.insert_range(*Group);
    SmallVector<Function *> Members;
    for (const CallGraphNode *Node : *Group)
      if (Function *F = Node->getFunction(); F && canCopy(*F))
        Members.push_back(F);
    // A function that is to be inlined everywhere has no frame to keep small.
    auto NeedsCopy = [&](Function *F) {
      return Wanted.contains(F) &&
             (Group.hasCycle() ||
              (CallsOut && !F->hasFnAttribute(Attribute::AlwaysInline)));
    };
    if (any_of(Members, NeedsCopy))
      copyTogether(Members, Copies);
  }
  return Copies;
}

} // namespace proteus
