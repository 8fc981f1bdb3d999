// The kernels of Kokkos, RAJA and Thrust are templates whose full names run to
// thousands of characters. What the user wrote is a lambda or a function object
// somewhere inside their template arguments, so this file searches those.

#include "frontend/DisplayName.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/Path.h"

using namespace clang;

namespace proteus {
namespace {

/// Longer template arguments are left out, so that a name fits in a table.
constexpr size_t MaxArgumentsLength = 32;

using Classes = llvm::SetVector<const CXXRecordDecl *>;

/// Adds the classes that \p Arguments name at any depth, outer ones first.
void collectClasses(ArrayRef<TemplateArgument> Arguments, Classes &Found) {
  for (const TemplateArgument &Argument : Arguments) {
    if (Argument.getKind() == TemplateArgument::Pack)
      collectClasses(Argument.pack_elements(), Found);
    if (Argument.getKind() != TemplateArgument::Type)
      continue;
    const CXXRecordDecl *Class =
        Argument.getAsType().getNonReferenceType()->getAsCXXRecordDecl();
    if (!Class || !Found.insert(Class))
      continue;
    if (const auto *Instance = dyn_cast<ClassTemplateSpecializationDecl>(Class))
      collectClasses(Instance->getTemplateArgs().asArray(), Found);
    // A library's lambda may wrap the user's.
    if (const auto *Maker = dyn_cast<FunctionDecl>(Class->getDeclContext());
        Maker && Maker->getTemplateSpecializationArgs())
      collectClasses(Maker->getTemplateSpecializationArgs()->asArray(), Found);
  }
}

const NamespaceDecl *outermostNamespace(const Decl &D) {
  const NamespaceDecl *Outermost = nullptr;
  for (const DeclContext *In = D.getDeclContext(); In; In = In->getParent())
    if (const auto *Space = dyn_cast<NamespaceDecl>(In);
        Space && !Space->isAnonymousNamespace())
      Outermost = Space->getCanonicalDecl();
  return Outermost;
}

/// How likely \p Class is to be the body of \p Kernel. Zero if it is not.
unsigned rank(const CXXRecordDecl &Class, const FunctionDecl &Kernel) {
  ASTContext &Context = Class.getASTContext();
  const SourceManager &Sources = Context.getSourceManager();
  SourceLocation Where = Sources.getExpansionLoc(Class.getLocation());
  if (!Class.hasDefinition() || Sources.isInSystemHeader(Where) ||
      Class.getDefinition()
          ->lookup(Context.DeclarationNames.getCXXOperatorName(OO_Call))
          .empty())
    return 0;
  const NamespaceDecl *Library = outermostNamespace(Kernel);
  bool IsUsers = Sources.isInMainFile(Where) || !Library ||
                 outermostNamespace(Class) != Library;
  // A kernel that the user wrote keeps its name if it only takes an operator.
  if (!Class.isLambda() && !Library)
    return 0;
  return 1 + Class.isLambda() + 2 * IsUsers;
}

const CXXRecordDecl *findBody(const FunctionDecl &Kernel) {
  Classes Candidates;
  if (const TemplateArgumentList *List = Kernel.getTemplateSpecializationArgs())
    collectClasses(List->asArray(), Candidates);
  const CXXRecordDecl *Best = nullptr;
  for (const CXXRecordDecl *Class : Candidates)
    if (rank(*Class, Kernel) > (Best ? rank(*Best, Kernel) : 0))
      Best = Class;
  return Best;
}

std::string shortName(const NamedDecl &D) {
  const auto *Owner = dyn_cast<CXXRecordDecl>(D.getDeclContext());
  if (Owner && Owner->isLambda() && isa<FunctionDecl>(D))
    return shortName(*Owner);
  if (const auto *Class = dyn_cast<CXXRecordDecl>(&D);
      Class && Class->isLambda()) {
    const auto *Maker = dyn_cast<FunctionDecl>(D.getDeclContext());
    std::string Outer = Maker ? shortName(*Maker) : "";
    if (Outer.starts_with("lambda in "))
      return Outer;
    return Outer.empty() ? "lambda" : "lambda in " + Outer;
  }

  std::string Name = D.getNameAsString(), Full;
  llvm::raw_string_ostream Stream(Full);
  D.getNameForDiagnostic(Stream, D.getASTContext().getPrintingPolicy(), false);
  // A closure type is spelled with the whole path of its file.
  if (Full.size() <= Name.size() + MaxArgumentsLength &&
      Full.find("(lambda") == std::string::npos)
    Name = Full;
  return Owner && Owner->getIdentifier()
             ? (Owner->getName() + "::" + Name).str()
             : Name;
}

/// The text of a literal, or of a constant that is initialized with one.
StringRef literalText(const Expr &Value) {
  const Expr *E = Value.IgnoreUnlessSpelledInSource();
  if (const auto *Literal = dyn_cast<StringLiteral>(E))
    return Literal->isOrdinary() ? Literal->getString() : "";
  const auto *Use = dyn_cast<DeclRefExpr>(E);
  const auto *Constant = Use ? dyn_cast<VarDecl>(Use->getDecl()) : nullptr;
  if (!Constant || isa<ParmVarDecl>(Constant) || !Constant->getInit() ||
      !Constant->getType().isConstant(Constant->getASTContext()))
    return "";
  const auto *Literal = dyn_cast<StringLiteral>(
      Constant->getInit()->IgnoreUnlessSpelledInSource());
  return Literal ? literalText(*Literal) : "";
}

} // namespace

void DisplayNames::noteLabel(const CallExpr &Call) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  if (!Callee || !Callee->getIdentifier() || Call.getNumArgs() < 3 ||
      !Callee->getName().starts_with("parallel_"))
    return;
  const NamespaceDecl *Library = outermostNamespace(*Callee);
  const CXXRecordDecl *Body = Call.getArg(2)->getType()->getAsCXXRecordDecl();
  StringRef Label = literalText(*Call.getArg(0));
  if (!Library || Library->getName() != "Kokkos" || !Body || Label.empty())
    return;
  auto Known = Labels.try_emplace(Body->getCanonicalDecl(), Label).first;
  if (Known->second != Label)
    Known->second = "";
}

std::string DisplayNames::of(const FunctionDecl &F) const {
  const NamedDecl *Named = &F;
  if (const CXXRecordDecl *Body =
          F.hasAttr<CUDAGlobalAttr>() ? findBody(F) : nullptr)
    Named = Body;
  const SourceManager &Sources = F.getASTContext().getSourceManager();
  PresumedLoc Where =
      Sources.getPresumedLoc(Sources.getExpansionLoc(Named->getLocation()));
  std::string Name = shortName(*Named);
  if (Where.isValid())
    Name += (" (" + llvm::sys::path::filename(Where.getFilename()) + ":" +
             Twine(Where.getLine()) + ")")
                .str();
  if (StringRef Label = Labels.lookup(Named->getCanonicalDecl());
      !Label.empty())
    Name += (" \"" + Label + "\"").str();
  return Name;
}

} // namespace proteus
