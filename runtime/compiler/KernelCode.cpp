// Compiles for the GPU. A kernel variant goes through these steps:
//
//  1. The launch shape and scalars become constants, callees are inlined, and
//     the known fields of structs and arrays follow.
//  2. Pointer facts go on the accesses, while the IR is still close to the
//     source and index ranges are easiest to see.
//  3. Short loops are unrolled, and libdevice calls are folded and hoisted.
//  4. LLVM's own pipeline runs, with libdevice inlined.
//  5. Variables are bound, accesses share addresses and are widened, and ptxas
//     assembles.

#include "compiler/Addresses.h"
#include "compiler/Alignment.h"
#include "compiler/BindGlobals.h"
#include "compiler/Divide.h"
#include "compiler/LaunchShape.h"
#include "compiler/Libdevice.h"
#include "compiler/Math.h"
#include "compiler/Pointers.h"
#include "compiler/Registers.h"
#include "compiler/SharedArrays.h"
#include "compiler/Unroll.h"

#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;

namespace proteus {
namespace {

constexpr const char *DeviceTriple = "nvptx64-nvidia-cuda";

/// The GPU to write PTX for: the one present, unless LLVM does not know it.
std::string knownGpu(const std::string &Present, const std::string &Otherwise) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTargetMC();
  std::string Ignored;
  Triple Device(DeviceTriple);
  std::unique_ptr<MCSubtargetInfo> Gpus(
      TargetRegistry::lookupTarget(Device, Ignored)
          ->createMCSubtargetInfo(Device, "", ""));
  return Gpus->isCPUStringValid(Present) ? Present : Otherwise;
}

/// Such as "+ptx88", as the original was compiled with; else \p Otherwise.
std::string ptxVersion(const Module &M, StringRef Otherwise) {
  StringRef Newest;
  for (const Function &F : M) {
    StringRef Features = F.getFnAttribute("target-features").getValueAsString();
    Newest = std::max(Newest,
                      Features.substr(Features.find("+ptx")).split(',').first);
  }
  return (Newest.empty() ? Otherwise : Newest).str();
}

void retarget(Module &M, StringRef Gpu, StringRef Features) {
  for (Function &F : M) {
    if (F.isIntrinsic())
      continue;
    F.addFnAttr("target-cpu", Gpu);
    F.addFnAttr("target-features", Features);
  }
}

/// Any fuller kind of debug information would make ptxas stop optimizing.
void keepOnlyLineDirectives(Module &M) {
  if (M.debug_compile_units().empty())
    return;
  DICompileUnit *Old = *M.debug_compile_units_begin();
  DebugInfoFinder Finder;
  Finder.processModule(M);
  M.getNamedMetadata("llvm.dbg.cu")->clearOperands();
  DIBuilder Builder(M);
  DICompileUnit *Unit = Builder.createCompileUnit(
      Old->getSourceLanguage(), Old->getFile(), "Proteus", true, "", 0, "",
      DICompileUnit::DebugDirectivesOnly);
  for (DISubprogram *Function : Finder.subprograms())
    if (Function->getUnit())
      Function->replaceUnit(Unit);
  Builder.finalize();
}

Status linkMath(Job &J, Optimizer &Passes, StringRef Gpu, StringRef Features) {
  if (Status Linked = linkLibdevice(*J.IR, J.Context.Libdevice); !Linked)
    return Linked;
  retarget(*J.IR, Gpu, Features);
  keepOnlyLineDirectives(*J.IR);
  Passes.run("nvvm-reflect");
  J.endStage("link libdevice");
  return {};
}

void applyToAll(Job &J, Optimizer &Passes, const Optimizer::Rewrite &Step) {
  for (Function &F : *J.IR)
    if (!F.isDeclaration() && !isHeldMath(&F))
      Passes.apply(F, Step);
}

void specialize(Job &J, Function &Kernel, KnownMemory &Memory,
                Optimizer &Passes) {
  const CompileRequest &Request = J.Request;
  Passes.flatten();
  fixKernelObjects(Kernel, Request.Known, Memory);
  Passes.addRewrite([&](Function &F, FunctionAnalysisManager &) {
    bool Folded = Memory.fold(F);
    return simplifyMath(F) || Folded;
  });
  Passes.simplify();
  sizeSharedArrays(*J.IR);
  Passes.apply(Kernel, [&](Function &, FunctionAnalysisManager &Analyses) {
    J.Result.Built.Footprints =
        applyPointerFacts(Kernel, Request.Pointers, Analyses);
    return true;
  });
  // With few warps to switch to, a loop must hide its own latency, and ptxas
  // may as well spend the registers that nobody else needs.
  if (unrollKnownLoops(Kernel, Memory, Request, Passes) &&
      Request.Shape.Sparse && Kernel.hasFnAttribute("nvvm.maxntid") &&
      !Kernel.hasFnAttribute("nvvm.minctasm")) {
    Kernel.addFnAttr("nvvm.minctasm", "1");
    J.Result.Built.OnlyForSparse = true;
  }

  Passes.run("function(reassociate,loop-mssa(licm),early-cse<memssa>,rewrite)");
  applyToAll(J, Passes, [](Function &F, FunctionAnalysisManager &Analyses) {
    approximateMath(F);
    return pairSinesAndCosines(F, Analyses.getResult<DominatorTreeAnalysis>(F));
  });
}

void finishCode(Job &J, Optimizer &Passes) {
  applyToAll(J, Passes, inferAlignment);
  applyToAll(J, Passes, exposeConstants);
  Passes.run("function(early-cse)");
  applyToAll(J, Passes, shareAddresses);
  Passes.run("function(load-store-vectorizer,dce)");
  applyToAll(J, Passes, [](Function &F, FunctionAnalysisManager &) {
    return expandConstantDivisions(F);
  });
}

Expected<std::string> emitPtx(Optimizer &Passes) {
  Expected<std::string> Ptx = Passes.emit();
  if (!Ptx)
    return Ptx;
  return avoidAssemblerFaults(std::move(*Ptx));
}

Status keep(Job &J, std::string Ptx, Expected<Assembly> Assembled) {
  J.endStage("assemble");
  if (J.Context.WantListings)
    J.Result.Ptx = std::move(Ptx);
  if (!Assembled)
    return Assembled.failure();
  J.Result.Built.Object = std::move(Assembled->Object);
  J.Result.Built.Registers = Assembled->Registers;
  J.Result.Built.SpillBytes = Assembled->SpillBytes;
  return {};
}

} // namespace

