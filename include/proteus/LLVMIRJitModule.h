// Compiles LLVM IR at run time, for the host or for a GPU. Every failure throws
// proteus::Error.

#ifndef PROTEUS_LLVMIRJITMODULE_H
#define PROTEUS_LLVMIRJITMODULE_H

#include <proteus/JitModule.h>

#include <string>

namespace proteus {

enum class LLVMIRInputKind { Auto, TextIR, Bitcode };

class PROTEUS_EXPORT LLVMIRJitModule : public JitModule {
public:
  /// A missing triple or data layout is filled in.
  LLVMIRJitModule(TargetModelType Target, std::string Code,
                  LLVMIRInputKind Kind = LLVMIRInputKind::Auto);
  LLVMIRJitModule(const std::string &Target, std::string Code,
                  LLVMIRInputKind Kind = LLVMIRInputKind::Auto);

  /// Optional: the first use compiles. Needs no GPU. The IR is verified
  /// whatever \p Verify says.
  void compile(bool Verify = false) const;
};

} // namespace proteus

#endif
