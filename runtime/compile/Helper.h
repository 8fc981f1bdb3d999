// The runtime's end of the compiler helper, proteus-compiler.

#ifndef PROTEUS_COMPILE_HELPER_H
#define PROTEUS_COMPILE_HELPER_H

#include "format/Request.h"
#include "support/Expected.h"

#include <memory>

namespace proteus {

std::string helperPath();

/// Starts helpers as they are needed, one for each thread that is compiling,
/// and keeps them for the next job.
class HelperPool {
public:
  HelperPool();
  ~HelperPool();

  /// Fails if the helper cannot be started, dies, or does not answer.
  Expected<CompileResult> run(const CompileJob &Job);

private:
  class Process;
  std::unique_ptr<Process> takeIdle();

  std::vector<std::unique_ptr<Process>> Idle; ///< Under the runtime's lock.
};

} // namespace proteus

#endif