Status compileKernelVariant(Job &J) {
  Module &M = *J.IR;
  const CompileRequest &Request = J.Request;
  Function &Kernel = *M.getFunction(J.Payloads.front().Symbol);
  J.Result.Built.Entry = Kernel.getName();
  std::string Gpu = knownGpu(Request.Target, J.Payloads.front().Target);
  std::string Features = ptxVersion(M, "");
  Optimizer Passes(J, M.getTargetTriple(), Gpu, Features);

  if (Status Prepared = prepareGlobals(Kernel, J.Payloads); !Prepared)
    return J.decline(Prepared.message());
  if (Status Linked = linkMath(J, Passes, Gpu, Features); !Linked)
    return Linked;
  foldLaunchShape(M, Request.Shape);
  setLaunchBounds(Kernel, Request.Shape, Request.Options);
  fixKernelScalars(Kernel, Request.Known);
  KnownMemory Memory;
  if (Passes.optimizing())
    specialize(J, Kernel, Memory, Passes);
  sizeSharedArrays(M);
  RegisterPolicy Policy{.Given = Kernel.hasFnAttribute("nvvm.minctasm") ||
                                 Kernel.hasFnAttribute("nvvm.maxnreg"),
                        .KeepOccupancy = synchronizes(M)};
  releaseMath(M);
  Passes.run("globaldce");
  J.endStage("specialize");

  Passes.optimize();
  // A copy might wait for the kernels that such a one is meant to run beside.
  if (Passes.optimizing() && !Policy.KeepOccupancy)
    Passes.apply(Kernel, [&](Function &, FunctionAnalysisManager &Analyses) {
      copyConstants(J, Kernel, Analyses);
      return true;
    });
  Expected<std::vector<uint32_t>> Bound = bindGlobals(M, J.Payloads);
  if (!Bound)
    return J.decline(Bound.message());
  J.Result.Built.Bound = std::move(*Bound);
  if (Passes.optimizing())
    finishCode(J, Passes);
  J.endStage("optimize");
  Expected<std::string> Ptx = emitPtx(Passes);
  if (!Ptx)
    return Ptx.failure();
  Expected<Assembly> Assembled =
      assembleKernel(*Ptx, {J.Context, Request}, Policy);
  return keep(J, std::move(*Ptx), std::move(Assembled));
}

Status compileDeviceModule(Job &J) {
  const Triple &Written = J.IR->getTargetTriple();
  if (!Written.empty() && Written.getArch() != Triple::nvptx64)
    return Failure{"the IR is for " + Written.str() + ", not for " +
                   DeviceTriple + "; remove its target triple"};
  if (Status Valid = verify(*J.IR); !Valid)
    return Valid;
  // Every toolkit that we support takes PTX 8.0, which ends with sm_90.
  std::string Gpu = knownGpu(J.Request.Target, "sm_90");
  bool Newer = StringRef(Gpu).rtrim("af").size() > StringRef("sm_90").size();
  std::string Features = ptxVersion(*J.IR, Newer ? "" : "+ptx80");
  Optimizer Passes(J, Triple(DeviceTriple), Gpu, Features);
  if (Status Linked = linkMath(J, Passes, Gpu, Features); !Linked)
    return Linked;
  releaseMath(*J.IR);
  Passes.optimize();
  J.endStage("optimize");
  Expected<std::string> Ptx = emitPtx(Passes);
  if (!Ptx)
    return Ptx.failure();
  return keep(J, *Ptx, assemble(*Ptx, {J.Context, J.Request}));
}

} // namespace proteus
