// Compiles for the running CPU, into an object that the runtime loads.

#include "compiler/Job.h"
#include "compiler/Pipeline.h"
#include "compiler/host/Retarget.h"
#include "compiler/transforms/Specialization.h"

#include "llvm/TargetParser/Host.h"

using namespace llvm;

namespace proteus {
namespace {

Status finish(Job &J, Optimizer &Passes) {
  if (any_of(*J.IR, [](Function &F) {
        return F.getName().starts_with("llvm.matrix.");
      }))
    Passes.run("function(lower-matrix-intrinsics)");
  makePositionIndependent(*J.IR);
  Expected<std::string> Object = J.emit(Passes);
  if (!Object)
    return Object.failure();
  J.Result.Built.Object = std::move(*Object);
  return {};
}

} // namespace

Status compileHostVariant(Job &J) {
  Module &M = *J.IR;
  std::string Name = J.Payloads.front().Symbol + HostEntrySuffix;
  Function &Entry = *M.getFunction(Name);
  J.Result.Built.Entry = GlobalValue::dropLLVMManglingEscape(Name);
  Optimizer Passes(M, J.Request.Options, M.getTargetTriple(), "x86-64", "");
  Specialization S(Entry, J.Request, J.Context, J.Payloads, Passes,
                   J.Result.Built);
  if (Status Ran = runPipeline(J, S); !Ran || J.isFinished())
    return Ran;
  return finish(J, Passes);
}

Status compileHostModule(Job &J) {
  Triple Target = J.IR->getTargetTriple();
  if (Target.empty())
    Target = Triple(sys::getProcessTriple());
  if (Target.getArch() != Triple::x86_64)
    return Failure{"the IR is for " + Target.str() +
                   ", not for this host; remove its target triple"};
  if (Status Valid = verify(*J.IR); !Valid)
    return Valid;
  Optimizer Passes(*J.IR, J.Request.Options, Target, "x86-64", "");
  retargetHost(*J.IR, J.Request.Target, /*KeepConversions=*/false);
  if (Status Optimized = Passes.optimize(J.Result.Built.Warning); !Optimized)
    return Optimized;
  J.endStage("optimize");
  return finish(J, Passes);
}

} // namespace proteus
