#include "frontend/Slots.h"

#include "frontend/Markers.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/RecordLayout.h"

#include "llvm/ADT/BitVector.h"

#include <map>

using namespace clang;

namespace proteus {
namespace {

/// Longer arrays are not searched for pointers, scalars or closures.
constexpr uint64_t MaxSearchedElements = 16;

/// Where the walk stands.
struct Cursor {
  uint32_t Offset;
  std::string Name;
  Leaves Wanted;
  bool Immutable;

  Cursor at(uint64_t Bytes, const Twine &Suffix = "") const {
    return {static_cast<uint32_t>(Offset + Bytes), (Name + Suffix).str(),
            Wanted, Immutable};
  }
};

bool holdsAddress(QualType Type) {
  const clang::Type *Base = Type->getBaseElementTypeUnsafe();
  if (const RecordDecl *Record = Base->getAsRecordDecl()) {
    const auto *Class = dyn_cast<CXXRecordDecl>(Record);
    return llvm::any_of(Record->fields(),
                        [](auto *F) { return holdsAddress(F->getType()); }) ||
           (Class && llvm::any_of(Class->bases(), [](auto &B) {
              return holdsAddress(B.getType());
            }));
  }
  return Base->hasPointerRepresentation() ||
         Base->isMemberFunctionPointerType();
}

class Flattener {
public:
  Flattener(const ASTContext &Context, const Place &Object)
      : Context(Context), Object(Object) {}

  void walk(QualType Type, const Cursor &At) {
    Type = Type.getCanonicalType();
    if (Type->isIncompleteType() || Type->isNullPtrType() ||
        Type->isAtomicType() || Type.isVolatileQualified())
      return;
    if (const auto *Array = Context.getAsConstantArrayType(Type))
      walkElements(Array->getElementType(), Array->getZExtSize(), At);
    else if (const auto *Complex = Type->getAs<ComplexType>())
      walkElements(Complex->getElementType(), 2, At);
    else if (Type->isVectorType() && !Type->isExtVectorBoolType())
      walkElements(Type->castAs<VectorType>()->getElementType(),
                   Type->castAs<VectorType>()->getNumElements(), At);
    else if (Type->isUnionType())
      walkUnion(Type, At);
    else if (const RecordDecl *Record = Type->getAsRecordDecl())
      walkRecord(*Record, At);
    else
      addScalar(Type, At);
  }

  std::vector<Slot> take() { return std::move(Slots); }

private:
  uint64_t sizeOf(QualType Type) const {
    return Type->isReferenceType()
               ? sizeof(void *)
               : Context.getTypeSizeInChars(Type).getQuantity();
  }

  /// x87 values fill 10 bytes of their 16.
  uint64_t valueSize(QualType Type) const {
    if (Type->isRealFloatingType() && &Context.getFloatTypeSemantics(Type) ==
                                          &llvm::APFloat::x87DoubleExtended())
      return 10;
    return sizeOf(Type);
  }

  void add(const Cursor &At, uint64_t Size, SlotType Type,
           uint8_t Mask = 0xff) {
    if (Size != 0 && (At.Immutable || !Object.Indirect))
      Slots.push_back({At.Name, Object.Param, At.Offset,
                       static_cast<uint32_t>(Size), Mask, Type, At.Immutable});
  }

  void addOpaque(QualType Type, uint64_t Size, const Cursor &At) {
    if (At.Wanted == Leaves::All)
      add(At, Size, holdsAddress(Type) ? SlotType::Pointer : SlotType::Bytes);
  }

  void addScalar(QualType Type, const Cursor &At) {
    SlotType Kind = SlotType::Bytes;
    if (holdsAddress(Type))
      Kind = SlotType::Pointer;
    else if (Type->isRealFloatingType())
      Kind = SlotType::Float;
    else if (Type->isIntegralOrEnumerationType())
      Kind = Type->isSignedIntegerOrEnumerationType() ? SlotType::Signed
                                                      : SlotType::Unsigned;
    bool IsData = (Type->isPointerType() || Type->isReferenceType()) &&
                  !Type->getPointeeType()->isFunctionType();
    bool IsNumber = Kind != SlotType::Pointer && sizeOf(Type) <= 8;
    if (At.Wanted == Leaves::All || (At.Wanted == Leaves::Pointers && IsData) ||
        (At.Wanted == Leaves::Scalars && IsNumber))
      add(At, valueSize(Type), Kind);
  }

  void walkElements(QualType Element, uint64_t Count, const Cursor &At) {
    uint64_t Stride = sizeOf(Element);
    if (Count > MaxSearchedElements) {
      if (At.Wanted != Leaves::All)
        return;
      if (Element->isScalarType() && !Element.isVolatileQualified() &&
          !Element->isAnyComplexType() && valueSize(Element) == Stride) {
        addOpaque(Element, Stride * Count, At);
        return;
      }
    }
    for (uint64_t I = 0; I != Count; ++I)
      walk(Element, At.at(I * Stride, "[" + Twine(I) + "]"));
  }

