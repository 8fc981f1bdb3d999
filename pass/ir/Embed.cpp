#include "ir/Embed.h"

#include "format/Names.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/Compression.h"
#include "llvm/Support/SHA256.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace proteus {
namespace {

/// Programs may use priorities from 101 on.
constexpr int Priority = 100;

std::string readableName(const std::string &Symbol) {
  std::string Name = demangle(Symbol);
  if (Name != Symbol || !Symbol.starts_with("_Z"))
    return Name;
  // LLVM gives up on some generic lambdas that the C++ library can read.
  return demangleWithCxxLibrary(Symbol);
}

Function *makeCaller(Module &M, StringRef Callee, Constant *File) {
  IRBuilder<> Builder(M.getContext());
  Function *Caller = Function::createWithDefaultAttr(
      FunctionType::get(Builder.getVoidTy(), false),
      GlobalValue::InternalLinkage, 0, Callee + ".caller", &M);
  Caller->setDoesNotThrow();
  Builder.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Caller));
  Builder.CreateCall(
      M.getOrInsertFunction(Callee, Builder.getVoidTy(), Builder.getPtrTy()),
      File);
  Builder.CreateRetVoid();
  return Caller;
}

} // namespace

Payload describe(const Function &F, const SourceFacts &Facts) {
  Payload P;
  P.Kind = Facts.Kind;
  P.Symbol = F.getName();
  // Under -fgpu-rdc a static kernel gets a suffix to make it unique.
  P.Name = readableName(F.getName().split("__intern__").first.str());
  P.Target = Facts.Kind == PayloadKind::Host
                 ? F.getParent()->getTargetTriple().str()
                 : F.getFnAttribute("target-cpu").getValueAsString().str();
  P.Selected = Facts.Selected;
  P.Declined = Facts.Declined;
  P.Automatic = Facts.Automatic;
  P.DisplayName = Facts.DisplayName;
  P.LlvmVersion = {LLVM_VERSION_MAJOR, LLVM_VERSION_MINOR, LLVM_VERSION_PATCH};
  return P;
}

std::string packPayload(Payload P, const Module *IR) {
  SmallVector<uint8_t, 0> Compressed;
  if (IR) {
    SmallVector<char, 0> Bitcode;
    BitcodeWriter Writer(Bitcode);
    Writer.writeModule(*IR);
    Writer.writeStrtab();
    ArrayRef<uint8_t> Bytes =
        arrayRefFromStringRef(StringRef(Bitcode.data(), Bitcode.size()));
    compression::zstd::compress(Bytes, Compressed);
    P.Digest = SHA256::hash(Bytes);
    P.BitcodeSize = Bytes.size();
    P.Bitcode = toStringRef(Compressed);
  }
  return encodePayload(P);
}

GlobalVariable *embedPayload(Module &M, StringRef Bytes) {
  Constant *Data = ConstantDataArray::getString(M.getContext(), Bytes, false);
  auto *Global =
      new GlobalVariable(M, Data->getType(), true, GlobalValue::PrivateLinkage,
                         Data, "proteus.payload");
  Global->setSection(PayloadSection);
  Global->setAlignment(Align(1));
  Global->setNoSanitizeMetadata();
  return Global;
}

void callAtLoad(Module &M, StringRef Callee, Constant *File) {
  appendToGlobalCtors(M, makeCaller(M, Callee, File), Priority);
}

void callAtUnload(Module &M, StringRef Callee, Constant *File) {
  appendToGlobalDtors(M, makeCaller(M, Callee, File), Priority);
}

} // namespace proteus
