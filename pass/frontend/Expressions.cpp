#include "frontend/Expressions.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/RecordLayout.h"

using namespace clang;

namespace proteus {
namespace {

/// \p E without parentheses and member accesses by dot.
const Expr *wholeObject(const Expr *E) {
  E = E->IgnoreParens();
  const auto *Member = dyn_cast<MemberExpr>(E);
  if (!Member || Member->isArrow())
    return E;
  const auto *Field = dyn_cast<FieldDecl>(Member->getMemberDecl());
  return Field && !Field->isMutable() ? wholeObject(Member->getBase()) : E;
}

/// The object that \p E is, or that it points to.
std::optional<Place> findObject(const FunctionDecl &F, const Expr &E) {
  const auto *Cast = dyn_cast<CastExpr>(E.IgnoreParens());
  if (!Cast || Cast->path_empty() || Cast->getCastKind() == CK_BaseToDerived) {
    std::optional<Place> Found = findPlace(F, E);
    return Found && E.getType()->isPointerType() ? pointee(*Found) : Found;
  }
  std::optional<Place> Found = findObject(F, *Cast->getSubExpr());
  for (const CXXBaseSpecifier *Base : Cast->path()) {
    if (!Found || Base->isVirtual())
      return std::nullopt;
    Found->Offset +=
        F.getASTContext()
            .getASTRecordLayout(Found->Type->getAsCXXRecordDecl())
            .getBaseClassOffset(Base->getType()->getAsCXXRecordDecl())
            .getQuantity();
    Found->Type =
        Base->getType().withCVRQualifiers(Found->Type.getCVRQualifiers());
  }
  return Found;
}

class ExpressionCompiler {
public:
  ExpressionCompiler(const FunctionDecl &F, ArrayRef<const Stmt *> Before,
                     std::vector<Step> &Steps)
      : F(F), Context(F.getASTContext()), Before(Before), Steps(Steps) {}

  bool compile(const Expr *E) {
    E = E->IgnoreParens();
    QualType Type = E->getType();
    if (!(Type->isIntegralOrEnumerationType() || Type->isPointerType()) ||
        Context.getTypeSize(Type) > 64)
      return false;
    if (Expr::EvalResult Result; E->EvaluateAsInt(Result, Context))
      return constant(Result.Val.getInt().getExtValue());
    if (E->isNullPointerConstant(Context, Expr::NPC_NeverValueDependent))
      return constant(0);
    if (const auto *Cast = dyn_cast<CastExpr>(E))
      return compileCast(*Cast);
    if (const auto *Binary = dyn_cast<BinaryOperator>(E))
      return compileBinary(*Binary);
    if (const auto *Choice = dyn_cast<ConditionalOperator>(E))
      return compile(Choice->getCond()) && compile(Choice->getTrueExpr()) &&
             compile(Choice->getFalseExpr()) && emit(Step::Select, Type);
    if (const auto *Unary = dyn_cast<UnaryOperator>(E)) {
      if (Unary->getOpcode() == UO_LNot)
        return compile(Unary->getSubExpr()) && negate();
      if (Unary->getOpcode() == UO_Plus)
        return compile(Unary->getSubExpr());
      if (Unary->getOpcode() == UO_Minus)
        return constant(0) && compile(Unary->getSubExpr()) &&
               emit(Step::Subtract, Type);
    }
    if (const auto *Full = dyn_cast<FullExpr>(E))
      return compile(Full->getSubExpr());
    if (const auto *List = dyn_cast<InitListExpr>(E);
        List && List->getNumInits() == 1)
      return compile(List->getInit(0));
    return compileVariable(*E);
  }

private:
  bool constant(int64_t Value) {
    Steps.push_back({.Op = Step::Constant, .Value = Value});
    return true;
  }
  bool emit(Step::Opcode Op, QualType Type) {
    Steps.push_back(
        {.Op = Op,
         .Size = static_cast<uint8_t>(Context.getTypeSize(Type) / 8),
         .Signed = Type->isSignedIntegerOrEnumerationType()});
    return true;
  }
  bool negate() { return constant(0) && emit(Step::Equal, Context.LongTy); }

  bool unchanged(const ValueDecl &Variable) const {
    return llvm::all_of(Before,
                        [&](const Stmt *S) { return onlyReads(*S, Variable); });
  }

  bool compileCast(const CastExpr &Cast) {
    switch (Cast.getCastKind()) {
    case CK_LValueToRValue:
    case CK_NoOp:
      return compile(Cast.getSubExpr());
    case CK_IntegralCast:
      return compile(Cast.getSubExpr()) && emit(Step::Convert, Cast.getType());
    case CK_IntegralToBoolean:
    case CK_PointerToBoolean:
      return compile(Cast.getSubExpr()) && negate() && negate();
    default:
      return false;
    }
  }

