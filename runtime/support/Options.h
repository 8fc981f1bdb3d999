// The PROTEUS_* variables. One table defines them all.

#ifndef PROTEUS_SUPPORT_OPTIONS_H
#define PROTEUS_SUPPORT_OPTIONS_H

#include <cstdint>
#include <string>
#include <vector>

namespace proteus {

struct TraceTopics {
  bool Specialization = false;
  bool IRDump = false;
  bool KernelTrace = false;
  bool CacheStats = false;
};

/// The defaults come from the table, through readOptions().
struct Options {
  bool Disable{};
  bool Strict{};

  std::string CacheDir;
  bool UseStoredCache{};
  uint64_t CacheMaxSize{};
  uint32_t MaxVariants{};

  bool SpecializeArgs{};
  bool SpecializeDims{};
  bool SpecializeDimsRange{};
  bool SpecializeLaunchBounds{};
  bool SpecializePointers{};
  char OptLevel{};
  uint32_t CodeGenOptLevel{};
  std::string OptPipeline;
  std::string TunedKernels;

  bool AsyncCompilation{};
  uint32_t AsyncThreads{};
  bool AsyncTestBlocking{};
  bool Auto{};
  bool Tune{};

  TraceTopics Trace;
  bool DumpIR{};
  bool Timers{};
  bool Debug{};
  bool TimeTrace{};
  std::string TimeTraceFile;
  uint32_t TimeTraceGrain{}; ///< Microseconds.
  std::string Report;

  std::string ClangxxBin;
  std::string NvccBin;
};

/// Reads the environment, which a setuid program does not have. Each bad value
/// and each misspelled name adds a line to \p Warnings.
Options readOptions(std::vector<std::string> &Warnings);

} // namespace proteus

#endif
