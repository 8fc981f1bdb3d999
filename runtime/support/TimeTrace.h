// Collects spans for PROTEUS_ENABLE_TIME_TRACE.

#ifndef PROTEUS_SUPPORT_TIMETRACE_H
#define PROTEUS_SUPPORT_TIMETRACE_H

#include "support/Expected.h"
#include "support/Options.h"

#include <chrono>
#include <string_view>

namespace proteus {

class TimeTrace {
public:
  using Clock = std::chrono::steady_clock;

  explicit TimeTrace(const Options &Opts);

  /// Does nothing when tracing is off or the span is below the grain.
  void add(std::string_view Name, std::string_view Detail,
           Clock::time_point Start, Clock::duration Length);
  /// Writes the Chrome trace file, when tracing is on.
  Status write();
};

} // namespace proteus

#endif
