// Compiles for the running CPU, into an object that the runtime loads.

#include "compiler/HostMath.h"
#include "compiler/OpenMP.h"
#include "compiler/Unroll.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/X86TargetParser.h"

using namespace llvm;

namespace proteus {
namespace {

/// The object may be loaded far from every symbol that it does not define.
void makePositionIndependent(Module &M) {
  for (GlobalValue &Global : M.global_values()) {
    if (Global.hasCommonLinkage())
      Global.setLinkage(GlobalValue::WeakAnyLinkage);
    if (Global.isDeclarationForLinker()) {
      Global.setVisibility(GlobalValue::DefaultVisibility);
      Global.setDSOLocal(false);
    }
  }
  M.setModuleFlag(Module::Min, "PIC Level", PICLevel::BigPIC);
  M.setModuleFlag(Module::Max, "PIE Level", PIELevel::Default);
  M.setModuleFlag(Module::Max, "direct-access-external-data", 0U);
}

/// With AVX, such vectors would be passed in other registers than the program
/// expects.
bool passesWideVectors(const Module &M) {
  auto IsWide = [&](FunctionType *Signature) {
    return any_of(Signature->subtypes(), [](Type *T) {
      return T->isVectorTy() && T->getPrimitiveSizeInBits() > 128;
    });
  };
  return any_of(M, [&](const Function &F) {
    return (!F.isIntrinsic() && IsWide(F.getFunctionType())) ||
           any_of(instructions(F), [&](const Instruction &I) {
             const auto *Call = dyn_cast<CallBase>(&I);
             return Call && Call->isIndirectCall() &&
                    IsWide(Call->getFunctionType());
           });
  });
}

/// Adds the features of \p Level to those that each function was built with,
/// except where the user turned one off.
void retarget(Module &M, StringRef Level) {
  if (passesWideVectors(M))
    return;
  SmallVector<StringRef> Available;
  X86::getFeaturesForCPU(Level, Available);
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    std::string Features = "+" + join(Available, ",+");
    if (Attribute Own = F.getFnAttribute("target-features"); Own.isValid())
      Features += ("," + Own.getValueAsString()).str();
    F.addFnAttr("target-features", Features);
    F.addFnAttr("tune-cpu", sys::getHostCPUName());
  }
}

bool passesPlainNaN(const KnownBytes &Known) {
  // The last two bytes of a float's, and of a double's.
  return Known.Bytes.find("\xc0\x7f") != std::string::npos ||
         Known.Bytes.find("\xf8\x7f") != std::string::npos;
}

Status finish(Job &J, Optimizer &Passes) {
  if (any_of(*J.IR, [](Function &F) {
        return F.getName().starts_with("llvm.matrix.");
      }))
    Passes.run("function(lower-matrix-intrinsics)");
  makePositionIndependent(*J.IR);
  J.endStage("optimize");
  Expected<std::string> Object = Passes.emit();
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
  Optimizer Passes(J, M.getTargetTriple(), "x86-64", "");

  KnownMemory Memory;
  findHostRegions(Entry, J.Request.Known, Memory);
  // What the program's own build folded, with the arguments unknown, is folded
  // the same way here.
  if (hasFragileMath(M) && !Entry.hasFnAttribute(UnoptimizedAttribute))
    Passes.run("thinlto-pre-link<O2>");
  pinFragileMath(M);
  // Such code rejects bad constants when compiling, but takes them at run time.
  if (any_of(M, [](Function &F) { return F.hasFnAttribute("dontcall-error"); }))
    Passes.run("always-inline,function(sroa,lower-constant-intrinsics)");
  retarget(M, J.Request.Target);

  bool HadNaN = hasPlainNaN(M) || any_of(J.Request.Known, passesPlainNaN);
  fixHostParameters(Entry, J.Request.Known);
  Passes.addRewrite(
      [&](Function &F, FunctionAnalysisManager &) { return Memory.fold(F); });
  if (Passes.optimizing()) {
    Passes.flatten();
    Passes.simplify();
    if (M.getFunction("__kmpc_fork_call")) {
      Passes.run("function(dse)");
      propagateIntoParallelRegions(M);
    }
    unrollKnownLoops(Entry, Memory, J.Request, Passes);
  }
  J.endStage("specialize");
  Passes.optimize();
  if (!HadNaN && hasPlainNaN(M))
    return J.decline("the fixed values give a NaN");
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
  Optimizer Passes(J, Target, "x86-64", "");
  retarget(*J.IR, J.Request.Target);
  Passes.optimize();
  return finish(J, Passes);
}

} // namespace proteus
