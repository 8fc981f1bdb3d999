#include "compiler/Pipeline.h"

#include "compiler/Job.h"
#include "compiler/analysis/Accesses.h"
#include "compiler/fusion/PinFloats.h"
#include "compiler/host/Arithmetic.h"
#include "compiler/host/HostMath.h"
#include "compiler/host/OpenMP.h"
#include "compiler/host/Parameters.h"
#include "compiler/host/Retarget.h"
#include "compiler/lift/BusyLoops.h"
#include "compiler/transforms/Addresses.h"
#include "compiler/transforms/Alignment.h"
#include "compiler/transforms/BindGlobals.h"
#include "compiler/transforms/CombineAtomics.h"
#include "compiler/transforms/Copies.h"
#include "compiler/transforms/Divide.h"
#include "compiler/transforms/EarlyLoads.h"
#include "compiler/transforms/FiniteMath.h"
#include "compiler/transforms/FoldSettings.h"
#include "compiler/transforms/Guards.h"
#include "compiler/transforms/LaneOrder.h"
#include "compiler/transforms/LaunchShape.h"
#include "compiler/transforms/Libdevice.h"
#include "compiler/transforms/LoadedPointers.h"
#include "compiler/transforms/Math.h"
#include "compiler/transforms/NarrowDivisions.h"
#include "compiler/transforms/NarrowPointers.h"
#include "compiler/transforms/Pointers.h"
#include "compiler/transforms/Promises.h"
#include "compiler/transforms/Quotients.h"
#include "compiler/transforms/Recursion.h"
#include "compiler/transforms/RegroupThreads.h"
#include "compiler/transforms/Remainders.h"
#include "compiler/transforms/SharedArrays.h"
#include "compiler/transforms/Signs.h"
#include "compiler/transforms/SlowPaths.h"
#include "compiler/transforms/Specialization.h"
#include "compiler/transforms/Specialize.h"
#include "compiler/transforms/Unroll.h"
#include "compiler/transforms/Unswitch.h"
#include "compiler/transforms/Widen.h"
#include "format/Passes.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace proteus {
namespace {

// These passes only combine others, or LLVM's.

template <bool (&Step)(Function &, FunctionAnalysisManager &)>
void onEachFunction(Specialization &S) {
  S.Llvm.applyToAll(Step);
}

template <void (&Step)(Module &)> void onModule(Specialization &S) {
  Step(S.IR);
}

void linkMath(Specialization &S) {
  if (Status Linked = linkLibdevice(S.IR, S.Context.Libdevice, S.Llvm); !Linked)
    S.Error = Linked.message();
}

/// Arguments become known at any time, so this also joins each later round of
/// simplification.
void foldMath(Specialization &S) {
  S.Llvm.applyToAll(simplifyMath);
  S.Llvm.addRewrite(simplifyMath);
}

void watchForRemainders(Specialization &S) {
  S.Llvm.addRewrite(findRemainders);
}

void simplify(Specialization &S) { S.Llvm.simplify(); }

/// With pointer facts, LLVM could take a load that polls out of its loop.
void checkBusyLoops(Specialization &S) {
  if (!lift::endBusyLoops(S.Entry))
    S.decline(lift::BusyLoopReason);
}

void unswitch(Specialization &S) {
  bool Split = false;
  S.Llvm.applyToAll([&](Function &F, FunctionAnalysisManager &Analyses) {
    return Split |= unswitchIdleThreads(F, Analyses);
  });
  if (!Split)
    return;
  S.Llvm.run("function(instsimplify,loop(indvars,loop-deletion))");
  S.Llvm.simplify();
}

void hoist(Specialization &S) {
  S.Llvm.run("function(reassociate,loop-mssa(licm),early-cse<memssa>,rewrite)");
}

void releaseHeldMath(Specialization &S) {
  S.Llvm.run("globaldce");
  // From here on, the atomics and calls inside libdevice could not be told from
  // the user's.
  S.Synchronizes = synchronizes(S.IR);
  releaseMath(S.IR);
  S.Llvm.run("globaldce");
}

void optimize(Specialization &S) {
  if (Status Optimized = S.Llvm.optimize(S.Built.Warning); !Optimized)
    S.Error = Optimized.message();
}

void shareAllAddresses(Specialization &S) {
  S.Llvm.applyToAll(exposeConstants);
  S.Llvm.run("function(early-cse)");
  S.Llvm.applyToAll(shareAddresses);
}

void retarget(Specialization &S) {
  retargetHost(S.IR, S.Request.Target, /*KeepConversions=*/true);
}

void passConstantsToRegions(Specialization &S) {
  if (!S.IR.getFunction("__kmpc_fork_call"))
    return;
  S.Llvm.run("function(dse)");
  propagateIntoParallelRegions(S.IR);
}

enum Level : uint8_t { Always, Optimizing };

struct Pass {
  std::string_view Name;
  void (*Run)(Specialization &);
  Level When = Optimizing;
  const char *EndsStage = nullptr; ///< For PROTEUS_ENABLE_TIMERS.
};

// format/Passes.h lists those that PROTEUS_DISABLE_PASSES can leave out.

constexpr auto KernelPasses = std::to_array<Pass>({
    {"pin-floats", pinFloats, Always},
    {"prepare-globals", prepareGlobals, Always},
    {"drop-promises", onModule<dropKernelPromises>, Always},
    {"guard-operands", guardOperands, Always},
    {"drop-finite-math", dropFiniteMath, Always},
    {"link-libdevice", linkMath, Always, "link libdevice"},
    {"hold-recursive-calls", holdRecursiveCalls, Always},
    {"find-quotients", onEachFunction<findQuotients>},
    {"keep-lane-order", keepLaneOrder},
    {"fold-launch-shape", foldLaunchShape, Always},
    {"set-launch-bounds", setLaunchBounds, Always},
    {"fix-scalars", fixKernelScalars, Always},
    {"fix-fields", fixKernelFields},
    {"find-remainders", watchForRemainders},
    {"inline", inlineCalls},
    {"keep-call-order", keepCallOrder},
    {"fix-objects", fixKernelObjects},
    {"fold-math", foldMath},
    {"simplify", simplify},
    {"size-shared-arrays", onModule<sizeSharedArrays>, Always},
    {"check-busy-loops", checkBusyLoops},
    // Launches check what the first variant reaches, so this comes before all
    // that a schedule changes.
    {"pointer-facts", applyPointerFacts},
    {"fold-settings", foldSettings},
    {"unswitch", unswitch},
    {"unroll", unrollKnownLoops},
    {"keep-loop-order", keepLoopOrder},
    {"hoist", hoist},
    {"restore-finite-math", restoreFiniteMath},
    {"approximate-math", onEachFunction<approximateMath>},
    {"pair-sincos", onEachFunction<pairSinesAndCosines>},
    {"regroup-threads", regroupThreads},
    {"release-math", releaseHeldMath, Always, "specialize"},
    {"optimize", optimize, Always},
    {"release-operands", releaseOperands, Always},
    {"restore-read-only-loads", onModule<restoreReadOnlyLoads>},
    {"copy-constants", copyConstants},
    {"bind-globals", bindGlobals, Always},
    {"narrow-pointers", narrowPointers},
    {"expand-copies", onEachFunction<expandCopies>},
    {"narrow-divisions", onEachFunction<narrowDivisions>},
    {"align-accesses", onEachFunction<inferAlignment>},
    {"share-addresses", shareAllAddresses},
    {"loaded-pointers", onModule<placeLoadedPointers>},
    {"widen-accesses", widenAccesses},
    {"early-loads", issueLoadsEarly},
    {"combine-atomics", combineAtomics},
    {"share-reciprocals", onEachFunction<shareReciprocals>},
    {"expand-divisions", onEachFunction<expandDivisions>},
    {"skip-slow-paths", onEachFunction<skipSlowPaths>},
    {"keep-signs", keepSigns, Always, "optimize"},
});

constexpr auto HostPasses = std::to_array<Pass>({
    {"find-regions", findHostRegions, Always},
    {"pin-math", pinMath, Always},
    {"retarget", retarget, Always},
    {"wrap-on-overflow", onModule<wrapOnOverflow>, Always},
    {"guard-operands", guardOperands, Always},
    {"hold-arithmetic", holdArithmetic, Always},
    {"drop-finite-math", dropFiniteMath, Always},
    {"hold-recursive-calls", holdRecursiveCalls, Always},
    {"fix-parameters", fixHostParameters, Always},
    {"inline", inlineCalls},
    {"simplify", simplify},
    {"parallel-regions", passConstantsToRegions},
    {"unroll", unrollKnownLoops},
    {"restore-finite-math", restoreFiniteMath, Optimizing, "specialize"},
    {"optimize", optimize, Always},
    {"release-arithmetic", releaseArithmetic, Always},
    {"release-operands", releaseOperands, Always, "optimize"},
});

constexpr bool isPass(const SwitchablePass &Switch) {
  auto IsNamed = [&](const Pass &P) { return P.Name == Switch.Name; };
  return Switch.Name == EarlyStartPass || Switch.Name == RegisterLimitPass ||
         std::ranges::any_of(KernelPasses, IsNamed) ||
         std::ranges::any_of(HostPasses, IsNamed);
}
static_assert(std::ranges::all_of(SwitchablePasses, isPass));

ArrayRef<Pass> passesFor(bool Kernels) {
  return Kernels ? ArrayRef<Pass>(KernelPasses) : ArrayRef<Pass>(HostPasses);
}

bool isSwitchable(std::string_view Name) {
  return any_of(SwitchablePasses,
                [&](const SwitchablePass &P) { return P.Name == Name; });
}

void warnOfUnknownNames(Job &J) {
  for (const std::string &Name : J.Request.Options.DisabledPasses)
    if (!isSwitchable(Name))
      J.Result.Built.Warning =
          "ignoring '" + Name +
          "' in PROTEUS_DISABLE_PASSES; the passes that can be left out are " +
          join(map_range(
                   SwitchablePasses,
                   [](const SwitchablePass &P) { return StringRef(P.Name); }),
               ", ");
}

bool hasEnded(const Specialization &S) {
  return !S.Error.empty() || !S.Built.Declined.empty();
}

void run(Job &J, Specialization &S, const Pass &P) {
  if (hasEnded(S))
    return;
  P.Run(S);
  const Inspection &Wanted = J.Inspect;
  if (Wanted.TimeEach)
    J.endStage(std::string(P.Name));
  if (is_contained(Wanted.DumpAfter, P.Name) ||
      is_contained(Wanted.DumpAfter, "all"))
    errs() << "; After " << P.Name << "\n" << S.IR;
  if (Wanted.VerifyEach && !hasEnded(S))
    if (Status Valid = verify(S.IR); !Valid)
      S.Error = "after " + std::string(P.Name) + ": " + Valid.message();
}

/// One of our passes in a textual pipeline, where it is called proteus-NAME.
struct NamedPass : PassInfoMixin<NamedPass> {
  NamedPass(Job &J, Specialization &S, const Pass &P) : J(&J), S(&S), P(&P) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) const {
    // Our passes change the IR behind the managers' backs.
    Analyses.invalidate(M, PreservedAnalyses::none());
    proteus::run(*J, *S, *P);
    return PreservedAnalyses::none();
  }

