// The parts of nvcc's dialect that neither a header nor a flag can supply.

#ifndef PROTEUS_PASS_FRONTEND_NVCCDIALECT_H
#define PROTEUS_PASS_FRONTEND_NVCCDIALECT_H

namespace clang {
class CompilerInstance;
class FunctionDecl;
} // namespace clang

namespace proteus {

/// Must be called before parsing starts.
void acceptNvccDialect(clang::CompilerInstance &Compiler);

/// Whether \p F is what nvcc leaves of a kernel for the host compiler.
bool isNvccHostStub(const clang::FunctionDecl &F);

} // namespace proteus

#endif
