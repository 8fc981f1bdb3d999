#include "compiler/Libdevice.h"

#include "compiler/Math.h"

#include "llvm/IR/Instructions.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Transforms/IPO/Internalize.h"

using namespace llvm;

namespace proteus {
namespace {

constexpr const char *HeldAttribute = "proteus.math";

void hold(Function &F) {
  F.setLinkage(GlobalValue::ExternalLinkage);
  F.addFnAttr(HeldAttribute);
  F.removeFnAttr(Attribute::AlwaysInline);
  F.addFnAttr(Attribute::NoInline);
  F.setNotConvergent();
  F.setDoesNotThrow();
  F.setWillReturn();
  if (F.getReturnType()->isVoidTy()) {
    F.setOnlyAccessesArgMemory();
    return;
  }
  F.setDoesNotAccessMemory();
  for (User *U : F.users())
    if (auto *Call = dyn_cast<CallBase>(U))
      Call->setNotConvergent();
}

} // namespace

Status linkLibdevice(Module &M, const std::string &Path) {
  if (none_of(M, [](Function &F) { return F.getName().starts_with("__nv_"); }))
    return {};
  // Lazily: reading all of it would take longer than the rest of the compile.
  SMDiagnostic Problem;
  std::unique_ptr<Module> Library =
      getLazyIRFileModule(Path, Problem, M.getContext());
  if (!Library)
    return Failure{"cannot read libdevice from " + Path + " (" +
                   Problem.getMessage().str() +
                   "); point CUDA_HOME at a complete toolkit"};
  Library->setTargetTriple(M.getTargetTriple());
  Library->setDataLayout(M.getDataLayout());

  for (std::string Suffix : {"", "f"})
    if (Function *Both = Library->getFunction("__nv_sincos" + Suffix);
        Both && M.getFunction("__nv_sin" + Suffix) &&
        M.getFunction("__nv_cos" + Suffix))
      M.getOrInsertFunction(Both->getName(), Both->getFunctionType());

  auto Internalize = [](Module &Linked, const StringSet<> &Names) {
    internalizeModule(Linked, [&](const GlobalValue &Global) {
      return !Names.contains(Global.getName());
    });
  };
  if (Linker::linkModules(M, std::move(Library), Linker::LinkOnlyNeeded,
                          Internalize))
    return Failure{"cannot link " + Path};
  for (Function &F : M)
    if (!F.isDeclaration() && F.hasLocalLinkage() && isTranscendental(F))
      hold(F);
  return {};
}

bool isHeldMath(const Function *F) {
  return F && F->hasFnAttribute(HeldAttribute);
}

void releaseMath(Module &M) {
  for (Function &F : M)
    if (isHeldMath(&F)) {
      F.setLinkage(GlobalValue::InternalLinkage);
      F.removeFnAttr(HeldAttribute);
      F.removeFnAttr(Attribute::NoInline);
      F.addFnAttr(Attribute::AlwaysInline);
    }
}

} // namespace proteus
