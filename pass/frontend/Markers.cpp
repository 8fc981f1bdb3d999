#include "frontend/Markers.h"

#include "frontend/Expressions.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"

using namespace clang;

namespace proteus {
namespace {

/// Calls \p Visit on \p S and all within it, except the bodies of lambdas.
void forEachStatement(const Stmt &S,
                      llvm::function_ref<void(const Stmt &)> Visit) {
  Visit(S);
  if (isa<LambdaExpr>(S))
    return;
  if (const auto *Region = dyn_cast<CapturedStmt>(&S))
    forEachStatement(*Region->getCapturedStmt(), Visit);
  for (const Stmt *Child : S.children())
    if (Child)
      forEachStatement(*Child, Visit);
}

llvm::DenseSet<const ValueDecl *> variablesIn(const Stmt &Code) {
  llvm::DenseSet<const ValueDecl *> Variables;
  forEachStatement(Code, [&](const Stmt &S) {
    if (const auto *Use = dyn_cast<DeclRefExpr>(&S);
        Use && isa<VarDecl>(Use->getDecl()))
      Variables.insert(Use->getDecl());
  });
  return Variables;
}

/// Whether \p Call looks like a check of the marker's arguments that throws.
bool mayReject(const CallExpr &Call, const CallExpr &Marker) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  if (!Callee || !Call.getType()->isVoidType() || !markerName(Call).empty() ||
      !Callee->getASTContext().getLangOpts().CXXExceptions ||
      Callee->hasAttr<NoThrowAttr>() ||
      isNoexceptExceptionSpec(Callee->getExceptionSpecType()))
    return false;
  llvm::DenseSet<const ValueDecl *> Marked = variablesIn(Marker);
  return llvm::any_of(variablesIn(Call),
                      [&](const ValueDecl *D) { return Marked.contains(D); });
}

/// The one statement that \p Code always runs, as macros and templates wrap it.
const Stmt *unwrap(const Stmt &Code, const ASTContext &Context) {
  if (const auto *If = dyn_cast<IfStmt>(&Code);
      If && If->isConstexpr() && !If->getInit())
    return If->getNondiscardedCase(Context).value_or(nullptr);
  bool Repeats = true;
  if (const auto *Loop = dyn_cast<DoStmt>(&Code))
    Loop->getCond()->EvaluateAsBooleanCondition(Repeats, Context);
  return Repeats ? nullptr : cast<DoStmt>(Code).getBody();
}

const Expr *ignoreConversions(const Expr &Value) {
  const Expr *E = Value.IgnoreUnlessSpelledInSource()->IgnoreParens();
  if (const auto *Cast = dyn_cast<ExplicitCastExpr>(E))
    return ignoreConversions(*Cast->getSubExpr());
  if (const auto *List = dyn_cast<InitListExpr>(E);
      List && List->getNumInits() == 1)
    return ignoreConversions(*List->getInit(0));
  return E;
}

} // namespace

const CallExpr *findVariableMarker(const Expr &Value, unsigned Wrappers) {
  const auto *Call = dyn_cast<CallExpr>(ignoreConversions(Value));
  if (!Call || markerName(*Call) == "jit_variable")
    return Call;
  // A template may not have been instantiated yet, so its pattern is read. The
  // calls in that name their functions without resolving them.
  const FunctionDecl *Callee = Call->getDirectCallee();
  if (const auto *Named = dyn_cast<UnresolvedLookupExpr>(Call->getCallee());
      Named && Named->getNumDecls() == 1)
    Callee = (*Named->decls_begin())->getUnderlyingDecl()->getAsFunction();
  if (Callee && Callee->getTemplateInstantiationPattern())
    Callee = Callee->getTemplateInstantiationPattern();
  if (!Callee || !Callee->getBody() || Wrappers == 0)
    return nullptr;
  bool Marks = Callee->getQualifiedNameAsString() == "proteus::jit_variable";
  forEachStatement(*Callee->getBody(), [&](const Stmt &S) {
    if (const auto *Return = dyn_cast<ReturnStmt>(&S);
        Return && Return->getRetValue())
      Marks = Marks || findVariableMarker(*Return->getRetValue(), Wrappers - 1);
  });
  return Marks ? Call : nullptr;
}

std::vector<const CallExpr *> findMarkers(const Stmt &Code) {
  std::vector<const CallExpr *> Markers;
  forEachStatement(Code, [&](const Stmt &S) {
    if (isa<CallExpr>(S) &&
        llvm::is_contained({"jit_arg", "jit_array", "jit_object"},
                           markerName(S)))
      Markers.push_back(cast<CallExpr>(&S));
  });
  return Markers;
}

bool findStatementsBefore(const CallExpr &Marker, const Stmt &Code,
                          const ASTContext &Context,
                          std::vector<const Stmt *> &Before) {
  if (const auto *E = dyn_cast<Expr>(&Code))
    return E->IgnoreImplicit()->IgnoreParenCasts() == &Marker;
  if (const Stmt *Inner = unwrap(Code, Context))
    return findStatementsBefore(Marker, *Inner, Context, Before);
  if (const auto *Block = dyn_cast<CompoundStmt>(&Code))
    for (const Stmt *S : Block->body()) {
      if (llvm::is_contained(findMarkers(*S), &Marker))
        return findStatementsBefore(Marker, *S, Context, Before);
      Before.push_back(S);
    }
  return false;
}

bool mayLeave(const Stmt &Code, const CallExpr &Marker) {
  bool Found = isa<BreakStmt, ContinueStmt>(Code);
  forEachStatement(Code, [&](const Stmt &S) {
    Found |= isa<ReturnStmt, CXXThrowExpr, GotoStmt, IndirectGotoStmt>(S) ||
             (isa<BreakStmt, ContinueStmt>(S) && isa<IfStmt>(Code));
    // A failed assert is no valid call, and need not be waited for.
    if (const auto *Call = dyn_cast<CallExpr>(&S);
        Call && Call->getDirectCallee())
      Found |= Call->getDirectCallee()->isNoReturn() ? isa<IfStmt>(Code)
                                                     : mayReject(*Call, Marker);
  });
  return Found;
}

} // namespace proteus
