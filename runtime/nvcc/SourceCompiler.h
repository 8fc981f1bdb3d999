// Compiles CUDA files: with Clang and the plugin if it can, else with nvcc.

#ifndef PROTEUS_NVCC_SOURCECOMPILER_H
#define PROTEUS_NVCC_SOURCECOMPILER_H

#include "nvcc/Invocation.h"
#include "nvcc/Plan.h"
#include "support/Options.h"

namespace proteus::nvcc {

class SourceCompiler {
public:
  /// \p Nvcc is the real one, with the flags that every call of it gets.
  /// \p Scratch is a folder for intermediate files.
  SourceCompiler(const Invocation &Call, const Options &Opts, Words Nvcc,
                 std::string Source, std::string Scratch);

  /// Gives the exit status. Without \p Object, nvcc's default name holds.
  int compile(const std::string &Object);

  /// Lines to add to nvcc's preprocessed output, so that a compiler cache sees
  /// Proteus and the headers that only Clang reads.
  std::string fingerprint();

private:
  /// nvcc's command to compile the file.
  Words nvccCommand(const std::string &Object) const;
  Expected<Plan> plan(const std::string &Object);
  Expected<Words> clangCommand(const Plan &Steps) const;
  Status compileWithClang(const Plan &Steps);
  Status runStep(const Words &Command);
  /// The same for Clang, whose list of the files that it read goes to Read.
  Status runClang(Words Command, bool SystemHeaders);
  int fallBack(const std::string &Object, const Failure &Why);

  const Invocation &Call;
  const Options &Opts;
  Words Nvcc;
  std::string Source;
  std::string Scratch;
  /// What the steps printed. It is shown only if their result is used.
  std::string Messages;
  Words Read;
  bool NvccRefuses = false;
};

} // namespace proteus::nvcc

#endif
