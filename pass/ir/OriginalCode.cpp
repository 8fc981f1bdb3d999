// In an automatic build, ahead-of-time kernels run until their variants are
// ready, and cold ones run for good. So they get those of the compiler's passes
// that need no fact about a launch, and that add no registers to speak of.

#include "ir/OriginalCode.h"

#include "SourceFacts.h"
#include "compiler/analysis/MathCalls.h"
#include "compiler/transforms/Addresses.h"
#include "compiler/transforms/Libdevice.h"
#include "compiler/transforms/Math.h"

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

void improveMath(Module &M, ModuleAnalysisManager &Analyses,
                 PassBuilder &Builder) {
  holdMath(M);
  // The math functions of Clang's headers stand between a call and libdevice.
  runPipeline("always-inline,function(sroa,early-cse)", M, Analyses, Builder);
  runSteps({simplifyMath, approximateMath, pairSinesAndCosines}, M, Analyses);
  releaseMath(M);
}

void improveAccesses(Module &M, ModuleAnalysisManager &Analyses,
                     PassBuilder &Builder) {
  runSteps({exposeConstants}, M, Analyses);
  runPipeline("function(early-cse)", M, Analyses, Builder);
  runSteps({shareAddresses}, M, Analyses);
}

} // namespace

void improveOriginalCode(PassBuilder &Builder) {
  Builder.registerPipelineStartEPCallback(
      [&Builder](ModulePassManager &Passes, OptimizationLevel Level) {
        if (Level != OptimizationLevel::O0)
          Passes.addPass(DevicePass(improveMath, Builder));
      });
  Builder.registerOptimizerLastEPCallback([&Builder](ModulePassManager &Passes,
                                                     OptimizationLevel Level,
                                                     ThinOrFullLTOPhase) {
    if (Level != OptimizationLevel::O0)
      Passes.addPass(DevicePass(improveAccesses, Builder));
  });
}

} // namespace proteus
