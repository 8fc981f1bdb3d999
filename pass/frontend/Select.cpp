#include "frontend/Select.h"

#include "SourceFacts.h"
#include "frontend/Markers.h"
#include "frontend/Slots.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/Support/JSON.h"

using namespace clang;

namespace proteus {
namespace {

auto userAnnotations(const FunctionDecl &F) {
  return llvm::make_filter_range(F.specific_attrs<AnnotateAttr>(),
                                 [](const AnnotateAttr *A) {
                                   return A->getAnnotation() == UserAnnotation;
                                 });
}

bool overlaps(ArrayRef<Slot> Slots, const Slot &S) {
  return llvm::any_of(Slots, [&](const Slot &Other) {
    return Other.Param == S.Param && Other.Offset < S.Offset + S.Size &&
           S.Offset < Other.Offset + Other.Size;
  });
}

void addNew(std::vector<Slot> &Slots, std::vector<Slot> More) {
  size_t Old = Slots.size();
  for (Slot &S : More)
    if (!overlaps(ArrayRef(Slots).take_front(Old), S))
      Slots.push_back(std::move(S));
}

class Selector {
public:
  explicit Selector(const FunctionDecl &F)
      : F(F), Context(F.getASTContext()), IsKernel(F.hasAttr<CUDAGlobalAttr>()),
        Positions(F.getNumParams() + hasThis(F)) {
    const auto *Method = dyn_cast<CXXMethodDecl>(&F);
    Result.IsLambda = Method && Method->getParent()->isLambda();
  }

  Selection run() {
    for (unsigned Position = 0; Position != Positions; ++Position)
      selectCaptures(parameterPlace(F, Position));
    for (const AnnotateAttr *Annotation : userAnnotations(F))
      for (const Expr *Argument : Annotation->args())
        readAnnotationArgument(*Argument);
    for (const CallExpr *Marker : findMarkers(*F.getBody()))
      readMarker(*Marker);
    if (IsKernel) {
      Result.Pointers = unselected(Leaves::Pointers);
      Result.Scalars = unselected(Leaves::Scalars);
    }
    return std::move(Result);
  }

private:
  void error(const Expr &At, const Twine &Text) {
    diagnose(Context, DiagnosticsEngine::Error, At.getBeginLoc(), Text)
        << At.getSourceRange();
  }
  void warn(const Expr &At, const Twine &Text) {
    // The device compile has said it already.
    if (!IsKernel || Context.getLangOpts().CUDAIsDevice)
      diagnose(Context, DiagnosticsEngine::Warning, At.getBeginLoc(), Text)
          << At.getSourceRange();
  }

  void add(const Place &Object, std::vector<Slot> Slots,
           std::vector<Step> Count = {}) {
    if (!Object.Indirect) {
      addNew(Result.Fixed, std::move(Slots));
      return;
    }
    if (Slots.empty())
      return;
    auto Same = llvm::find_if(Result.Regions, [&](const Region &R) {
      return R.Param == Object.Param && R.Count.empty();
    });
    if (Count.empty() && Same != Result.Regions.end()) {
      addNew(Same->Slots, std::move(Slots));
      Same->Stride = std::max(Same->Stride, extent(Object));
      return;
    }
    Result.Regions.push_back({Object.Name, Object.Param, extent(Object),
                              std::move(Count), std::move(Slots)});
  }

  uint32_t extent(const Place &Object) const {
    return Object.Offset +
           Context.getTypeSizeInChars(Object.Type).getQuantity();
  }

  void selectCaptures(Place Object) {
    if (!Object.Declared)
      Object = *pointee(Object);
    // What holds a closure could replace it, unless it is const.
    const CXXRecordDecl *Class = Object.Type->getAsCXXRecordDecl();
    bool Stable =
        Object.Type.isConstQualified() || (Class && Class->isLambda());
    if (!Object.Indirect || (Stable && !IsKernel))
      add(Object, findSlots(Context, Object, Leaves::Captures));
  }

  bool fixable(const Expr &At, const Place &Object) {
    // A launch copies a kernel's parameters as bytes, whatever their type.
    if (IsKernel && !Object.Indirect)
      return true;
    if (!Object.Type->isIncompleteType() && !Object.Type->isFunctionType() &&
        Object.Type->isConstantSizeType() && isPlainData(Context, Object.Type))
      return true;
    warn(At, "'" + Object.Name + "' is not fixed, because its type '" +
                 Object.Type.getAsString() +
                 "' is not trivially copyable; pass the members that matter as "
                 "parameters");
    return false;
  }

  /// By index, by name or by jit_arg, none of which promises anything.
  void selectValue(const Expr &At, const Place &Object) {
    if (Object.Indirect && !Object.Type.isConstQualified() &&
        !(Object.Declared->getType()->isRValueReferenceType() &&
          onlyReads(*F.getBody(), *Object.Declared)))
      warn(At, "'" + Object.Name +
                   "' is not fixed, because the function may change it; make "
                   "the reference const, or use proteus::jit_object");
    else if (fixable(At, Object))
      add(Object, findSlots(Context, Object, Leaves::All));
  }