  /// A byte counts if it does in any member.
  void walkUnion(QualType Union, const Cursor &At) {
    if (At.Wanted != Leaves::All)
      return;
    Flattener Members(Context, Object);
    Members.walkRecord(*Union->getAsRecordDecl(), At);
    llvm::BitVector Used(sizeOf(Union));
    for (const Slot &S : Members.Slots)
      Used.set(S.Offset - At.Offset, S.Offset - At.Offset + S.Size);
    Used.push_back(false);
    for (int First = Used.find_first(); First >= 0;) {
      int End = Used.find_next_unset(First);
      addOpaque(Union, End - First, At.at(First));
      First = Used.find_next(End);
    }
  }

  void walkRecord(const RecordDecl &Record, const Cursor &At) {
    if (Record.isInvalidDecl())
      return;
    const ASTRecordLayout &Layout = Context.getASTRecordLayout(&Record);
    const auto *Class = dyn_cast<CXXRecordDecl>(&Record);
    if (Class && Class->isLambda()) {
      walkClosure(*Class, At);
      return;
    }
    if (Class)
      for (const CXXBaseSpecifier &Base : Class->bases())
        if (!Base.isVirtual())
          walk(Base.getType(),
               At.at(
                   Layout
                       .getBaseClassOffset(Base.getType()->getAsCXXRecordDecl())
                       .getQuantity()));

    std::map<uint64_t, uint8_t> BitFieldBytes;
    bool BitFieldsImmutable = true;
    for (const FieldDecl *Field : Record.fields()) {
      uint64_t Bit = Layout.getFieldOffset(Field->getFieldIndex());
      if (!Field->isBitField()) {
        Cursor Next = At.at(Bit / 8, "." + Field->getName());
        Next.Immutable &= !Field->isMutable();
        walk(Field->getType(), Next);
      } else if (!Field->isUnnamedBitField()) {
        BitFieldsImmutable &=
            !Field->isMutable() && !Field->getType().isVolatileQualified();
        for (uint64_t End = Bit + Field->getBitWidthValue(); Bit != End; ++Bit)
          BitFieldBytes[Bit / 8] |= 1U << (Bit % 8);
      }
    }
    if (At.Wanted == Leaves::All && BitFieldsImmutable)
      for (auto [Byte, Mask] : BitFieldBytes)
        add(At.at(Byte, ".bits"), 1, SlotType::Bytes, Mask);
  }

  void walkClosure(const CXXRecordDecl &Closure, const Cursor &At) {
    const CXXMethodDecl *Call = Closure.getLambdaCallOperator();
    for (auto [Capture, Field] :
         llvm::zip(Closure.captures(), Closure.fields())) {
      const ValueDecl *Variable =
          Capture.capturesVariable() ? Capture.getCapturedVar() : nullptr;
      Cursor Next = At.at(Context.getFieldOffset(Field) / 8);
      Next.Name = Variable ? Variable->getName().str() : "this";
      if (At.Wanted == Leaves::Captures && captureMarker(Capture) &&
          isPlainData(Context, Field->getType())) {
        // Only the closure's own call operator can change a capture.
        Next.Wanted = Leaves::All;
        Next.Immutable =
            Call->isConst() ||
            (!Call->isTemplated() && Call->getBody() &&
             onlyReads(*Call->getBody(), *Variable, Trust::Nothing));
      }
      walk(Field->getType(), Next);
    }
  }

  const ASTContext &Context;
  const Place &Object;
  std::vector<Slot> Slots;
};

} // namespace

std::vector<Slot> findSlots(const ASTContext &Context, const Place &Object,
                            Leaves Wanted) {
  Flattener Walker(Context, Object);
  // What is selected behind a pointer is unchanged by contract.
  Walker.walk(Object.Type, {Object.Offset, Object.Name, Wanted,
                            Object.Indirect && Wanted == Leaves::All});
  return Walker.take();
}

bool isPlainData(const ASTContext &Context, QualType Type) {
  // std::pair and std::tuple fall short only by their assignment operators.
  return Type.isTriviallyCopyConstructibleType(Context) &&
         !Type.isVolatileQualified();
}

const Expr *captureMarker(const LambdaCapture &Capture) {
  if (!Capture.capturesVariable() || Capture.getCaptureKind() != LCK_ByCopy)
    return nullptr;
  const auto *Variable = dyn_cast<VarDecl>(Capture.getCapturedVar());
  if (!Variable || !Variable->isInitCapture() || !Variable->getInit())
    return nullptr;
  return findVariableMarker(*Variable->getInit());
}

} // namespace proteus
