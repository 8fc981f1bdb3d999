// Writes the signatures of a file's kernels, when a source module asks for
// them.

#include "format/Signature.h"
#include "format/Wire.h"
#include "frontend/Select.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/Mangle.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "llvm/Support/CommandLine.h"

using namespace clang;

namespace proteus {
namespace {

llvm::cl::opt<std::string>
    OutputFile(llvm::StringRef{SignaturesOption}, llvm::cl::Hidden,
               llvm::cl::desc("Write the kernels' signatures to this file"));

ValueKind kindOf(QualType Type) {
  if (Type->hasPointerRepresentation())
    return ValueKind::Pointer;
  if (Type->isBooleanType())
    return ValueKind::Bool;
  if (Type->isIntegralOrEnumerationType())
    return Type->isSignedIntegerOrEnumerationType() ? ValueKind::Signed
                                                    : ValueKind::Unsigned;
  // CUDA's 16-bit numbers are structs.
  const RecordDecl *Record = Type->getAsRecordDecl();
  StringRef Name = Record ? Record->getName() : "";
  if (Type->isBFloat16Type() || Name == "__nv_bfloat16")
    return ValueKind::BFloat;
  if (Type->isRealFloatingType() || Name == "__half")
    return ValueKind::Float;
  return ValueKind::Other;
}

ValueType describe(const ASTContext &Context, QualType Type) {
  if (Type->isIncompleteType() || Type->isFunctionType())
    return {};
  return {kindOf(Type), static_cast<uint32_t>(Context.getTypeSize(Type) / 8)};
}

KernelParameter describe(const ParmVarDecl &Declared) {
  const ASTContext &Context = Declared.getASTContext();
  QualType Type = Declared.getType().getUnqualifiedType();
  KernelParameter Made{Declared.getNameAsString(),
                       Type.getAsString(Context.getPrintingPolicy()),
                       describe(Context, Type),
                       {}};
  if (QualType Element = Type->getPointeeType(); !Element.isNull()) {
    Made.Element = describe(Context, Context.getBaseElementType(Element));
    Made.Writable = !Element.isConstQualified();
  }
  return Made;
}

/// The entry of an instance passes its parameters on in order, so it can fix
/// those that the template's annotation selects.
void followCall(const FunctionDecl &Entry, KernelSignature &Made) {
  const auto *Statement =
      dyn_cast_or_null<Expr>(cast<CompoundStmt>(Entry.getBody())->body_front());
  const auto *Call =
      Statement ? dyn_cast<CallExpr>(Statement->IgnoreImplicit()) : nullptr;
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  if (!Callee || !Callee->hasBody(Callee) ||
      findAnnotation(*Callee).isInvalid())
    return;
  Made.CallsAnnotated = true;
  for (const Slot &S : selectSlots(*Callee).Fixed)
    if (S.Param < Made.Parameters.size())
      Made.Parameters[S.Param].FixedByCallee = true;
}

class SignatureWriter : public ASTConsumer, DynamicRecursiveASTVisitor {
public:
  void HandleTranslationUnit(ASTContext &Context) override {
    if (Context.getDiagnostics().hasErrorOccurred())
      return;
    Mangler.reset(Context.createMangleContext());
    ShouldVisitTemplateInstantiations = true;
    TraverseAST(Context);
    std::error_code Ignored; // The module then has no signatures.
    llvm::raw_fd_ostream Out(OutputFile, Ignored);
    Out << wire::encode(Signatures);
    Out.close();
    Out.clear_error();
  }

private:
  bool TraverseStmt(Stmt *) override { return true; }

  bool VisitFunctionDecl(FunctionDecl *F) override {
    if (!F->hasAttr<CUDAGlobalAttr>() || F->isTemplated() ||
        !F->doesThisDeclarationHaveABody())
      return true;
    KernelSignature &Made = Signatures.emplace_back();
    llvm::raw_string_ostream Name(Made.Name);
    F->getNameForDiagnostic(Name, F->getASTContext().getPrintingPolicy(), true);
    Made.Symbol = symbolOf(*F, KernelReferenceKind::Kernel);
    Made.Stub = symbolOf(*F, KernelReferenceKind::Stub);
    for (const ParmVarDecl *Parameter : F->parameters())
      Made.Parameters.push_back(describe(*Parameter));
    if (Made.Symbol == InstanceEntry)
      followCall(*F, Made);
    return true;
  }

  std::string symbolOf(const FunctionDecl &F, KernelReferenceKind Kind) const {
    if (!Mangler->shouldMangleDeclName(&F))
      return (Kind == KernelReferenceKind::Stub ? "__device_stub__" : "") +
             F.getNameAsString();
    std::string Symbol;
    llvm::raw_string_ostream Out(Symbol);
    Mangler->mangleName(GlobalDecl(&F, Kind), Out);
    return Symbol;
  }

  std::unique_ptr<MangleContext> Mangler;
  std::vector<KernelSignature> Signatures;
};

class SignaturesAction : public PluginASTAction {
public:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                 StringRef) override {
    if (OutputFile.empty() || !Compiler.getLangOpts().CUDAIsDevice)
      return std::make_unique<ASTConsumer>();
    return std::make_unique<SignatureWriter>();
  }
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

const FrontendPluginRegistry::Add<SignaturesAction>
    Registration("proteus-signatures", "Lists the signatures of kernels");

} // namespace
} // namespace proteus
