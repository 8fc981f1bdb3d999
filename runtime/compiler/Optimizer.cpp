#include "compiler/Optimizer.h"

#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Transforms/IPO/Inliner.h"

using namespace llvm;

namespace proteus {
namespace {

struct RewritePass : PassInfoMixin<RewritePass> {
  explicit RewritePass(const std::vector<Optimizer::Rewrite> &Steps)
      : Steps(&Steps) {}

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) const {
    bool Changed = false;
    for (const Optimizer::Rewrite &Step : *Steps)
      if (Step(F, Analyses)) {
        Analyses.invalidate(F, PreservedAnalyses::none());
        Changed = true;
      }
    return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }

  const std::vector<Optimizer::Rewrite> *Steps;
};

std::unique_ptr<TargetMachine> makeMachine(const Triple &Target, StringRef Cpu,
                                           StringRef Features, unsigned Level) {
  if (Target.isNVPTX()) {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  } else {
    InitializeNativeTarget();
    InitializeNativeTargetAsmPrinter();
    InitializeNativeTargetAsmParser();
  }
  TargetOptions Options;
  Options.UseInitArray = true;
  Options.MCOptions.MCUseDwarfDirectory =
      MCTargetOptions::DisableDwarfDirectory;
  std::string Ignored;
  return std::unique_ptr<TargetMachine>(
      TargetRegistry::lookupTarget(Target, Ignored)
          ->createTargetMachine(
              Target, Cpu, Features, Options, Reloc::PIC_, std::nullopt,
              CodeGenOpt::getLevel(Level).value_or(CodeGenOptLevel::Default)));
}

PipelineTuningOptions tuning(const Triple &Target) {
  PipelineTuningOptions Tuning;
  Tuning.LoopVectorization = Tuning.LoopInterleaving = !Target.isNVPTX();
  Tuning.SLPVectorization = true;
  return Tuning;
}

} // namespace

Optimizer::Optimizer(Job &J, const Triple &Target, StringRef Cpu,
                     StringRef Features)
    : J(J), Machine(makeMachine(Target, Cpu, Features,
                                J.Request.Options.CodeGenOptLevel)),
      Builder(Machine.get(), tuning(Target)) {
  J.IR->setTargetTriple(Target);
  J.IR->setDataLayout(Machine->createDataLayout());
  Builder.registerPeepholeEPCallback(
      [this](FunctionPassManager &Passes, OptimizationLevel) {
        Passes.addPass(RewritePass(Rewrites));
      });
  Builder.registerPipelineParsingCallback(
      [this](StringRef Name, FunctionPassManager &Passes,
             ArrayRef<PassBuilder::PipelineElement>) {
        if (Name == "rewrite")
          Passes.addPass(RewritePass(Rewrites));
        return Name == "rewrite";
      });
  Builder.registerModuleAnalyses(Modules);
  Builder.registerCGSCCAnalyses(Components);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerLoopAnalyses(Loops);
  Builder.crossRegisterProxies(Loops, Functions, Components, Modules);
}

bool Optimizer::optimizing() const { return J.Request.Options.OptLevel != '0'; }

void Optimizer::run(ModulePassManager &Passes) {
  Passes.run(*J.IR, Modules);
  // Our own steps change the IR behind the managers' backs.
  Modules.clear();
}

void Optimizer::run(StringRef Pipeline) {
  ModulePassManager Passes;
  cantFail(Builder.parsePassPipeline(Passes, Pipeline));
  run(Passes);
}

void Optimizer::apply(Function &F, const Rewrite &Step) {
  Step(F, Functions);
  Functions.clear();
}

void Optimizer::flatten() {
  constexpr StringLiteral Tidy = "sroa,early-cse,simplifycfg";
  constexpr int Threshold = 1000;
  ModuleInlinerWrapperPass Inliner(getInlineParams(Threshold));
  cantFail(Builder.parsePassPipeline(Inliner.getPM(),
                                     ("function(" + Tidy + ")").str()));
  ModulePassManager Passes;
  cantFail(Builder.parsePassPipeline(
      Passes, ("function(lower-expect," + Tidy + "),always-inline").str()));
  Passes.addPass(std::move(Inliner));
  run(Passes);
}

void Optimizer::simplify() {
  run("function(sroa,rewrite,sccp,instcombine<no-verify-fixpoint>,rewrite,"
      "simplifycfg,early-cse<memssa>,loop-mssa(loop-rotate),"
      "instsimplify,simplifycfg,loop-simplify)");
}

void Optimizer::optimize() {
  const CodeOptions &Options = J.Request.Options;
  if (!Options.Pipeline.empty()) {
    ModulePassManager Passes;
    Error Problem = Builder.parsePassPipeline(Passes, Options.Pipeline);
    if (!Problem) {
      run(Passes);
      return;
    }
    J.Result.Built.Warning =
        "ignoring the pipeline '" + Options.Pipeline + "' (" +
        toString(std::move(Problem)) +
        "); set PROTEUS_OPT_PIPELINE to a pipeline that `opt -passes=` takes, "
        "such as default<O3>";
  }
  run(std::string("default<O") + Options.OptLevel + ">");
}

Expected<std::string> Optimizer::emit() {
  J.list(J.Result.IRAfter);
  if (Status Valid = verify(*J.IR); !Valid)
    return Valid.failure();
  SmallString<0> Code;
  raw_svector_ostream Out(Code);
  legacy::PassManager Passes;
  Passes.add(new TargetLibraryInfoWrapperPass(Machine->getTargetTriple()));
  Machine->addPassesToEmitFile(Passes, Out, nullptr,
                               Machine->getTargetTriple().isNVPTX()
                                   ? CodeGenFileType::AssemblyFile
                                   : CodeGenFileType::ObjectFile);
  Passes.run(*J.IR);
  J.endStage("generate code");
  if (!J.Errors.empty())
    return Failure{J.Errors};
  return std::string(Code);
}

Status verify(const Module &M) {
  std::string Complaints;
  raw_string_ostream Out(Complaints);
  if (verifyModule(M, &Out))
    return Failure{"invalid IR: " + Complaints};
  return {};
}

} // namespace proteus
