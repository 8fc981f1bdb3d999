// A pass plugin whose pass "answer" makes each function of int return 42.

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Plugins/PassPlugin.h>

using namespace llvm;

namespace {

struct AnswerPass : PassInfoMixin<AnswerPass> {
  static PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    for (BasicBlock &Block : F)
      if (isa<ReturnInst>(Block.back()) && F.getReturnType()->isIntegerTy(32))
        Block.back().setOperand(0, ConstantInt::get(F.getReturnType(), 42));
    return PreservedAnalyses::none();
  }
};

bool parse(StringRef Name, FunctionPassManager &Passes,
           ArrayRef<PassBuilder::PipelineElement>) {
  if (Name == "answer")
    Passes.addPass(AnswerPass());
  return Name == "answer";
}

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Answer", "1", [](PassBuilder &Builder) {
            Builder.registerPipelineParsingCallback(parse);
          }};
}