  Job *J;
  Specialization *S;
  const Pass *P;
};

Status runTextualPipeline(Job &J, Specialization &S, ArrayRef<Pass> Passes) {
  S.Llvm.builder().registerPipelineParsingCallback(
      [&J, &S, Passes](StringRef Name, ModulePassManager &Manager,
                       ArrayRef<PassBuilder::PipelineElement>) {
        const Pass *Found = find_if(Passes, [&](const Pass &P) {
          return Name == "proteus-" + std::string(P.Name);
        });
        if (Found != Passes.end())
          Manager.addPass(NamedPass(J, S, *Found));
        return Found != Passes.end();
      });
  return S.Llvm.tryRun(J.Inspect.Passes);
}

} // namespace

Status runPipeline(Job &J, Specialization &S) {
  ArrayRef<Pass> Passes = passesFor(S.IR.getTargetTriple().isNVPTX());
  warnOfUnknownNames(J);
  if (!J.Inspect.Passes.empty()) {
    if (Status Ran = runTextualPipeline(J, S, Passes); !Ran)
      return Ran;
  } else {
    for (const Pass &P : Passes) {
      if ((P.When == Always || S.Llvm.optimizing()) && !isDisabled(J, P.Name))
        run(J, S, P);
      if (P.EndsStage && !J.Inspect.TimeEach)
        J.endStage(P.EndsStage);
    }
  }
  if (!S.Error.empty())
    return Failure{S.Error};
  return S.Built.Declined.empty() ? Status() : J.decline(S.Built.Declined);
}

std::vector<StringRef> passNames(bool ForKernels) {
  std::vector<StringRef> Names;
  for (const Pass &P : passesFor(ForKernels))
    Names.emplace_back(P.Name);
  return Names;
}

bool isDisabled(const Job &J, std::string_view Name) {
  return is_contained(J.Request.Options.DisabledPasses, Name) &&
         isSwitchable(Name);
}

} // namespace proteus
