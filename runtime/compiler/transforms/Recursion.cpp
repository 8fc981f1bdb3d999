// A recursion pays for its frame at each level, and the program has sized its
// stack for the original's frames. A variant inlines more than the original, so
// it could move the local arrays and the spills of a leaf into every level.
//
// proteus-hold-recursive-calls marks the calls in recursive functions.
//
//   descend:  call @leaf()   -->   descend:  call @leaf() noinline
//
// proteus-inline inlines generously elsewhere. It then lifts the mark from
// calls to functions that turned out small and without local arrays, which the
// original inlined too.
//
// On the host, a function that calls code which is not in sight may be part of
// a recursion as well. Only callees with large arrays are kept out of it.
//
// Both passes are always right.

#include "compiler/transforms/Recursion.h"

#include "compiler/analysis/MathCalls.h"
#include "compiler/transforms/Specialization.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/InstIterator.h"

#include <map>

using namespace llvm;

namespace proteus {
namespace {

constexpr const char *HeldCallAttribute = "proteus.held";

/// About the most instructions that Clang inlines at -O3, on each target.
constexpr uint64_t SmallOnHost = 50, SmallOnGpu = 550;
/// A smaller array does little harm, since spills often take as much.
constexpr uint64_t LargeArrayBytes = 256;

using Functions = SmallSetVector<Function *, 8>;

auto callsIn(Function &F) {
  return map_range(make_filter_range(instructions(F), IsaPred<CallBase>),
                   CastTo<CallBase>);
}

class CallGraph {
public:
  explicit CallGraph(Specialization &S) {
    for (Function &F : S.IR)
      for (CallBase &Call : callsIn(F))
        if (Function *Callee = Call.getCalledFunction();
            Callee && !Callee->isIntrinsic())
          Callees[&F].insert(Callee);
    // The program's own function calls the variant.
    if (Function *Own = S.IR.getFunction(S.Payloads.front().Symbol);
        Own && Own != &S.Entry)
      Callees[Own].insert(&S.Entry);
  }

  /// The functions that \p From calls, directly or not.
  const Functions &reached(Function &From) {
    auto [Entry, IsNew] = Reached.try_emplace(&From);
    Functions &All = Entry->second;
    if (IsNew) {
      All = Callees[&From];
      for (size_t Next = 0; Next != All.size(); ++Next)
        All.insert_range(Callees[All[Next]]);
    }
    return All;
  }

  /// Whether \p Test holds for \p From, or for a function that it reaches.
  bool reaches(Function &From, function_ref<bool(Function *)> Test) {
    return Test(&From) || any_of(reached(From), Test);
  }

private:
  std::map<Function *, Functions> Callees, Reached;
};

/// Whether \p F calls through a pointer, or is the user's and has no body here.
bool leadsOutOfSight(Function *F, const TargetLibraryInfoImpl &Library) {
  if (!F->isDeclaration())
    return any_of(callsIn(*F),
                  [](CallBase &Call) { return Call.isIndirectCall(); });
  LibFunc Known{};
  return !F->doesNotReturn() && !F->onlyReadsMemory() &&
         !Library.getLibFunc(*F, Known) &&
         none_of(std::initializer_list<StringRef>{"__", "_ZSt", "_ZNS", "_ZNKS",
                                                  "omp_", "proteus."},
                 [&](StringRef Prefix) {
                   return F->getName().starts_with(Prefix);
                 });
}

bool hasLargeArray(Function *F) {
  return any_of(instructions(*F), [](Instruction &I) {
    auto *Local = dyn_cast<AllocaInst>(&I);
    return Local && Local->getAllocationSize(I.getDataLayout())
                            .value_or(TypeSize::getFixed(LargeArrayBytes)) >=
                        LargeArrayBytes;
  });
}

bool mayBeInlined(const CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  return Callee && !Callee->isDeclaration() && !Call.isNoInline();
}

void holdLargeArrays(Specialization &S, CallGraph &Graph) {
  SmallPtrSet<Function *, 8> Large, Opaque;
  TargetLibraryInfoImpl Library(S.IR.getTargetTriple());
  for (Function &F : S.IR) {
    if (hasLargeArray(&F))
      Large.insert(&F);
    if (leadsOutOfSight(&F, Library))
      Opaque.insert(&F);
  }
  if (Large.empty() || Opaque.empty())
    return;
  auto IsLarge = [&](Function *F) { return Large.contains(F); };
  auto IsOpaque = [&](Function *F) { return Opaque.contains(F); };
  for (Function &F : S.IR)
    if (Graph.reaches(F, IsOpaque))
      for (CallBase &Call : callsIn(F))
        if (Function *Callee = Call.getCalledFunction();
            mayBeInlined(Call) && !Call.hasFnAttr(Attribute::AlwaysInline) &&
            Graph.reaches(*Callee, IsLarge) &&
            !Graph.reaches(*Callee, IsOpaque))
          Call.setIsNoInline();
}

/// Whether \p F, with all that may be inlined into it, has no local arrays and
/// fits into \p Budget instructions.
bool isSmall(Function &F, uint64_t &Budget) {
  for (Instruction &I : instructions(F)) {
    uint64_t Weight = weight(I);
    if (isa<AllocaInst>(I) || Weight > Budget)
      return false;
    Budget -= Weight;
    if (auto *Call = dyn_cast<CallBase>(&I);
        Call && mayBeInlined(*Call) &&
        !isSmall(*Call->getCalledFunction(), Budget))
      return false;
  }
  return true;
}

bool releaseSmallCalls(Specialization &S) {
  std::optional<CallGraph> Graph;
  SmallVector<CallBase *> Released;
  for (Function &F : S.IR)
    for (CallBase &Call : callsIn(F)) {
      Function *Callee = Call.getCalledFunction();
      if (!Callee || !Call.hasFnAttr(HeldCallAttribute))
        continue;
      if (!Graph)
        Graph.emplace(S);
      uint64_t Budget =
          S.IR.getTargetTriple().isNVPTX() ? SmallOnGpu : SmallOnHost;
      // Inlining may be what turns a mutual recursion into a loop, and the
      // callee's frame is part of each level anyway.
      bool InCycle = Callee != &F && Graph->reached(*Callee).contains(&F);
      if (InCycle ? none_of(instructions(*Callee), IsaPred<AllocaInst>)
                  : isSmall(*Callee, Budget))
        Released.push_back(&Call);
    }
  for (CallBase *Call : Released) {
    Call->removeFnAttr(HeldCallAttribute);
    Call->removeFnAttr(Attribute::NoInline);
  }
  return !Released.empty();
}

} // namespace

void holdRecursiveCalls(Specialization &S) {
  CallGraph Graph(S);
  if (!S.IR.getTargetTriple().isNVPTX())
    holdLargeArrays(S, Graph);
  bool Any = false;
  for (Function &F : S.IR)
    if (!F.isDeclaration() && Graph.reached(F).contains(&F)) {
      F.addFnAttr(RecursiveAttribute);
      Any = true;
    }
  if (!Any)
    return;
  S.Llvm.run("always-inline");
  for (Function &F : S.IR)
    if (F.hasFnAttribute(RecursiveAttribute))
      for (CallBase &Call : callsIn(F))
        if (mayBeInlined(Call)) {
          Call.setIsNoInline();
          Call.addFnAttr(Attribute::get(F.getContext(), HeldCallAttribute));
        }
}

void inlineCalls(Specialization &S) {
  S.Llvm.flatten();
  if (releaseSmallCalls(S))
    S.Llvm.flatten();
}

} // namespace proteus
