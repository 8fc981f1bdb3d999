// Three things are adjusted while Clang parses.
//
// Macros. Programs test __NVCC__ to learn that they are compiled as CUDA, so it
// must be defined. Libraries test it to choose between the extensions of nvcc
// and those of Clang, so it must not. It is therefore hidden, with its kin, in
// the toolkit's headers and in any header that mentions Clang's own macros.
//
// Execution spaces. To nvcc, `void f();` and `__device__ void f() {}` are one
// function, with the spaces of all its declarations. To Clang they are two, or
// an error. So each declaration gets the spaces of the others before Clang
// compares them.
//
// Inline PTX. nvcc takes "%laneid" where Clang insists on "%%laneid", so the
// missing sign is added. Where Clang leaves both, the IR pass takes one out.

#include "frontend/NvccDialect.h"

#include "clang/AST/Attr.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/ParsedAttr.h"
#include "clang/Sema/Sema.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"

using namespace clang;

namespace proteus {
namespace {

llvm::cl::list<std::string> ToolkitHeaders("proteus-toolkit-headers",
                                           llvm::cl::Hidden);

llvm::cl::opt<bool> HiddenKernels("proteus-hidden-kernels", llvm::cl::Hidden);

class MacroHider : public PPCallbacks {
public:
  explicit MacroHider(Preprocessor &PP) : PP(PP) {}

  void LexedFileChanged(FileID File, LexedFileChangeReason,
                        SrcMgr::CharacteristicKind, FileID,
                        SourceLocation Where) override {
    auto [Known, IsNew] = KnowsClang.try_emplace(File);
    if (IsNew)
      Known->second = knowsClang(File);
    if (Known->second && Hidden.empty())
      hide(Where);
    else if (!Known->second)
      for (auto [Name, Definition] : std::exchange(Hidden, {}))
        PP.appendDefMacroDirective(Name, Definition, Where);
  }

private:
  bool knowsClang(FileID File) const {
    const SourceManager &Sources = PP.getSourceManager();
    OptionalFileEntryRef Entry = Sources.getFileEntryRefForID(File);
    if (!Entry || File == Sources.getMainFileID())
      return false;
    StringRef Text = Sources.getBufferData(File);
    return llvm::any_of(ToolkitHeaders,
                        [&](const std::string &Folder) {
                          return Entry->getName().starts_with(Folder + '/');
                        }) ||
           Text.contains("__clang__") || Text.contains("__CUDA__");
  }

  void hide(SourceLocation Where) {
    for (StringRef Macro :
         {"__NVCC__", "__CUDACC_VER_MAJOR__", "__CUDACC_VER_MINOR__",
          "__CUDACC_VER_BUILD__", "__CUDACC_EXTENDED_LAMBDA__",
          "__CUDACC_RELAXED_CONSTEXPR__"}) {
      IdentifierInfo *Name = PP.getIdentifierInfo(Macro);
      if (MacroInfo *Definition = PP.getMacroInfo(Name)) {
        Hidden.emplace_back(Name, Definition);
        PP.appendMacroDirective(Name, new (PP.getPreprocessorAllocator())
                                          UndefMacroDirective(Where));
      }
    }
  }

  Preprocessor &PP;
  llvm::DenseMap<FileID, bool> KnowsClang;
  std::vector<std::pair<IdentifierInfo *, MacroInfo *>> Hidden;
};

/// The dialect header starts with this pragma. Unlike the rest of the plugin, a
/// pragma also works under -E.
struct HideMacrosPragma : PragmaHandler {
  HideMacrosPragma() : PragmaHandler("proteus_hide_nvcc_macros") {}
  void HandlePragma(Preprocessor &PP, PragmaIntroducer, Token &) override {
    PP.addPPCallbacks(std::make_unique<MacroHider>(PP));
  }
};

/// Whether \p Old and \p New, which have one name, are one function to nvcc.
bool isRedeclaration(Sema &Analysis, FunctionDecl &Old, FunctionDecl &New) {
  if (!Old.getDeclContext()->getRedeclContext()->Equals(
          New.getDeclContext()->getRedeclContext()) ||
      Old.getNumParams() != New.getNumParams() ||
      !Old.getDescribedFunctionTemplate() !=
          !New.getDescribedFunctionTemplate())
    return false;
  // The types of a friend in a class template name parameters of other depths,
  // so only their spelling can be compared.
  auto IsDependentFriend = [](const FunctionDecl &F) {
    return F.getDeclContext()->isFileContext() &&
           F.getLexicalDeclContext()->isDependentContext();
  };
  if (!IsDependentFriend(Old) && !IsDependentFriend(New))
    return !Analysis.IsOverload(&New, &Old, false, /*ConsiderCudaAttrs=*/false);
  auto Outline = [](const ParmVarDecl *Parameter) {
    QualType Type = Parameter->getType().getNonReferenceType();
    if (Type->getAs<TemplateTypeParmType>())
      return std::string();
    std::string Spelling = Type.getUnqualifiedType().getAsString();
    return Spelling.substr(0, Spelling.find('<'));
  };
  return llvm::all_of(
      llvm::zip(Old.parameters(), New.parameters()), [&](auto Pair) {
        return Outline(std::get<0>(Pair)) == Outline(std::get<1>(Pair));
      });
}

template <typename Space> void shareSpace(FunctionDecl &A, FunctionDecl &B) {
  if (A.hasAttr<Space>() != B.hasAttr<Space>())
    (A.hasAttr<Space>() ? B : A)
        .addAttr(Space::CreateImplicit(A.getASTContext()));
}

/// An attribute that is put on every function. Its handler is the one place
/// where a plugin sees a declaration before Clang looks for earlier ones.
struct SpaceMerger : ParsedAttrInfo {
  SpaceMerger() {
    static constexpr Spelling Name{ParsedAttr::AS_GNU, "proteus_merge_spaces"};
    Spellings = Name;
    IsSupportedByPragmaAttribute = true;
  }

