// Makes a kernel's payloads into bitcode that any LLVM tool can compile.

#include "format/LinkedBitcode.h"

#include "compiler/Job.h"
#include "compiler/transforms/Libdevice.h"
#include "compiler/transforms/Optimizer.h"
#include "compiler/transforms/SharedArrays.h"
#include "format/Wire.h"

#include "llvm/Bitcode/BitcodeWriter.h"

using namespace llvm;

namespace proteus {

Status linkBitcode(Job &J) {
  Module &M = *J.IR;
  const Payload &Kernel = J.Payloads.front();
  Optimizer Passes(M, J.Request.Options, M.getTargetTriple(), Kernel.Target,
                   M.getFunction(Kernel.Symbol)
                       ->getFnAttribute("target-features")
                       .getValueAsString());
  if (Status Linked = linkLibdevice(M, J.Context.Libdevice, Passes); !Linked)
    return Linked;
  releaseMath(M);
  sizeSharedArrays(M);

  // A payload leaves the program's variables undefined. Whoever replays the
  // kernel gives them their recorded contents.
  LinkedBitcode Made;
  for (const Payload &P : J.Payloads)
    for (const std::string &Name : P.Bound) {
      GlobalVariable *Variable = M.getNamedGlobal(Name);
      Made.Sizes.push_back(Variable
                               ? M.getDataLayout()
                                     .getTypeAllocSize(Variable->getValueType())
                                     .getFixedValue()
                               : 0);
      if (!Variable)
        continue;
      Variable->setLinkage(GlobalValue::ExternalLinkage);
      if (!Variable->hasInitializer()) {
        Variable->setInitializer(
            Constant::getNullValue(Variable->getValueType()));
        Variable->setExternallyInitialized(true);
      }
    }
  raw_string_ostream Out(Made.Bitcode);
  WriteBitcodeToFile(M, Out);
  J.Result.Built.Object = wire::encode(Made);
  return {};
}

} // namespace proteus
