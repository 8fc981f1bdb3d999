// Names a function as its user knows it.

#ifndef PROTEUS_PASS_FRONTEND_DISPLAYNAME_H
#define PROTEUS_PASS_FRONTEND_DISPLAYNAME_H

#include "clang/AST/Decl.h"

#include <string>

namespace proteus {

/// Such as "scale<float> (app.cu:12)" or "lambda in advect (app.cu:40)". A
/// kernel that exists to run a lambda or a function object is named after that.
std::string displayName(const clang::FunctionDecl &F);

} // namespace proteus

#endif