  AttrHandling handleDeclAttribute(Sema &Analysis, Decl *D,
                                   const ParsedAttr &) const override {
    auto *New = dyn_cast<FunctionDecl>(D);
    // Clang's own headers overload the C library by execution space.
    if (!New || New->getType().isNull() ||
        Analysis.getSourceManager().isInSystemHeader(New->getLocation()))
      return AttributeApplied;
    auto &Namesakes =
        Seen[{New->getDeclContext()->getRedeclContext()->getPrimaryContext(),
              New->getDeclName()}];
    for (FunctionDecl *Old : Namesakes)
      if (differInSpace(*Old, *New) && isRedeclaration(Analysis, *Old, *New)) {
        shareSpace<CUDAHostAttr>(*Old, *New);
        shareSpace<CUDADeviceAttr>(*Old, *New);
      }
    Namesakes.push_back(New);
    // Clang checks an inline function's calls only if a kernel reaches it, as
    // nvcc does for any function that no other file can call.
    const LangOptions &Language = Analysis.getLangOpts();
    if (Language.CUDAIsDevice && !Language.GPURelocatableDeviceCode &&
        New->hasAttr<CUDAHostAttr>() && New->hasAttr<CUDADeviceAttr>())
      New->setImplicitlyInline();
    return AttributeApplied;
  }

  static bool differInSpace(const FunctionDecl &A, const FunctionDecl &B) {
    return !A.hasAttr<CUDAGlobalAttr>() && !B.hasAttr<CUDAGlobalAttr>() &&
           !A.isConstexpr() &&
           (A.hasAttr<CUDAHostAttr>() != B.hasAttr<CUDAHostAttr>() ||
            A.hasAttr<CUDADeviceAttr>() != B.hasAttr<CUDADeviceAttr>());
  }

  mutable llvm::DenseMap<std::pair<const DeclContext *, DeclarationName>,
                         SmallVector<FunctionDecl *, 1>>
      Seen;
};

/// Sees each token on its way to the parser.
class RegisterEscaper {
public:
  void operator()(Preprocessor &PP, Token &Next) {
    if (Next.is(tok::kw_asm))
      InTemplate = true;
    else if (Next.isOneOf(tok::colon, tok::coloncolon, tok::semi))
      InTemplate = false;
    if (!InTemplate || !Next.is(tok::string_literal))
      return;
    const std::string Written = PP.getSpelling(Next);
    std::string Escaped;
    for (size_t At = 0; At != Written.size(); ++At) {
      Escaped += Written[At];
      if (Written[At] != '%')
        continue;
      // "%0" is an operand, and so is "%n0", which has a modifier.
      StringRef Rest = StringRef(Written).substr(At + 1, 2);
      if (Rest[0] == '%')
        Escaped += Written[++At];
      else if (llvm::isAlpha(Rest[0]) && !llvm::isDigit(Rest.back()))
        Escaped += '%';
    }
    if (Escaped != Written)
      PP.CreateString(Escaped, Next, Next.getLocation(), Next.getLocation());
  }

private:
  bool InTemplate = false;
};

const PragmaHandlerRegistry::Add<HideMacrosPragma> Pragma("proteus", "");
const ParsedAttrInfoRegistry::Add<SpaceMerger> Attribute("proteus", "");

} // namespace

void acceptNvccDialect(CompilerInstance &Compiler) {
  Preprocessor &PP = Compiler.getPreprocessor();
  PP.setTokenWatcher([&,
                      Escape = RegisterEscaper()](const Token &Next) mutable {
    // The token is the parser's own, so a change to it takes effect.
    if (PP.getLangOpts().CUDAIsDevice)
      Escape(PP, const_cast<Token &>(Next));
    // The dialect header pushes the attribute, and no header can pop it.
    if (Next.is(tok::eof) && !Next.getEofData() && Compiler.hasSema())
      llvm::erase_if(Compiler.getSema().PragmaAttributeStack, [](auto &Pushed) {
        return Pushed.Namespace && Pushed.Namespace->isStr("__proteus");
      });
  });
}

void hideKernelLikeNvcc(FunctionDecl &Kernel) {
  if (HiddenKernels && Kernel.isExternallyVisible() &&
      !Kernel.getLinkageAndVisibility().isVisibilityExplicit())
    Kernel.addAttr(VisibilityAttr::CreateImplicit(Kernel.getASTContext(),
                                                  VisibilityAttr::Hidden));
}

bool isNvccHostStub(const FunctionDecl &F) {
  const auto *Body = dyn_cast<CompoundStmt>(F.getBody());
  const auto *Only =
      Body && Body->size() == 1 ? dyn_cast<Expr>(Body->body_front()) : nullptr;
  const auto *Call =
      Only ? dyn_cast<CallExpr>(Only->IgnoreImplicit()) : nullptr;
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  return Callee && Callee->getIdentifier() &&
         Callee->getName().contains("__device_stub_");
}

} // namespace proteus