  bool compileBinary(const BinaryOperator &E) {
    const Expr *Left = E.getLHS(), *Right = E.getRHS();
    if (E.getOpcode() == BO_Sub && Right->getType()->isPointerType()) {
      std::optional<CharUnits> Stride =
          Context.getTypeSizeInCharsIfKnown(Right->getType()->getPointeeType());
      return Stride && compile(Left) && compile(Right) &&
             emit(Step::Subtract, E.getType()) &&
             constant(Stride->getQuantity()) && emit(Step::Divide, E.getType());
    }
    if (E.isAdditiveOp() &&
        (Left->getType()->isPointerType() || Right->getType()->isPointerType()))
      return false;
    auto Both = [&](const Expr *First, const Expr *Second, Step::Opcode Op) {
      return compile(First) && compile(Second) && emit(Op, Left->getType());
    };
    switch (E.getOpcode()) {
    case BO_Add:
      return Both(Left, Right, Step::Add);
    case BO_Sub:
      return Both(Left, Right, Step::Subtract);
    case BO_Mul:
      return Both(Left, Right, Step::Multiply);
    case BO_Div:
      return Both(Left, Right, Step::Divide);
    case BO_Rem:
      return Both(Left, Right, Step::Remainder);
    case BO_Shl:
      return Both(Left, Right, Step::ShiftLeft);
    case BO_Shr:
      return Both(Left, Right, Step::ShiftRight);
    case BO_And:
    case BO_LAnd:
      return Both(Left, Right, Step::And);
    case BO_Or:
    case BO_LOr:
      return Both(Left, Right, Step::Or);
    case BO_LT:
      return Both(Left, Right, Step::Less);
    case BO_GT:
      return Both(Right, Left, Step::Less);
    case BO_LE:
      return Both(Right, Left, Step::Less) && negate();
    case BO_GE:
      return Both(Left, Right, Step::Less) && negate();
    case BO_EQ:
      return Both(Left, Right, Step::Equal);
    case BO_NE:
      return Both(Left, Right, Step::Equal) && negate();
    default:
      return false;
    }
  }

  bool compileVariable(const Expr &E) {
    if (std::optional<Place> Found = findPlace(F, E)) {
      // A kernel's indirect values are in device memory.
      if ((Found->Declared && !unchanged(*Found->Declared)) ||
          (Found->Indirect && (F.hasAttr<CUDAGlobalAttr>() || !nothingRan())))
        return false;
      emit(Found->Indirect ? Step::LoadIndirect : Step::Load, Found->Type);
      Steps.back().Param = Found->Param;
      Steps.back().Value = Found->Offset;
      return true;
    }
    // A local variable stands for its initializer.
    const auto *Use = dyn_cast<DeclRefExpr>(&E);
    const auto *Local = Use ? dyn_cast<VarDecl>(Use->getDecl()) : nullptr;
    return Local && Local->getDeclContext() == &F && !isa<ParmVarDecl>(Local) &&
           Local->hasLocalStorage() && !Local->getType()->isReferenceType() &&
           Local->getInit() && unchanged(*Local) && ++Expansions < 64 &&
           compile(Local->getInit());
  }

  /// Whether memory is still as the caller left it.
  bool nothingRan() const {
    auto Inert = [&](const Decl *D) {
      const auto *Local = dyn_cast<VarDecl>(D);
      return !Local || !Local->getInit() ||
             !Local->getInit()->HasSideEffects(Context);
    };
    return !isa<CXXConstructorDecl>(F) &&
           llvm::all_of(Before, [&](const Stmt *S) {
             if (const auto *Declaration = dyn_cast<DeclStmt>(S))
               return llvm::all_of(Declaration->decls(), Inert);
             return !markerName(*S).empty();
           });
  }

