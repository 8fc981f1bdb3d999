// What happened to each function: PROTEUS_REPORT and the summaries of
// PROTEUS_TRACE_OUTPUT.

#ifndef PROTEUS_REPORT_REPORT_H
#define PROTEUS_REPORT_REPORT_H

#include "format/Arguments.h"
#include "report/GainMeter.h"
#include "support/JsonFwd.h"
#include "support/Log.h"
#include "support/Options.h"
#include "support/Table.h"

#include <functional>
#include <map>
#include <set>

namespace proteus {

/// Threads count without sharing a cache line, as a rule.
class Counter {
public:
  void add(uint64_t Calls = 1);
  uint64_t total() const;
  void reset();

  abi::CounterShard *shards() { return Shards.data(); }

private:
  mutable std::array<abi::CounterShard, 1U << abi::ShardBits> Shards{};
};

/// The outcome of one variant's trials, with typical times.
struct TuningResult {
  std::string Device, Values, Choice;
  double OriginalMs = 0, UntunedMs = 0, BestMs = 0;
  bool IsOver = false; ///< If not, the choice is the best so far.
};

/// Safe on any thread. Counting a call takes no lock, and does nothing unless
/// someone asked for the counts.
class FunctionRecord {
public:
  FunctionRecord(std::string FullName, std::string Name, std::string Kind,
                 bool Counting);

  /// For messages and tables. The JSON also has the full name.
  const std::string &name() const { return Name; }
  const std::string &kind() const { return Kind; }

  bool counting() const { return Counting; }
  void countSpecialized() {
    if (Counting)
      Specialized.add();
  }
  /// For code that counts its specialized calls itself; null if none need be.
  abi::CounterShard *specializedCalls() {
    return Counting ? Specialized.shards() : nullptr;
  }
  void countFallback(std::string_view Reason, uint64_t Calls = 1) {
    if (Counting)
      Fallbacks.get(Reason).add(Calls);
  }
  /// Whether counting such a call would take a lock and allocate.
  bool isNewFallback(std::string_view Reason) const {
    return Counting && !Fallbacks.find(Reason);
  }
  /// A launch that was recorded into a graph.
  void countCaptured() { ++Captured; }

  void countCompile(double Milliseconds);
  void countDiskHit();
  /// Time for which the host was held back while the GPU had work to do.
  void countWait(double Milliseconds) { WaitMs += Milliseconds; }
  /// Time for which the program stood still until a compile had ended.
  void countStall(double Milliseconds) { StallMs += Milliseconds; }
  /// Time for which the GPU stood idle because of such a wait, or of planning.
  void countIdle(double Milliseconds) { IdleMs += Milliseconds; }
  void countLoad(double Milliseconds) { LoadMs += Milliseconds; }
  /// The host's time that has been counted as a wait, a stall or a load.
  double accountedMs() const { return WaitMs + StallMs + LoadMs; }
  /// What trials have cost the GPU or the program.
  void countTrials(double Milliseconds) { TrialsMs += Milliseconds; }
  void addTimes(const MeasuredGain &More);
  /// A variant that is ready to run.
  void countVariant(const std::vector<NamedValue> &Values = {});

  void advise(const std::string &Sentence);
  /// Adds an entry to "tuning", or replaces the one with this \p Id.
  void noteTuning(const std::string &Id, TuningResult Result);

private:
  friend class Report;
  void resetCounts();
  uint64_t calls() const;
  json::Value toJson() const;

  std::string FullName, Name, Kind;
  bool Counting;
  Counter Specialized;
  GrowingList<std::string, Counter> Fallbacks;
  std::atomic<uint64_t> Captured = 0;
  std::atomic<double> WaitMs = 0, StallMs = 0, IdleMs = 0, LoadMs = 0,
                      TrialsMs = 0;
  // Under the runtime's lock.
  uint64_t Variants = 0, Compiled = 0, DiskHits = 0;
  double CompileMs = 0;
  MeasuredGain Times;
  std::map<std::string, std::set<std::string>> ValuesSeen;
  std::set<std::string> Advice;
  std::map<std::string, TuningResult> Tuning;
};

class Report {
public:
  Report(const Options &Opts, Log &Messages);

  bool counting() const { return Counting; }
  /// Whether any were counted.
  bool hasCalls() const;

  /// Copies of one function in several files share a record: they have the same
  /// \p Name and \p Identity. \p Kind is "kernel", "host" or "module".
  FunctionRecord &record(const std::string &Name, const std::string &Kind,
                         std::string_view Identity = {},
                         const std::string &Shown = {});

  /// Adds a member to the report, unless \p Describe gives null at the exit.
  void addSection(const std::string &Name,
                  std::function<json::Value()> Describe);

  /// The child of a fork reports only its own calls.
  void resetCounts();

  /// Writes the file and prints the summaries that were asked for.
  void finish();

private:
  void printSummaries(const json::Value &Functions) const;

  std::string Path;
  TraceTopics Trace;
  bool Summary, Counting;
  Log &Messages;
  GrowingList<std::string, FunctionRecord> Records;
  GrowingList<std::string, std::function<json::Value()>> Sections;
};

} // namespace proteus

#endif
