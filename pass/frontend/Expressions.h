// Reads the arguments of markers: which parameter they name, and how the
// runtime can compute a length before the function runs.

#ifndef PROTEUS_PASS_FRONTEND_EXPRESSIONS_H
#define PROTEUS_PASS_FRONTEND_EXPRESSIONS_H

#include "format/Payload.h"

#include "clang/AST/Decl.h"
#include "clang/AST/Expr.h"

namespace proteus {

/// A parameter, the object that it points to, or a member of either.
struct Place {
  const clang::ParmVarDecl *Declared = nullptr; ///< Null for `this`.
  uint32_t Param = 0;
  bool Indirect = false;
  bool Nullable = false; ///< Reached through a pointer that may be null.
  uint32_t Offset = 0;
  clang::QualType Type;
  std::string Name;
};

bool hasThis(const clang::FunctionDecl &F);

/// The parameter at \p Position, from 0 and with `this` first. For a reference,
/// what it refers to.
Place parameterPlace(const clang::FunctionDecl &F, unsigned Position);

/// What the pointer parameter \p Pointer points to.
std::optional<Place> pointee(const Place &Pointer);

std::optional<Place> findPlace(const clang::FunctionDecl &F,
                               const clang::Expr &E);

/// Whether a const reference counts as a read, although it can be cast away.
enum class Trust : uint8_t { Const, Nothing };

/// Whether \p Code does nothing with \p Variable but read it.
bool onlyReads(const clang::Stmt &Code, const clang::ValueDecl &Variable,
               Trust Const = Trust::Const);

/// Appends the steps that compute \p E, which comes after the statements
/// \p Before, from the arguments of \p F. Fails if they do not determine it.
bool compileExpression(const clang::FunctionDecl &F,
                       llvm::ArrayRef<const clang::Stmt *> Before,
                       const clang::Expr &E, std::vector<Step> &Steps);

/// The name of the function in namespace proteus that \p S calls, or nothing.
llvm::StringRef markerName(const clang::Stmt &S);

} // namespace proteus

#endif