  void selectIndex(const Expr &At, int64_t Index) {
    if (Index < 1 || Index > Positions)
      error(At, "there is no parameter " + Twine(Index) + ": '" +
                    F.getNameAsString() + "' has " + Twine(Positions) +
                    ", counted from 1" +
                    (hasThis(F) ? ", which is 'this'" : ""));
    else if (Index == 1 && Result.IsLambda && hasThis(F))
      warn(At, "parameter 1 of a lambda is its closure, which is not fixed; "
               "the first written parameter is 2");
    else
      selectValue(At, parameterPlace(F, Index - 1));
  }

  void selectName(const Expr &At, StringRef Name) {
    // The annotation may stand on a declaration that uses other names.
    SmallVector<const FunctionDecl *> Declarations(F.redecls());
    if (const FunctionDecl *Pattern = F.getTemplateInstantiationPattern())
      llvm::append_range(Declarations, Pattern->redecls());
    const SourceManager &Sources = Context.getSourceManager();
    llvm::partition(Declarations, [&](const FunctionDecl *D) {
      return Sources.isPointWithin(Sources.getExpansionLoc(At.getBeginLoc()),
                                   Sources.getExpansionLoc(D->getBeginLoc()),
                                   Sources.getExpansionLoc(D->getEndLoc()));
    });
    for (const FunctionDecl *Declaration : Declarations) {
      bool Found = false;
      for (auto [Index, Param] : llvm::enumerate(Declaration->parameters())) {
        if (Name.empty() || Param->getName() != Name)
          continue;
        Found = true;
        if (!Param->isParameterPack() && Index < F.getNumParams())
          selectValue(At, parameterPlace(F, Index + hasThis(F)));
      }
      if (Found)
        return;
    }
    std::string Names;
    for (const ParmVarDecl *Param : F.parameters())
      if (!Param->getName().empty())
        Names += (Names.empty() ? "; it has '" : ", '") +
                 Param->getName().str() + "'";
    error(At, "'" + F.getNameAsString() + "' has no parameter named '" + Name +
                  "'" + Names);
  }

  void selectJson(const Expr &At, StringRef Text) {
    llvm::Expected<llvm::json::Value> Parsed = llvm::json::parse(Text);
    const llvm::json::Object *Members = nullptr;
    if (Parsed)
      Members = Parsed->getAsObject();
    else
      llvm::consumeError(Parsed.takeError());
    if (Members && Members->getInteger("arg"))
      selectIndex(At, *Members->getInteger("arg"));
    else
      error(At, R"(expected an object such as {"arg":2})");
  }

  void readAnnotationArgument(const Expr &Argument) {
    const Expr &Written = *Argument.IgnoreParenImpCasts();
    if (Expr::EvalResult Index; Argument.EvaluateAsInt(Index, Context)) {
      selectIndex(Written, Index.Val.getInt().tryExtValue().value_or(-1));
      return;
    }
    std::optional<std::string> Text;
    if (Argument.getType()->isPointerType())
      Text = Argument.tryEvaluateString(Context);
    if (!Text)
      error(Written, "expected the index or the name of a parameter");
    else if (StringRef(*Text).ltrim().starts_with("{"))
      selectJson(Written, *Text);
    else
      selectName(Written, *Text);
  }

  /// All of an array inside a parameter; the first element of one behind it.
  std::optional<Place> findArray(const Expr &Array) const {
    std::optional<Place> Found = findPlace(F, Array);
    if (!Found || !Found->Indirect)
      return Found;
    Found->Type = Context.getAsArrayType(Found->Type)->getElementType();
    return Found->Offset == 0 ? Found : std::nullopt;
  }

  void readMarker(const CallExpr &Marker) {
    StringRef Name = markerName(Marker);
    const Expr &Argument = *Marker.getArg(0);
    std::optional<Place> Object = findPlace(F, Argument);
    if (Name == "jit_array" &&
        Argument.IgnoreImpCasts()->getType()->isArrayType())
      Object = findArray(*Argument.IgnoreImpCasts());
    else if (Object && Name != "jit_arg" && Object->Type->isPointerType())
      Object = pointee(*Object);
    else if (Name == "jit_array" ||
             (Name == "jit_arg" && Object && Object->Indirect &&
              (Object->Nullable || !Object->Declared)))
      Object.reset();
    if (!Object) {
      warn(Argument, Name + " has no effect, because this is not a parameter "
                            "of the function; pass the value as one");
    } else if (Name == "jit_arg" || !Object->Indirect) {
      selectValue(Argument, *Object);
    } else if (Name == "jit_object" && Marker.getNumArgs() == 2) {
      selectBytes(Marker, *Object);
    } else if (fixable(Argument, *Object)) {
      if (std::optional<std::vector<Step>> Count =
              countAt(Marker, *Object, Name == "jit_array"))
        add(*Object, findSlots(Context, *Object, Leaves::All),
            std::move(*Count));
    }
  }

