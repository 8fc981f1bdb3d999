#include "ir/Launches.h"

#include "ir/Embed.h"
#include "ir/GpuBinary.h"
#include "proteus/ABI.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace proteus {
namespace {

/// What stands on the host for each kernel and variable, by its device name, as
/// cudart is told.
StringMap<Constant *> findStubs(Module &M) {
  StringMap<Constant *> Stubs;
  auto Add = [&](Value *Stub, Value *Name) {
    if (StringRef Text; getConstantStringInfo(Name, Text))
      Stubs[Text] = cast<Constant>(Stub);
  };
  for (StringRef Name : {"__cudaRegisterFunction", "__cudaRegisterVar"})
    if (Function *Register = M.getFunction(Name))
      for (User *U : Register->users())
        if (auto *Call = dyn_cast<CallBase>(U))
          Add(Call->getArgOperand(1), Call->getArgOperand(2));
  for (GlobalVariable &Entry : M.globals())
    if (Entry.getSection() == "llvm_offload_entries" && Entry.hasInitializer())
      if (auto *Fields = dyn_cast<ConstantStruct>(Entry.getInitializer()))
        Add(Fields->getOperand(4), Fields->getOperand(5));
  return Stubs;
}

Constant *sectionBoundary(Module &M, StringRef Prefix) {
  GlobalVariable *Boundary = M.getOrInsertGlobal(
      (Prefix + PayloadSection).str(), Type::getInt8Ty(M.getContext()));
  Boundary->setVisibility(GlobalValue::HiddenVisibility);
  return Boundary;
}

/// A new, empty function that gets all the calls to \p Original.
Function *wrap(Function &Original) {
  Function *Wrapper = Function::createWithDefaultAttr(
      Original.getFunctionType(), GlobalValue::InternalLinkage, 0,
      "proteus." + Original.getName(), Original.getParent());
  Original.replaceUsesWithIf(Wrapper, [](Use &U) {
    auto *Call = dyn_cast<CallBase>(U.getUser());
    return Call && Call->isCallee(&U);
  });
  BasicBlock::Create(Original.getContext(), "", Wrapper);
  return Wrapper;
}

Value *callRuntime(IRBuilder<> &Builder, StringRef Name, Type *Result,
                   ArrayRef<Value *> Args) {
  SmallVector<Type *> Types;
  for (Value *Arg : Args)
    Types.push_back(Arg->getType());
  CallInst *Call = Builder.CreateCall(
      Builder.GetInsertBlock()->getModule()->getOrInsertFunction(
          Name, FunctionType::get(Result, Types, false)),
      Args);
  Call->setDoesNotThrow();
  return Call;
}

/// `return Hook(args..., Flags) ? cudaSuccess : Original(args...);`
void offerFirst(Function &Original, StringRef Hook, uint32_t Flags) {
  Function *Wrapper = wrap(Original);
  IRBuilder<> Builder(&Wrapper->getEntryBlock());
  SmallVector<Value *> Args(make_pointer_range(Wrapper->args()));
  Args.push_back(Builder.getInt32(Flags));
  Value *Launched = callRuntime(Builder, Hook, Builder.getInt32Ty(), Args);
  Args.pop_back();
  auto *Done = BasicBlock::Create(Builder.getContext(), "", Wrapper);
  auto *Plain = BasicBlock::Create(Builder.getContext(), "", Wrapper);
  Builder.CreateCondBr(Builder.CreateIsNull(Launched), Plain, Done);
  Builder.SetInsertPoint(Done);
  Builder.CreateRet(Builder.getInt32(0));
  Builder.SetInsertPoint(Plain);
  Builder.CreateRet(Builder.CreateCall(&Original, Args));
}

/// Calls \p Hook with the first \p Count arguments after \p Original succeeds.
void tellAfter(Function &Original, StringRef Hook, unsigned Count) {
  Function *Wrapper = wrap(Original);
  IRBuilder<> Builder(&Wrapper->getEntryBlock());
  SmallVector<Value *> Args(make_pointer_range(Wrapper->args()));
  Value *Error = Builder.CreateCall(&Original, Args);
  auto *Tell = BasicBlock::Create(Builder.getContext(), "", Wrapper);
  auto *Done = BasicBlock::Create(Builder.getContext(), "", Wrapper);
  Builder.CreateCondBr(Builder.CreateIsNull(Error), Tell, Done);
  Builder.SetInsertPoint(Tell);
  callRuntime(Builder, Hook, Builder.getVoidTy(),
              ArrayRef(Args).take_front(Count));
  Builder.CreateBr(Done);
  Builder.SetInsertPoint(Done);
  Builder.CreateRet(Error);
}

} // namespace

