// The one object that owns the parts of the runtime.

#ifndef PROTEUS_RUNTIME_H
#define PROTEUS_RUNTIME_H

#include "adaptive/Background.h"
#include "cache/DiskCache.h"
#include "core/Compiler.h"
#include "core/Once.h"
#include "core/Report.h"
#include "cuda/Toolkit.h"
#include "cuda/TunedKernels.h"
#include "support/Log.h"
#include "support/Options.h"
#include "support/TimeTrace.h"

namespace proteus {

/// The consequence of most failures, for Log::fail.
inline constexpr const char *FallingBack = "running ahead-of-time code";

class Runtime {
public:
  /// Made on first use and never destroyed, since calls may come during exit.
  static Runtime &get();
  /// Null before the first use.
  static Runtime *existing();

  const Options &options() const { return Opts; }
  Log &log() { return Messages; }
  DiskCache &cache() { return Cache; }
  TimeTrace &trace() { return Trace; }
  Report &report() { return Calls; }
  Compiler &compiler() { return Builder; }
  Background &background() { return Workers; }
  /// Resolved on first use.
  const Expected<Toolkit> &toolkit();
  /// Read on first use.
  const TunedKernels &tunedKernels();

  /// Follows PROTEUS_DISABLE, proteus::enable() and proteus::disable().
  bool enabled() const { return Enabled.load(std::memory_order_relaxed); }
  void setEnabled(bool On) { Enabled = On && !Opts.Disable; }

  /// Parses the payload of an annotated function. Where that fails, it has been
  /// logged.
  std::optional<Payload> readPayload(uint32_t AbiVersion,
                                     std::string_view Bytes);
  FunctionRecord &recordFor(const Payload &P);

  /// At exit: writes the report and the trace.
  void finish();

private:
  explicit Runtime(std::vector<std::string> Warnings);

  Options Opts;
  Log Messages;
  DiskCache Cache;
  TimeTrace Trace;
  Report Calls;
  Once<Expected<Toolkit>> FoundToolkit;
  Once<TunedKernels> Tuned;
  Compiler Builder;
  Background Workers;
  std::atomic<bool> Enabled;
};

} // namespace proteus

#endif
