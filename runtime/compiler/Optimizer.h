// Runs LLVM's passes and code generator on the IR of a job.

#ifndef PROTEUS_COMPILER_OPTIMIZER_H
#define PROTEUS_COMPILER_OPTIMIZER_H

#include "compiler/Job.h"

#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"

namespace proteus {

class Optimizer {
public:
  /// Tells whether it changed the function.
  using Rewrite =
      std::function<bool(llvm::Function &, llvm::FunctionAnalysisManager &)>;

  /// Also gives the IR the target's triple and data layout.
  Optimizer(Job &J, const llvm::Triple &Target, llvm::StringRef Cpu,
            llvm::StringRef Features);

  /// False at level 0, where only what correctness needs is done.
  bool optimizing() const;

  /// \p Step will follow each round of simplification, and is the function pass
  /// "rewrite" in a pipeline.
  void addRewrite(Rewrite Step) { Rewrites.push_back(std::move(Step)); }

  /// Runs a textual pipeline of our own.
  void run(llvm::StringRef Pipeline);
  /// Runs \p Step on \p F, with analyses at hand.
  void apply(llvm::Function &F, const Rewrite &Step);

  /// Inlines generously, and gets variables out of memory.
  void flatten();
  /// Propagates constants and puts loops into their canonical form.
  void simplify();
  /// The pipeline that the request asks for.
  void optimize();

  /// Verifies the IR, and gives PTX or an object file.
  Expected<std::string> emit();

private:
  void run(llvm::ModulePassManager &Passes);

  Job &J;
  std::unique_ptr<llvm::TargetMachine> Machine;
  llvm::LoopAnalysisManager Loops;
  llvm::FunctionAnalysisManager Functions;
  llvm::CGSCCAnalysisManager Components;
  llvm::ModuleAnalysisManager Modules;
  llvm::PassBuilder Builder;
  std::vector<Rewrite> Rewrites;
};

/// Fails with the verifier's complaints.
Status verify(const llvm::Module &M);

} // namespace proteus

#endif
