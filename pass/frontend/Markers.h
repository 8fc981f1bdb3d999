// Finds the markers in a function's body, and what may keep a call from
// reaching them.

#ifndef PROTEUS_PASS_FRONTEND_MARKERS_H
#define PROTEUS_PASS_FRONTEND_MARKERS_H

#include "clang/AST/Expr.h"

namespace proteus {

/// The calls to jit_arg, jit_array and jit_object, but for those in lambdas.
std::vector<const clang::CallExpr *> findMarkers(const clang::Stmt &Code);

/// The call whose result \p Value is, perhaps after casts, if that is a call to
/// jit_variable or to a function that returns the result of one, through at
/// most \p Wrappers functions.
const clang::CallExpr *findVariableMarker(const clang::Expr &Value,
                                          unsigned Wrappers = 4);

/// Appends the statements of \p Code that run before \p Marker. Fails if that
/// is under a condition or in a loop.
bool findStatementsBefore(const clang::CallExpr &Marker,
                          const clang::Stmt &Code,
                          const clang::ASTContext &Context,
                          std::vector<const clang::Stmt *> &Before);

/// Whether \p Code may end the call before \p Marker.
bool mayLeave(const clang::Stmt &Code, const clang::CallExpr &Marker);

} // namespace proteus

#endif
