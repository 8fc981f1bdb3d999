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

/// From CUDA 13 on, a shared library does not export its kernels, so another
/// library's kernel of the same name cannot take the place of one.
void hideKernelLikeNvcc(clang::FunctionDecl &Kernel);

/// Whether \p F is what nvcc leaves of a kernel for the host compiler.
bool isNvccHostStub(const clang::FunctionDecl &F);

} // namespace proteus

#endif