  /// For jit_object with a size.
  void selectBytes(const CallExpr &Marker, Place Object) {
    const Expr &Size = *Marker.getArg(1);
    std::optional<llvm::APSInt> Bytes = Size.getIntegerConstantExpr(Context);
    bool IsWhole = Bytes && !Object.Type->isIncompleteType() &&
                   *Bytes == extent(Object) - Object.Offset;
    if (!IsWhole && Object.Offset != 0) {
      warn(Size, "jit_object has no effect, because a member can only be "
                 "fixed whole; leave out the size");
      return;
    }
    if (!IsWhole)
      Object.Type = Context.UnsignedCharTy;
    if (fixable(*Marker.getArg(0), Object))
      if (std::optional<std::vector<Step>> Count =
              countAt(Marker, Object, !IsWhole))
        add(Object, findSlots(Context, Object, Leaves::All), std::move(*Count));
  }

  /// How many objects the runtime may read before the function runs: as many
  /// as \p Marker says if the call will reach it, and else none.
  std::optional<std::vector<Step>>
  countAt(const CallExpr &Marker, const Place &Object, bool HasLength) {
    auto Refuse = [&](const Expr &At, const Twine &Why) {
      warn(At, markerName(Marker) + " has no effect, because " + Why);
      return std::nullopt;
    };
    std::vector<const Stmt *> Before;
    if (isa<CXXConstructorDecl, CXXDestructorDecl>(F) && !Object.Declared)
      return Refuse(Marker, "the object is being built or destroyed");
    if (!findStatementsBefore(Marker, *F.getBody(), Context, Before))
      return Refuse(Marker, "not every call reaches it; move it to the top of "
                            "the function");
    if (Object.Nullable && !llvm::all_of(Before, [&](const Stmt *S) {
          return onlyReads(*S, *Object.Declared);
        }))
      return Refuse(Marker, "the pointer may have changed before it; move it "
                            "to the top of the function");

    std::vector<Step> Count;
    unsigned Guards = 0;
    for (auto [Index, S] : llvm::enumerate(Before)) {
      if (!mayLeave(*S, Marker))
        continue;
      // A kernel's threads leave by index, and its reads are checked.
      const auto *If = dyn_cast<IfStmt>(S);
      std::vector<Step> Guard;
      if (If && !If->getElse() && !If->getInit() &&
          compileExpression(F, ArrayRef(Before).take_front(Index),
                            *If->getCond(), Guard)) {
        llvm::append_range(Count, Guard);
        Count.push_back({.Op = Step::Constant, .Value = 0});
        ++Guards;
      } else if (!IsKernel) {
        return Refuse(Marker, "the function may return before it; move it to "
                              "the top of the function");
      }
    }
    if (HasLength) {
      if (!compileExpression(F, Before, *Marker.getArg(1), Count))
        return Refuse(*Marker.getArg(1),
                      "the length is neither a constant nor an integer "
                      "expression over unchanged parameters");
    } else if (Object.Nullable || Guards != 0) {
      Count.push_back({.Op = Step::Constant, .Value = 1});
    }
    Count.insert(Count.end(), Guards, {.Op = Step::Select});
    return Count;
  }

  /// There may be more than MaxWatched. The IR pass chooses by their use.
  std::vector<Slot> unselected(Leaves Wanted) const {
    std::vector<Slot> Slots;
    for (unsigned Position = 0; Position != Positions; ++Position)
      if (Place Object = parameterPlace(F, Position); !Object.Indirect)
        for (Slot &S : findSlots(Context, Object, Wanted))
          if (!overlaps(Result.Fixed, S))
            Slots.push_back(std::move(S));
    return Slots;
  }

  const FunctionDecl &F;
  ASTContext &Context;
  bool IsKernel;
  unsigned Positions;
  Selection Result;
};

} // namespace

SourceLocation findAnnotation(const FunctionDecl &F) {
  if (auto Written = userAnnotations(F); !Written.empty())
    return (*Written.begin())->getLocation();
  // Without the header there is no need to search.
  const IdentifierTable &Names = F.getASTContext().Idents;
  if (Names.find("jit_arg") == Names.end() &&
      Names.find("jit_array") == Names.end() &&
      Names.find("jit_object") == Names.end())
    return {};
  std::vector<const CallExpr *> Markers = findMarkers(*F.getBody());
  return Markers.empty() ? SourceLocation() : Markers.front()->getBeginLoc();
}

Selection selectSlots(const FunctionDecl &F) { return Selector(F).run(); }

DiagnosticBuilder diagnose(const ASTContext &Context,
                           DiagnosticsEngine::Level Level, SourceLocation Where,
                           const Twine &Text) {
  DiagnosticsEngine &Engine = Context.getDiagnostics();
  // Clang does not apply -w to the diagnostics of plugins.
  if (Level == DiagnosticsEngine::Warning && Engine.getIgnoreAllWarnings())
    Level = DiagnosticsEngine::Ignored;
  DiagnosticBuilder Report =
      Engine.Report(Where, Engine.getCustomDiagID(Level, "proteus: %0"));
  Report << Text.str();
  return Report;
}

} // namespace proteus
