// The workers of PROTEUS_ASYNC_COMPILATION.

#ifndef PROTEUS_COMPILE_BACKGROUND_H
#define PROTEUS_COMPILE_BACKGROUND_H

#include "compile/Compilation.h"

namespace proteus {

/// One compile that an exiting process hands to `proteus cache fill`.
struct LeftoverCompile {
  CompileRequest Request;
  EntryLabel Label;

  static void fields(auto &S, auto &Visit) { Visit(S.Request, S.Label); }
};

/// Workers exist only while there is work, and touch neither CUDA nor the
/// application's memory, so exit, dlclose and device reset need not wait.
class Background {
public:
  Background(const Options &Opts, Log &Messages, const DiskCache &Cache);

  void add(Compilation &Job);

  /// At exit: has another process store the hottest unfinished compiles, so
  /// that a short program warms its cache too.
  void handOver();

private:
  void work();
  Compilation *next(Compilation *Finished);
  void forgetParent();

  const Options &Opts;
  Log &Messages;
  const DiskCache &Cache;
  // Under the runtime's lock.
  std::vector<Compilation *> Waiting, Running;
  unsigned Workers = 0;
  unsigned Generation = 0;
};

} // namespace proteus

#endif
