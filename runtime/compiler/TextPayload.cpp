#include "compiler/TextPayload.h"

#include "compiler/transforms/Optimizer.h"
#include "format/Payload.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/Compression.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Support/SHA256.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace proteus {
namespace {

/// Adds the numbers and pointers in \p T, whose fields are called NAME.0 and so
/// on.
void addSlots(Type *T, Slot Place, const DataLayout &Layout, Selection &Into) {
  if (auto *Record = dyn_cast<StructType>(T)) {
    for (auto [Index, Field] : enumerate(Record->elements())) {
      Slot Inner = Place;
      Inner.Name += "." + utostr(Index);
      Inner.Offset += Layout.getStructLayout(Record)->getElementOffset(Index);
      addSlots(Field, Inner, Layout, Into);
    }
    return;
  }
  Place.Size = Layout.getTypeStoreSize(T);
  Place.Type = T->isPointerTy()         ? SlotType::Pointer
               : T->isFloatingPointTy() ? SlotType::Float
                                        : SlotType::Signed;
  if (!T->isArrayTy())
    (T->isPointerTy() ? Into.Pointers : Into.Scalars).push_back(Place);
}

} // namespace

Payload describeFunction(Function &F) {
  Module &M = *F.getParent();
  Payload P;
  P.Symbol = P.Name = F.getName();
  for (Argument &Param : F.args())
    addSlots(Param.hasByValAttr() ? Param.getParamByValType() : Param.getType(),
             {.Name = Param.getName().str(),
              .Param = Param.getArgNo(),
              .Immutable = true},
             M.getDataLayout(), P.Selected);
  if (!M.getTargetTriple().isNVPTX()) {
    P.Target = M.getTargetTriple().str();
    F.setName(P.Symbol + HostEntrySuffix);
    return P;
  }
  P.Kind = PayloadKind::Kernel;
  P.Target = "sm_90";
  for (GlobalVariable &Variable : M.globals())
    if (!Variable.hasLocalLinkage() &&
        Variable.getAddressSpace() != NVPTXAS::ADDRESS_SPACE_SHARED)
      P.Bound.push_back(Variable.getName().str());
  return P;
}

std::string encodeWithIR(Payload P, const Module &M) {
  SmallString<0> Bitcode;
  raw_svector_ostream Out(Bitcode);
  WriteBitcodeToFile(M, Out);
  SmallVector<uint8_t, 0> Compressed;
  compression::zstd::compress(arrayRefFromStringRef(Bitcode.str()), Compressed);
  P.Digest = SHA256::hash(arrayRefFromStringRef(Bitcode.str()));
  P.BitcodeSize = Bitcode.size();
  P.Bitcode = toStringRef(Compressed);
  return encodePayload(P);
}

Expected<std::string> payloadFromText(StringRef Text, StringRef Path,
                                      StringRef Name) {
  LLVMContext Context;
  SMDiagnostic Problem;
  Text.consume_front("\xef\xbb\xbf");
  std::unique_ptr<Module> M =
      parseIR({Text, Path}, Problem, Context,
              ParserCallbacks([](StringRef Target, StringRef) {
                return Triple(Target).computeDataLayout();
              }));
  if (!M)
    return Failure{
        (Path + ":" + Twine(Problem.getLineNo()) + ": " + Problem.getMessage())
            .str()};
  if (!M->getTargetTriple().isNVPTX() &&
      M->getTargetTriple().getArch() != Triple::x86_64)
    return Failure{Path.str() + " needs a target triple for nvptx64 or x86_64"};
  if (Status Valid = verify(*M); !Valid)
    return Valid.failure();
  auto Entry = find_if(*M, [&](Function &F) {
    return !F.isDeclaration() && (Name.empty() || F.getName() == Name);
  });
  if (Entry == M->end())
    return Failure{(Path + " defines no function " + Name).str()};

  return encodeWithIR(describeFunction(*Entry), *M);
}

} // namespace proteus
