// Makes device code mean what it would under nvcc, and hands its payloads to
// the host compile. proteus-nvcc passes the options below.

#include "SourceFacts.h"
#include "ir/DeviceCode.h"
#include "ir/NvccBuild.h"
#include "ir/PtxasFlags.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace proteus {
namespace {

enum class Division : uint8_t { Exact, Full, Approximate };

cl::opt<bool> NvccBuild("proteus-nvcc", cl::Hidden);
cl::opt<bool> WholeProgram("proteus-whole-program", cl::Hidden);
cl::opt<std::string> PayloadFile("proteus-payload-file", cl::Hidden);
cl::opt<std::string> Cubin("proteus-cubin", cl::Hidden);
cl::opt<Division>
    Divisions("proteus-division", cl::Hidden,
              cl::values(clEnumValN(Division::Full, "full", ""),
                         clEnumValN(Division::Approximate, "approx", "")));

/// Clang's flags for this are either global to the back end, so that variants
/// would not have them, or loosen much more.
void loosenDivisions(Function &F) {
  bool Flushes = F.getDenormalMode(APFloat::IEEEsingle()).outputsAreZero();
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (I.getOpcode() != Instruction::FDiv || !I.getType()->isFloatTy())
      continue;
    if (Divisions == Division::Approximate) {
      I.setHasApproxFunc(true);
      I.setHasAllowReciprocal(true);
      continue;
    }
    I.replaceAllUsesWith(IRBuilder<>(&I).CreateIntrinsic(
        Flushes ? Intrinsic::nvvm_div_full_ftz : Intrinsic::nvvm_div_full,
        {I.getOperand(0), I.getOperand(1)}));
    I.eraseFromParent();
  }
}

/// Clang leaves "%%" as it is in an asm statement without operands.
void unescapeRegisters(Function &F) {
  for (Instruction &I : instructions(F)) {
    auto *Call = dyn_cast<CallBase>(&I);
    auto *Asm = Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
    if (!Asm || !Asm->getAsmString().contains("%%"))
      continue;
    Call->setCalledOperand(InlineAsm::get(
        Asm->getFunctionType(), join(split(Asm->getAsmString(), "%%"), "%"),
        Asm->getConstraintString(), Asm->hasSideEffects()));
  }
}

/// Nothing outside the file can call a device function. One that no kernel
/// calls is dropped, so it may use functions that are defined nowhere.
void internalizeDeviceFunctions(Module &M) {
  for (Function &F : M)
    if (!F.isDeclarationForLinker() && !F.hasKernelCallingConv()) {
      F.setLinkage(GlobalValue::InternalLinkage);
      F.setComdat(nullptr);
    }
}

/// Clang declares the kernels of other files as device functions, which nvlink
/// refuses. Those that the host launches are listed only for Clang's own
/// linker.
void fixExternalKernels(Module &M) {
  for (Function &F : M)
    for (User *U : F.users())
      if (auto *Call = dyn_cast<CallBase>(U);
          Call && Call->getCalledOperand() != &F &&
          Call->getCalledOperand()->getName().contains("LaunchDevice"))
        F.setCallingConv(CallingConv::PTX_Kernel);
  if (GlobalVariable *List = M.getNamedGlobal("__clang_gpu_used_external")) {
    removeFromUsedLists(M, [&](Constant *Used) { return Used == List; });
    List->removeDeadConstantUsers();
    List->eraseFromParent();
  }
}

/// The toolkit's headers declare some functions that only nvcc supplies. In
/// relocatable code they would be missed at the link, too late to use nvcc.
void refuseNvccBuiltins(Module &M) {
  for (Function &F : M)
    if (F.isDeclaration() && !F.use_empty() &&
        F.getName().starts_with("__nv_") && F.getName().ends_with("_impl"))
      M.getContext().emitError("Clang has no " + F.getName());
}

