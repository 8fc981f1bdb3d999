// Answers the requests that only ask about a kernel: which of its scalars are
// worth fixing, and how it behaves.

#include "compiler/Job.h"
#include "compiler/analysis/Behavior.h"
#include "compiler/analysis/ParameterUses.h"
#include "compiler/transforms/Specialize.h"
#include "format/Wire.h"

using namespace llvm;

namespace proteus {

Status survey(Job &J) {
  const Payload &P = J.Payloads.front();
  Function &Kernel = *J.IR->getFunction(P.Symbol);
  exposeParameters(Kernel);
  ParameterUses Uses(Kernel);
  for (auto [Index, Scalar] : enumerate(P.Selected.Scalars))
    if (Uses.importance(Scalar) == Importance::Influential)
      J.Result.Built.Influential.push_back(Index);
  J.endStage("survey");
  return {};
}

Status describeBehavior(Job &J) {
  // Only inlining shows which of the kernel's arguments a callee writes.
  for (Function &F : *J.IR) {
    F.removeFnAttr(Attribute::OptimizeNone);
    F.removeFnAttr(Attribute::NoInline);
  }
  Function &Kernel = *J.IR->getFunction(J.Payloads.front().Symbol);
  exposeParameters(Kernel);
  J.Result.Built.Object = wire::encode(findBehavior(Kernel));
  J.endStage("survey");
  return {};
}

} // namespace proteus
