// An object from proteus-nvcc stands in for one from nvcc. It has the same
// symbols, needs the same libraries and divides the same way. The driver passes
// the options below, and runtime/nvcc/dialect has the functions named here.

#include "ir/NvccBuild.h"

#include "SourceFacts.h"
#include "ir/DeviceCode.h"
#include "ir/PtxasFlags.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

#include <cmath>

using namespace llvm;

namespace proteus {
namespace {

enum class Division : uint8_t { Exact, Full, Approximate };

cl::opt<bool> NvccBuild("proteus-nvcc", cl::Hidden);
cl::opt<bool> WholeProgram("proteus-whole-program", cl::Hidden);
cl::opt<bool> StaticTemplateStubs("proteus-static-template-stubs", cl::Hidden);
cl::opt<std::string> PayloadFile("proteus-payload-file", cl::Hidden);
cl::opt<std::string> Cubin("proteus-cubin", cl::Hidden);
cl::opt<Division>
    Divisions("proteus-division", cl::Hidden,
              cl::values(clEnumValN(Division::Full, "full", ""),
                         clEnumValN(Division::Approximate, "approx", "")));

/// As in GnuOpenMP.h.
constexpr unsigned MaxSharedVariables = 64;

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

/// Clang calls the host function of the kernel `k` this and then "k". nvcc
/// calls it "k".
constexpr StringLiteral StubPrefix = "__device_stub__";

/// Empty if the name cannot be read.
std::string nvccStubName(StringRef Stub) {
  if (Stub.consume_front(StubPrefix))
    return Stub.str();
  // A mangled name has its length before it, perhaps after other digits.
  std::string Readable = demangle(Stub);
  StringRef Name =
      StringRef(Readable).split(StubPrefix).second.take_until([](char C) {
        return C == '(' || C == '<' || C == '[';
      });
  auto [Before, After] = Stub.split(
      (Twine(StubPrefix.size() + Name.size()) + StubPrefix + Name).str());
  return After.empty() ? ""
                       : (Before + Twine(Name.size()) + Name + After).str();
}

void renameStubs(Module &M) {
  for (Function &F : M) {
    if (!F.getName().contains(StubPrefix))
      continue;
    if (std::string Name = nvccStubName(F.getName());
        !Name.empty() && !M.getNamedValue(Name))
      F.setName(Name);
    // Each file has a copy of a template's kernel, with its own variables.
    if (StaticTemplateStubs && F.hasLinkOnceLinkage())
      F.setLinkage(GlobalValue::InternalLinkage);
    if (F.hasComdat())
      F.setComdat(F.hasLocalLinkage() ? nullptr
                                      : M.getOrInsertComdat(F.getName()));
  }
}

/// nvlink finds each file's relocatable code by an id. Clang derives it from
/// the name of the source alone, which two files may share.
void makeModuleIdUnique(Module &M) {
  GlobalVariable *Id = nullptr;
  uint64_t Hash = 0;
  for (GlobalVariable &Global : M.globals())
    if (Global.getSection() == "__nv_module_id")
      Id = &Global;
    else if (Global.getSection() == "__nv_relfatbin")
      Hash = xxh3_64bits(
          cast<ConstantDataArray>(Global.getInitializer())->getAsString());
  if (!Id)
    return;
  std::string Old = cast<ConstantDataArray>(Id->getInitializer())
                        ->getAsString()
                        .rtrim('\0')
                        .str();
  std::string New = Old + '_' + utohexstr(Hash, true);
  for (const char *Prefix : {"__cudaRegisterLinkedBinary", "__fatbinwrap"})
    if (GlobalValue *Named = M.getNamedValue(Prefix + Old))
      Named->setName(Prefix + New);
  Id->replaceInitializer(ConstantDataArray::getString(M.getContext(), New));
}

/// Gives \p Entry the body `Real = find("NAME"); return Real ? Real(...) : 0;`.
/// Zero means "run ahead-of-time code" in each of the runtime's results.
void defineLazily(Function &Entry, Function &Find) {
  IRBuilder<> Builder(BasicBlock::Create(Entry.getContext(), "", &Entry));
  auto NewBlock = [&] {
    return BasicBlock::Create(Entry.getContext(), "", &Entry);
  };
  BasicBlock *Look = NewBlock(), *Call = NewBlock(), *Skip = NewBlock();
  PointerType *Pointer = Builder.getPtrTy();
  auto *Slot = new GlobalVariable(
      *Entry.getParent(), Pointer, false, GlobalValue::PrivateLinkage,
      ConstantPointerNull::get(Pointer), "proteus.entry");
  LoadInst *Known = Builder.CreateLoad(Pointer, Slot);
  Known->setAtomic(AtomicOrdering::Acquire);
  Builder.CreateCondBr(Builder.CreateIsNull(Known), Look, Call);

  Builder.SetInsertPoint(Look);
  Value *Found =
      Builder.CreateCall(&Find, Builder.CreateGlobalString(Entry.getName()));
  Builder.CreateStore(Found, Slot)->setAtomic(AtomicOrdering::Release);
  Builder.CreateCondBr(Builder.CreateIsNull(Found), Skip, Call);

  Builder.SetInsertPoint(Call);
  PHINode *Real = Builder.CreatePHI(Pointer, 2);
  Real->addIncoming(Known, &Entry.getEntryBlock());
  Real->addIncoming(Found, Look);
  CallInst *Result = Builder.CreateCall(
      Entry.getFunctionType(), Real,
      SmallVector<Value *>(make_pointer_range(Entry.args())));
  Result->setAttributes(Entry.getAttributes());
  bool IsVoid = Result->getType()->isVoidTy();
  Builder.CreateRet(IsVoid ? nullptr : Result);
  Builder.SetInsertPoint(Skip);
  Builder.CreateRet(IsVoid ? nullptr
                           : Constant::getNullValue(Result->getType()));
  Entry.setVisibility(GlobalValue::DefaultVisibility);
  Entry.setLinkage(GlobalValue::InternalLinkage);
  Entry.setSubprogram(nullptr);
}

void loadRuntimeLazily(Module &M) {
  if (Function *Find = M.getFunction("__proteus_find_entry"))
    for (Function &F : M)
      if (F.isDeclaration() && F.getName().starts_with("__proteus_"))
        defineLazily(F, *Find);
}

SmallVector<GlobalVariable *> findManagedVariables(Module &M) {
  SmallVector<GlobalVariable *> Found;
  if (GlobalVariable *List = M.getNamedGlobal("llvm.global.annotations"))
    for (Value *Operand : List->getInitializer()->operands()) {
      auto *Entry = cast<Constant>(Operand);
      auto *Variable =
          dyn_cast<GlobalVariable>(Entry->getOperand(0)->stripPointerCasts());
      if (StringRef Text; Variable && !is_contained(Found, Variable) &&
                          getConstantStringInfo(Entry->getOperand(1), Text) &&
                          Text == "proteus.managed")
        Found.push_back(Variable);
    }
  return Found;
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

bool isInInitializer(const User &Part) {
  if (isa<GlobalVariable>(Part))
    return !Part.getName().starts_with("llvm.");
  return any_of(Part.users(),
                [](auto *Whole) { return isInInitializer(*Whole); });
}

/// On the host, Clang's \p Shadow only stands for a variable in calls to
/// cudart. Its uses get the address of the managed memory instead.
void redirectManaged(GlobalVariable &Shadow) {
  Module &M = *Shadow.getParent();
  auto *Pointer = PointerType::getUnqual(M.getContext());
  auto *Slot =
      new GlobalVariable(M, Pointer, false, GlobalValue::PrivateLinkage,
                         ConstantPointerNull::get(Pointer));
  convertUsersOfConstantsToInstructions({&Shadow});
  for (Use &U : make_early_inc_range(Shadow.uses())) {
    auto *User = dyn_cast<Instruction>(U.getUser());
    auto *Call = dyn_cast<CallInst>(U.getUser());
    if (!User) {
      if (isInInitializer(*U.getUser()))
        M.getContext().emitError("an initializer takes the address of the "
                                 "managed variable " +
                                 Shadow.getName());
      continue;
    }
    if (Call && Call->getCalledOperand()->getName() == "__cudaRegisterVar") {
      Call->setCalledFunction(M.getOrInsertFunction("__cudaRegisterManagedVar",
                                                    Call->getFunctionType()));
      U.set(Slot);
      continue;
    }
    if (auto *Phi = dyn_cast<PHINode>(User))
      User = Phi->getIncomingBlock(U)->getTerminator();
    U.set(IRBuilder<>(User).CreateCall(
        M.getFunction("__proteus_managed_address"),
        {Slot, M.getNamedGlobal("__cuda_gpubin_handle")}));
  }
}

/// As under nvcc, a file's own constructors can launch its kernels.
void registerBinaryFirst(Module &M) {
  transformGlobalCtors(M, [&](Constant *Entry) -> Constant * {
    if (Entry->getOperand(1)->getName() != "__cuda_module_ctor")
      return Entry;
    auto *Priority = cast<ConstantInt>(Entry->getOperand(0));
    return ConstantStruct::get(
        cast<StructType>(Entry->getType()),
        ConstantInt::get(Priority->getType(), Priority->getZExtValue() - 1),
        cast<Constant>(Entry->getOperand(1)),
        cast<Constant>(Entry->getOperand(2)));
  });
}

void useGnuOpenMP(Module &M) {
  for (Function &F : M) {
    if (!F.getName().starts_with("__kmpc_") || F.use_empty())
      continue;
    Function *Own = M.getFunction(("__proteus" + F.getName().substr(1)).str());
    bool Fits = all_of(F.users(), [](const User *U) {
      // A region's variables follow a location, their count and the body.
      return U->getNumOperands() <= MaxSharedVariables + 4;
    });
    if (Own && Fits)
      F.replaceAllUsesWith(Own);
    else
      M.getContext().emitError("the OpenMP construct that calls " +
                               F.getName() + " needs the host compiler");
  }
  for (GlobalVariable &Lock : M.globals())
    if (Lock.getName() == ".gomp_critical_user_.var")
      Lock.replaceAllUsesWith(Constant::getNullValue(Lock.getType()));
    else if (StringRef Name = Lock.getName();
             Name.starts_with(".gomp_critical_user_") &&
             Name.consume_back(".var"))
      Lock.setName(Name.str());
}

} // namespace

bool isNvccBuild() { return NvccBuild; }

void prepareForNvcc(Module &M) {
  for (GlobalVariable *Variable : findManagedVariables(M))
    (M.getTargetTriple().isNVPTX() ? markManaged : redirectManaged)(*Variable);
  if (!M.getTargetTriple().isNVPTX()) {
    useGnuOpenMP(M);
    return;
  }
  for (Function &F : M) {
    unescapeRegisters(F);
    if (Divisions != Division::Exact && !F.getName().starts_with("__nv_"))
      loosenDivisions(F);
  }
}

void finishForNvcc(Module &M) {
  if (!M.getTargetTriple().isNVPTX()) {
    renameStubs(M);
    makeModuleIdUnique(M);
    registerBinaryFirst(M);
    loadRuntimeLazily(M);
    return;
  }
  if (WholeProgram)
    internalizeDeviceFunctions(M);
  else
    refuseNvccBuiltins(M);
  fixExternalKernels(M);
  if (!PayloadFile.empty())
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

// The GNU C++ library takes two for each random number of a distribution, which
// costs more than all the rest of it.
bool foldLongLogarithms(Function &F) {
  bool Changed = false;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Call = dyn_cast<CallInst>(&I);
    if (!Call || !I.getType()->isX86_FP80Ty() || Call->arg_size() != 1 ||
        !is_contained({"logl", "llvm.log.f80"},
                      Call->getCalledOperand()->getName()))
      continue;
    auto *Argument = dyn_cast<ConstantFP>(Call->getArgOperand(0));
    if (!Argument || Argument->isNegative() || !Argument->getValue().isNormal())
      continue;
    // The host's long double is the target's: the plugin is for x86-64 alone.
    long double Value = 0;
    StoreIntToMemory(Argument->getValue().bitcastToAPInt(),
                     reinterpret_cast<uint8_t *>(&Value), 10);
    Value = std::log(Value);
    APInt Bits(80, 0);
    LoadIntFromMemory(Bits, reinterpret_cast<uint8_t *>(&Value), 10);
    I.replaceAllUsesWith(ConstantFP::get(
        I.getContext(), APFloat(APFloat::x87DoubleExtended(), Bits)));
    I.eraseFromParent();
    Changed = true;
  }
  return Changed;
}

} // namespace proteus
