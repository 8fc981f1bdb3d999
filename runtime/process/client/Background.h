// The workers of PROTEUS_ASYNC_COMPILATION.

#ifndef PROTEUS_CLIENT_BACKGROUND_H
#define PROTEUS_CLIENT_BACKGROUND_H

#include "client/Compilation.h"
#include "client/PlannedCompiles.h"

#include <set>

namespace proteus {

struct LeftoverCompile {
  CompileRequest Request;
  EntryLabel Label;

  static void fields(auto &S, auto &Visit) { Visit(S.Request, S.Label); }
};

/// The kernels of one image that are still to be lifted.
struct LeftoverImage {
  std::string_view Ptx;             ///< As ptx::kernelSource takes it.
  std::vector<std::string> Kernels; ///< Each is an encoded LateLifting.

  static void fields(auto &S, auto &Visit) { Visit(S.Ptx, S.Kernels); }
};

/// What an exiting process hands to `proteus cache fill`, the most urgent
/// first.
struct Leftovers {
  std::vector<LeftoverCompile> Unfinished;
  std::vector<PlannedCompiles> Planned;
  std::vector<LeftoverImage> Liftings;
  uint32_t Threads = 1;
  std::string Owner; ///< The process that is ending.

  static void fields(auto &S, auto &Visit) {
    Visit(S.Unfinished, S.Planned, S.Liftings, S.Threads, S.Owner);
  }
};

/// How many of the cores that this process may use have nothing to do. It is at
/// least one.
unsigned idleCores();

/// Workers exist only while there is work, and do not touch CUDA, so exit,
/// dlclose and device reset need not wait for a compile.
class Background {
public:
  Background(const Options &Opts, Log &Messages, DiskCache &Cache);

  void add(Compilation &Job, bool UseIdleCores);

  /// Counts the compiles that the workers have finished.
  unsigned ended() const { return Ended; }

  /// Adds to what handOver() passes on, for a kernel that took \p GpuMs.
  void leave(PlannedCompiles Kernel, double GpuMs);

  /// The same for \p Job, unless it is added or compiled before.
  void leave(Compilation &Job);
  /// \p Ptx must last until the exit.
  void leaveLifting(std::string_view Ptx, std::string Encoded);
  /// Takes back all that was left.
  Leftovers takeLeftovers();

  /// At exit: has another process store the unfinished and planned compiles, so
  /// that a short program warms its cache too.
  void handOver();

private:
  void work();
  Compilation *next(Compilation *Finished);
  void forgetParent();
  unsigned mostWorkers() const;

  const Options &Opts;
  Log &Messages;
  DiskCache &Cache;
  std::atomic<bool> UsesIdleCores = false;
  std::atomic<unsigned> Ended = 0;
  // Under the runtime's lock.
  std::vector<Compilation *> Waiting, Running;
  std::set<Compilation *> Sought;
  std::multimap<double, PlannedCompiles, std::greater<>> Planned;
  std::vector<LeftoverImage> Liftings;
  unsigned Workers = 0;
  unsigned Generation = 0;
};

} // namespace proteus

#endif
