// One request, compiled once however many threads ask for it, in the foreground
// or the background.

#ifndef PROTEUS_COMPILE_COMPILATION_H
#define PROTEUS_COMPILE_COMPILATION_H

#include "cache/DiskCache.h"
#include "report/Report.h"
#include "support/Once.h"

namespace proteus {

class Services;

/// Everything that a compile needs, in memory that outlives any library.
struct VariantRequest {
  CompileRequest Request;
  std::vector<NamedValue> Values;
  bool Persistent = true;
};

class Compilation {
public:
  Compilation(Services &Shared, FunctionRecord &Record, VariantRequest Wanted);

  /// Null while it compiles in the background. An artifact that failed says so
  /// in Declined, and the failure has been logged.
  const Artifact *result() {
    const Artifact *Ready = Result.peek();
    return Ready ? Ready : start();
  }

  bool ready() { return Result.peek() != nullptr; }

  /// Compiles on this thread, unless another one is at it.
  const Artifact &finish();

  const VariantRequest &order() const { return Wanted; }
  EntryLabel label() const;
  /// How often it was asked for while it was not ready.
  uint64_t heat() const { return Heat; }

  /// Tells the report and the trace that the variant is about to be used.
  void announce();

private:
  const Artifact *start();

  Services &Shared;
  FunctionRecord &Record;
  VariantRequest Wanted;
  Once<Artifact> Result;
  Once<bool> SearchedDisk;
  std::atomic<unsigned> QueuedIn = 0; ///< A fork generation.
  std::atomic<uint64_t> Heat = 0;
  std::atomic<bool> Announced = false;
};

/// Says, once for each function, that it has used up PROTEUS_MAX_VARIANTS.
class LimitNotice {
public:
  void give(Services &Shared, FunctionRecord &Record);

private:
  std::atomic<bool> Given = false;
};

} // namespace proteus

#endif
