// In an automatic build, ahead-of-time kernels run until their variants are
// ready, and cold ones run for good. So they get those of the compiler's passes
// that need no fact about a launch, and that add no registers to speak of.

#include "ir/OriginalCode.h"

#include "SourceFacts.h"
#include "compiler/analysis/MathCalls.h"
#include "compiler/transforms/Addresses.h"
#include "compiler/transforms/Atomics.h"
#include "compiler/transforms/Copies.h"
#include "compiler/transforms/Libdevice.h"
#include "compiler/transforms/Math.h"
#include "compiler/transforms/Optimizer.h"
#include "compiler/transforms/SlowPaths.h"
#include "compiler/transforms/Unswitch.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Transforms/IPO/Inliner.h"

using namespace llvm;

namespace proteus {
namespace {

using Step = bool (*)(Function &, FunctionAnalysisManager &);

/// Runs \p Body on the device code of an automatic build.
struct DevicePass : PassInfoMixin<DevicePass> {
  using Body = void (*)(Module &, ModuleAnalysisManager &, PassBuilder &);
  DevicePass(Body Run, PassBuilder &Builder) : Run(Run), Builder(&Builder) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) const {
    if (!isAutomaticBuild() || !M.getTargetTriple().isNVPTX())
      return PreservedAnalyses::all();
    Run(M, Analyses, *Builder);
    return PreservedAnalyses::none();
  }

  Body Run;
  PassBuilder *Builder;
};

void runPipeline(StringRef Text, Module &M, ModuleAnalysisManager &Analyses,
                 PassBuilder &Builder) {
  ModulePassManager Passes;
  cantFail(Builder.parsePassPipeline(Passes, Text));
  Analyses.invalidate(M, PreservedAnalyses::none());
  Passes.run(M, Analyses);
}

void runSteps(ArrayRef<Step> Steps, Module &M,
              ModuleAnalysisManager &Analyses) {
  FunctionAnalysisManager &Functions =
      Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  for (Function &F : M)
    if (!F.isDeclaration() && !F.hasOptNone() && !isHeldMath(&F))
      for (Step Run : Steps)
        if (Run(F, Functions))
          Functions.invalidate(F, PreservedAnalyses::none());
}

/// A call keeps its arguments in local memory, and nvcc leaves hardly any. But
/// in a recursion, inlining would make each level take more stack.
void inlineGenerously(Module &M, ModuleAnalysisManager &Analyses,
                      PassBuilder &Builder) {
  CallGraph Calls(M);
  for (auto Part = scc_begin(&Calls); !Part.isAtEnd(); ++Part)
    if (Part.hasCycle())
      return;
  if (any_of(M, [](const Function &F) { return F.hasOptSize(); }))
    return;
  ModuleInlinerWrapperPass Inliner(getInlineParams(inlineThreshold(M)));
  cantFail(Builder.parsePassPipeline(Inliner.getPM(),
                                     "function(sroa,early-cse,simplifycfg)"));
  Analyses.invalidate(M, PreservedAnalyses::none());
  Inliner.run(M, Analyses);
}

void improveEarly(Module &M, ModuleAnalysisManager &Analyses,
                  PassBuilder &Builder) {
  markAtomics(M);
  holdMath(M);
  // The math functions of Clang's headers stand between a call and libdevice.
  runPipeline("always-inline,function(lower-expect,sroa,early-cse,simplifycfg)",
              M, Analyses, Builder);
  runSteps({simplifyMath, approximateMath, pairSinesAndCosines}, M, Analyses);
  releaseMath(M);
  inlineGenerously(M, Analyses, Builder);
}

void improveLoops(Module &M, ModuleAnalysisManager &Analyses,
                  PassBuilder &Builder) {
  runPipeline("function(loop-simplify)", M, Analyses, Builder);
  runSteps({unswitchIdleThreads}, M, Analyses);
}

void improveLate(Module &M, ModuleAnalysisManager &Analyses,
                 PassBuilder &Builder) {
  relaxAtomics(M);
  runSteps({expandCopies, exposeConstants}, M, Analyses);
  runPipeline("function(early-cse)", M, Analyses, Builder);
  runSteps({shareAddresses, skipSlowPaths}, M, Analyses);
}

} // namespace

void improveOriginalCode(PassBuilder &Builder) {
  auto Adding = [&Builder](DevicePass::Body Run) {
    return [&Builder, Run](ModulePassManager &Passes, OptimizationLevel Level,
                           auto... /*Phase*/) {
      if (Level != OptimizationLevel::O0)
        Passes.addPass(DevicePass(Run, Builder));
    };
  };
  Builder.registerPipelineStartEPCallback(Adding(improveEarly));
  Builder.registerOptimizerEarlyEPCallback(Adding(improveLoops));
  Builder.registerOptimizerLastEPCallback(Adding(improveLate));
}

} // namespace proteus
