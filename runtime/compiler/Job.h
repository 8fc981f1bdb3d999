// The compiler: a pure function from a request to an artifact or an error.

#ifndef PROTEUS_COMPILER_JOB_H
#define PROTEUS_COMPILER_JOB_H

#include "format/Payload.h"
#include "format/Request.h"
#include "support/Expected.h"

#include "llvm/IR/Module.h"

#include <chrono>

namespace proteus {

CompileResult compile(const CompileJob &Wanted);

Expected<std::unique_ptr<llvm::Module>> readIR(const Payload &P,
                                               llvm::LLVMContext &Context);

/// The state of one compile.
class Job {
public:
  explicit Job(const CompileJob &Wanted);

  /// Reads the source, or reads and links the payloads, into IR.
  Status load();
  /// Ends the compile without an object. That is a result, not a failure.
  Status decline(std::string Reason);
  /// Records the time since the previous stage ended.
  void endStage(const char *Name);
  /// Prints the IR into \p Listing, if listings are wanted.
  void list(std::string &Listing) const;

  const CompileContext &Context;
  const CompileRequest &Request;
  std::vector<Payload> Payloads;
  CompileResult Result;
  std::string Errors; ///< That LLVM has reported.
  llvm::LLVMContext IRContext;
  std::unique_ptr<llvm::Module> IR;

private:
  std::chrono::steady_clock::time_point StageStart;
};

// One for each RequestKind.
Status compileHostVariant(Job &J);
Status compileHostModule(Job &J);
Status compileKernelVariant(Job &J);
Status compileDeviceModule(Job &J);
Status survey(Job &J);

} // namespace proteus

#endif
