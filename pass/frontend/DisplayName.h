// Names a function as its user knows it.

#ifndef PROTEUS_PASS_FRONTEND_DISPLAYNAME_H
#define PROTEUS_PASS_FRONTEND_DISPLAYNAME_H

#include "clang/AST/Expr.h"

#include <string>

namespace proteus {

class DisplayNames {
public:
  /// Remembers the label of a call such as `Kokkos::parallel_for("x", N, F)`.
  void noteLabel(const clang::CallExpr &Call);

  /// Such as "scale<float> (app.cu:12)" or "lambda in advect (app.cu:40)". A
  /// kernel that exists to run a lambda or a function object is named after
  /// that, followed by its label.
  std::string of(const clang::FunctionDecl &F) const;

private:
  /// Empty for a type of function object that has several.
  llvm::DenseMap<const clang::Decl *, llvm::StringRef> Labels;
};

} // namespace proteus

#endif