  const FunctionDecl &F;
  ASTContext &Context;
  ArrayRef<const Stmt *> Before;
  std::vector<Step> &Steps;
  unsigned Expansions = 0;
};

} // namespace

bool hasThis(const FunctionDecl &F) {
  const auto *Method = dyn_cast<CXXMethodDecl>(&F);
  return Method && Method->isImplicitObjectMemberFunction();
}

Place parameterPlace(const FunctionDecl &F, unsigned Position) {
  Place Found;
  Found.Param = Position;
  if (hasThis(F) && Position == 0) {
    Found.Type = cast<CXXMethodDecl>(F).getThisType();
    Found.Name = "this";
    return Found;
  }
  Found.Declared = F.getParamDecl(Position - hasThis(F));
  Found.Indirect = Found.Declared->getType()->isReferenceType();
  Found.Type = Found.Declared->getType().getNonReferenceType();
  Found.Name = Found.Declared->getName().empty()
                   ? "#" + std::to_string(Position + 1)
                   : Found.Declared->getName().str();
  return Found;
}

std::optional<Place> pointee(const Place &Pointer) {
  if (!Pointer.Type->isPointerType() || Pointer.Indirect ||
      (Pointer.Declared && !Pointer.Declared->getType()->isPointerType()))
    return std::nullopt;
  Place Target = Pointer;
  Target.Indirect = true;
  Target.Nullable = Pointer.Declared != nullptr;
  Target.Type = Pointer.Type->getPointeeType();
  return Target;
}

std::optional<Place> findPlace(const FunctionDecl &F, const Expr &Written) {
  const Expr *E = Written.IgnoreParens();
  if (const auto *Cast = dyn_cast<ImplicitCastExpr>(E))
    if (Cast->getCastKind() == CK_NoOp ||
        Cast->getCastKind() == CK_LValueToRValue)
      return findPlace(F, *Cast->getSubExpr());
  if (const auto *Cast = dyn_cast<CastExpr>(E);
      Cast && llvm::is_contained({CK_DerivedToBase, CK_UncheckedDerivedToBase},
                                 Cast->getCastKind()))
    return Cast->isGLValue() ? findObject(F, *Cast) : std::nullopt;
  if (const auto *Temporary = dyn_cast<MaterializeTemporaryExpr>(E))
    return findPlace(F, *Temporary->getSubExpr());

  if (const auto *Use = dyn_cast<DeclRefExpr>(E)) {
    const auto *Param = llvm::find(F.parameters(), Use->getDecl());
    if (Param == F.param_end())
      return std::nullopt;
    return parameterPlace(F, (Param - F.param_begin()) + hasThis(F));
  }
  // In a lambda, `this` is a capture.
  if (isa<CXXThisExpr>(E) && hasThis(F) &&
      !cast<CXXMethodDecl>(F).getParent()->isLambda())
    return parameterPlace(F, 0);
  if (const auto *Unary = dyn_cast<UnaryOperator>(E);
      Unary && Unary->getOpcode() == UO_Deref) {
    return findObject(F, *Unary->getSubExpr());
  }

  const auto *Member = dyn_cast<MemberExpr>(E);
  const auto *Field =
      Member ? dyn_cast<FieldDecl>(Member->getMemberDecl()) : nullptr;
  if (!Field || Field->isBitField() || Field->getType()->isReferenceType())
    return std::nullopt;
  std::optional<Place> Found = findObject(F, *Member->getBase());
  if (Found) {
    Found->Offset += F.getASTContext().getFieldOffset(Field) / 8;
    Found->Type = Member->getType();
    Found->Name += "." + Field->getName().str();
  }
  return Found;
}

bool onlyReads(const Stmt &Code, const ValueDecl &Variable, Trust Const) {
  // The bounds in such a type are expressions, but no children of anything.
  if (const auto *Locals = dyn_cast<DeclStmt>(&Code);
      Locals && Const == Trust::Nothing)
    for (const Decl *D : Locals->decls())
      if (const auto *Local = dyn_cast<ValueDecl>(D);
          Local && Local->getType()->isVariablyModifiedType() &&
          !Local->getType()->isArrayType())
        return false;
  if (const auto *Use = dyn_cast<DeclRefExpr>(&Code))
    return Use->getDecl() != &Variable;
  if (const auto *Cast = dyn_cast<ImplicitCastExpr>(&Code)) {
    bool Reads = Cast->getCastKind() == CK_LValueToRValue ||
                 (Const == Trust::Const && Cast->getCastKind() == CK_NoOp &&
                  Cast->isGLValue() && Cast->getType().isConstQualified());
    if (Reads && isa<DeclRefExpr>(wholeObject(Cast->getSubExpr())))
      return true;
  }
  if (Variable.getType().getNonReferenceType().isConstQualified())
    return true;
  return llvm::all_of(Code.children(), [&](const Stmt *Child) {
    return !Child || onlyReads(*Child, Variable, Const);
  });
}

bool compileExpression(const FunctionDecl &F, ArrayRef<const Stmt *> Before,
                       const Expr &E, std::vector<Step> &Steps) {
  return ExpressionCompiler(F, Before, Steps).compile(&E);
}

StringRef markerName(const Stmt &S) {
  const auto *E = dyn_cast<Expr>(&S);
  const auto *Call = E ? dyn_cast<CallExpr>(E->IgnoreImplicit()) : nullptr;
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  if (!Callee || !Callee->getIdentifier() || Call->getNumArgs() == 0)
    return {};
  const auto *Space = dyn_cast<NamespaceDecl>(Callee->getDeclContext());
  if (!Space || Space->getName() != "proteus" ||
      !Space->getParent()->getRedeclContext()->isTranslationUnit())
    return {};
  return Callee->getName();
}

} // namespace proteus
