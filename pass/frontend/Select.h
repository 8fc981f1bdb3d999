// Reads a function's annotations and markers, and says what they fix.

#ifndef PROTEUS_PASS_FRONTEND_SELECT_H
#define PROTEUS_PASS_FRONTEND_SELECT_H

#include "format/Payload.h"

#include "clang/AST/Decl.h"

namespace proteus {

/// Where \p F has its first annotation or marker; invalid if it has none.
clang::SourceLocation findAnnotation(const clang::FunctionDecl &F);

/// Mistakes become diagnostics at the user's line.
Selection selectSlots(const clang::FunctionDecl &F);

/// Starts "proteus: TEXT" at \p Where.
clang::DiagnosticBuilder diagnose(const clang::ASTContext &Context,
                                  clang::DiagnosticsEngine::Level Level,
                                  clang::SourceLocation Where,
                                  const llvm::Twine &Text);

} // namespace proteus

#endif
