// Gives an object from proteus-nvcc the symbols of one from nvcc, and makes it
// need the same libraries. The functions named __proteus_ that this file looks
// up are defined in runtime/nvcc/dialect.

#include "ir/NvccBuild.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

#include <cmath>

using namespace llvm;

namespace proteus {
namespace {

cl::opt<bool> StaticTemplateStubs("proteus-static-template-stubs", cl::Hidden);

/// As in GnuOpenMP.h.
constexpr unsigned MaxSharedVariables = 64;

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

void prepareNvccHostCode(Module &M) {
  for (GlobalVariable *Variable : findManagedVariables(M))
    redirectManaged(*Variable);
  useGnuOpenMP(M);
}

void finishNvccHostCode(Module &M) {
  renameStubs(M);
  makeModuleIdUnique(M);
  registerBinaryFirst(M);
  loadRuntimeLazily(M);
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