bool registerKernels(Module &M) {
  std::vector<std::string> Payloads = findDevicePayloads(M);
  if (Payloads.empty())
    return false;
  IRBuilder<> Builder(M.getContext());
  StringMap<Constant *> Stubs = findStubs(M);
  SmallVector<Constant *> Kernels;
  SmallVector<GlobalValue *> Exported;
  for (const std::string &Bytes : Payloads) {
    std::optional<Payload> P = decodePayload(Bytes);
    if (P->Kind == PayloadKind::DeviceFunction)
      Exported.push_back(embedPayload(M, Bytes));
    else if (Constant *Stub = Stubs.lookup(P->Symbol))
      Kernels.push_back(ConstantStruct::getAnon(
          {Stub, embedPayload(M, Bytes), Builder.getInt64(Bytes.size())}));
  }
  appendToUsed(M, Exported);
  if (Kernels.empty())
    return false;

  auto Define = [&](Constant *Data, StringRef Name) {
    return new GlobalVariable(M, Data->getType(), true,
                              GlobalValue::PrivateLinkage, Data, Name);
  };
  auto *ListType = ArrayType::get(Kernels.front()->getType(), Kernels.size());
  SmallVector<Constant *> Variables;
  for (const auto &[Name, Address] : Stubs)
    if (isa<GlobalVariable>(Address))
      Variables.push_back(ConstantStruct::getAnon(
          {Address, Define(ConstantDataArray::getString(M.getContext(), Name),
                           "proteus.variable_name")}));
  FunctionCallee GetFunction =
      M.getOrInsertFunction("cudaGetFuncBySymbol", Builder.getInt32Ty(),
                            Builder.getPtrTy(), Builder.getPtrTy());
  Constant *File = Define(
      ConstantStruct::getAnon(
          {Builder.getInt32(abi::Version), Builder.getInt32(Kernels.size()),
           Define(ConstantArray::get(ListType, Kernels), "proteus.kernels"),
           sectionBoundary(M, "__start_"), sectionBoundary(M, "__stop_"),
           cast<Constant>(GetFunction.getCallee()),
           Define(ConstantStruct::getAnon(M.getContext(), Variables),
                  "proteus.variables"),
           Builder.getInt64(Variables.size())}),
      "proteus.kernel_file");
  callAtLoad(M, "__proteus_register_kernels", File);
  callAtUnload(M, "__proteus_release", File);
  return true;
}

void announceExits(Module &M) {
  for (StringRef Name : {"_exit", "_Exit", "quick_exit"})
    if (Function *Exit = M.getFunction(Name); Exit && Exit->isDeclaration())
      for (User *U : Exit->users())
        if (auto *Call = dyn_cast<CallBase>(U);
            Call && Call->getCalledOperand() == Exit) {
          IRBuilder<> Builder(Call);
          callRuntime(Builder, "__proteus_exiting", Builder.getVoidTy(), {});
        }
}

void redirectLaunches(Module &M) {
  for (bool PerThread : {false, true}) {
    auto Find = [&](StringRef Name) -> Function * {
      Function *F = M.getFunction((Name + (PerThread ? "_ptsz" : "")).str());
      // A function of another type only shares its name with CUDA's.
      return F && F->isDeclaration() && !F->use_empty() && !F->isVarArg() &&
                     F->getReturnType()->isIntegerTy(32) &&
                     F->arg_empty() == (Name == "cudaDeviceReset")
                 ? F
                 : nullptr;
    };
    uint32_t Flags = PerThread ? abi::PerThreadStream : 0;
    if (Function *F = Find("cudaLaunchKernel"))
      offerFirst(*F, "__proteus_launch", Flags);
    if (Function *F = Find("cudaLaunchCooperativeKernel"))
      offerFirst(*F, "__proteus_launch", Flags | abi::Cooperative);
    if (Function *F = Find("cudaLaunchKernelExC"))
      offerFirst(*F, "__proteus_launch_config", Flags);
    if (Function *F = Find("cudaDeviceReset"))
      offerFirst(*F, "__proteus_device_resetting", Flags);
    if (Function *F = Find("cudaFuncSetAttribute"))
      tellAfter(*F, "__proteus_attribute_set", 1);
    if (Function *F = Find("cudaFuncSetCacheConfig"))
      tellAfter(*F, "__proteus_cache_config_set", 2);
    for (StringRef Name :
         {"cudaGraphInstantiate", "cudaGraphInstantiateWithFlags",
          "cudaGraphInstantiateWithParams"})
      if (Function *F = Find(Name))
        tellAfter(*F, "__proteus_graph_instantiated", 2);
  }
}

} // namespace proteus