/// Clang launches from device code through cudaLaunchDevice, which rejects the
/// tail and fire-and-forget streams at run time. nvcc uses its second version.
void refuseLaunchesIntoStreams(Function &F) {
  auto IsLaunch = [](const Value &Callee) {
    return Callee.getName().contains("LaunchDevice") &&
           !Callee.getName().contains("LaunchDeviceV2");
  };
  // The toolkit's own wrappers only pass the stream on.
  if (!IsLaunch(F) && any_of(instructions(F), [&](const Instruction &I) {
        const auto *Call = dyn_cast<CallBase>(&I);
        return Call && IsLaunch(*Call->getCalledOperand()) &&
               !Call->arg_empty() &&
               !isa<ConstantPointerNull>(*std::prev(Call->arg_end()));
      }))
    F.getContext().emitError(
        "Clang cannot launch from device code into every kind of stream");
}

/// Without -rdc, nvcc takes an extern variable for a definition. Clang's host
/// code would look for it in another file, and the link would fail.
void refuseExternVariables(Module &M) {
  for (GlobalVariable &Variable : M.globals())
    if (Variable.isDeclaration() && Variable.hasExternalLinkage() &&
        !Variable.use_empty() && !Variable.getName().starts_with("_ZT") &&
        Variable.getAddressSpace() != NVPTXAS::ADDRESS_SPACE_SHARED)
      M.getContext().emitError("the device variable " + Variable.getName() +
                               " is extern, without -rdc");
}

/// A fat binary may hold only PTX, in which the host compile could not find the
/// payloads. A file also spares ptxas and the GPU their bytes.
void movePayloadsToFile(Module &M) {
  auto IsPayload = [](const Value *V) {
    return V->getName().starts_with(DevicePayloadPrefix);
  };
  removeFromUsedLists(M, IsPayload);
  std::error_code Error;
  raw_fd_ostream File(PayloadFile, Error, sys::fs::OF_Append);
  for (GlobalVariable &Array : make_early_inc_range(M.globals())) {
    if (Error || !IsPayload(&Array))
      continue;
    File << cast<ConstantDataArray>(Array.getInitializer())->getAsString();
    Array.removeDeadConstantUsers();
    Array.eraseFromParent();
  }
  if (Error)
    M.getContext().emitError("cannot write " + PayloadFile + ": " +
                             Error.message());
}

void markManaged(GlobalVariable &Variable) {
  LLVMContext &Context = Variable.getContext();
  Constant *One = ConstantInt::get(Type::getInt32Ty(Context), 1);
  Variable.setExternallyInitialized(true);
  Variable.getParent()
      ->getOrInsertNamedMetadata("nvvm.annotations")
      ->addOperand(MDNode::get(Context, {ValueAsMetadata::get(&Variable),
                                         MDString::get(Context, "managed"),
                                         ValueAsMetadata::get(One)}));
}

} // namespace

bool isNvccBuild() { return NvccBuild; }

void prepareNvccDeviceCode(Module &M) {
  for (GlobalVariable *Variable : findManagedVariables(M))
    markManaged(*Variable);
  for (Function &F : M) {
    unescapeRegisters(F);
    if (Divisions != Division::Exact && !F.getName().starts_with("__nv_"))
      loosenDivisions(F);
  }
}

void finishNvccDeviceCode(Module &M) {
  if (WholeProgram) {
    internalizeDeviceFunctions(M);
    refuseExternVariables(M);
  } else {
    refuseNvccBuiltins(M);
    for (Function &F : M)
      refuseLaunchesIntoStreams(F);
  }
  fixExternalKernels(M);
  movePayloadsToFile(M);
}

std::vector<std::string> readPayloadFile() {
  std::vector<std::string> Found;
  auto Payloads = MemoryBuffer::getFile(PayloadFile);
  if (!Payloads)
    return Found;
  std::vector<std::string> Flags;
  if (auto Assembled = MemoryBuffer::getFile(Cubin))
    Flags = findPtxasFlags((*Assembled)->getBuffer());
  for (std::string_view Bytes : findPayloads((*Payloads)->getBuffer()))
    if (std::optional<Payload> P = decodePayload(Bytes)) {
      P->PtxasFlags = Flags;
      Found.push_back(encodePayload(*P));
    }
  return Found;
}

} // namespace proteus
