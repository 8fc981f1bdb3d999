#include "ir/HostFunctions.h"

#include "ir/Bind.h"
#include "ir/Dispatch.h"
#include "ir/Embed.h"
#include "ir/Weaken.h"
#include "proteus/ABI.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace proteus {
namespace {

/// Whether \p F is a complete-object constructor or destructor that forwards to
/// the base-object one, which has the same annotation.
bool forwards(const Function &F) {
  return any_of(instructions(F), [&](const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    return Callee && Callee != &F &&
           Callee->getName().size() == F.getName().size() &&
           demangle(Callee->getName()) == demangle(F.getName());
  });
}

bool canDispatch(const Function &F) {
  // MemorySanitizer would take the runtime's own memory for uninitialized.
  return !F.hasFnAttribute(Attribute::Naked) && !F.isPresplitCoroutine() &&
         !F.hasFnAttribute(Attribute::SanitizeMemory) &&
         !F.hasAvailableExternallyLinkage() && !forwards(F);
}

GlobalVariable *makeDescriptor(Function &F, const HostPayload &Extracted,
                               Constant *File) {
  Module &M = *F.getParent();
  IRBuilder<> Builder(M.getContext());
  PointerType *Pointer = Builder.getPtrTy();

  Constant *Bound = ConstantPointerNull::get(Pointer);
  if (!Extracted.Addresses.empty()) {
    auto *Type = ArrayType::get(Pointer, Extracted.Addresses.size());
    Bound = new GlobalVariable(M, Type, true, GlobalValue::PrivateLinkage,
                               ConstantArray::get(Type, Extracted.Addresses),
                               HostTablePrefix);
  }
  // A program may have an unwinder of its own, linked statically, or none.
  Function *RegisterFrame = M.getFunction("__register_frame");
  if (!RegisterFrame)
    RegisterFrame = Function::Create(
        FunctionType::get(Builder.getVoidTy(), Pointer, false),
        GlobalValue::ExternalWeakLinkage, "__register_frame", M);

  constexpr size_t RuntimeBytes =
      sizeof(abi::HostFunction) - offsetof(abi::HostFunction, State);
  Constant *Fields = ConstantStruct::getAnon(
      {Builder.getInt32(abi::Version), Builder.getInt32(Extracted.Bytes.size()),
       embedPayload(M, Extracted.Bytes), Bound, File, RegisterFrame,
       Constant::getNullValue(ArrayType::get(Pointer, RuntimeBytes / 8))});
  return new GlobalVariable(M, Fields->getType(), false,
                            GlobalValue::PrivateLinkage, Fields,
                            "proteus.function");
}

} // namespace

void embedHostFunctions(Module &M, const Annotations &All) {
  // Extract them all first, so that no payload contains a dispatch.
  SmallVector<std::pair<Function *, HostPayload>, 0> Extracted;
  for (const auto &[F, Facts] : All.Functions)
    if (Facts.Kind == PayloadKind::Host && canDispatch(*F))
      Extracted.emplace_back(F, extractHostFunction(*F, All));
  if (Extracted.empty())
    return;

  Type *Byte = Type::getInt8Ty(M.getContext());
  auto *File = new GlobalVariable(M, Byte, false, GlobalValue::PrivateLinkage,
                                  Constant::getNullValue(Byte), "proteus.file");
  for (auto &[F, Result] : Extracted) {
    remarkOn(*F, Result.Described);
    insertDispatch(*F, Result.Described, *makeDescriptor(*F, Result, File));
  }
  callAtUnload(M, "__proteus_release", File);
}

} // namespace proteus
