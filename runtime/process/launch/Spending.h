// The budget of this process, and what the machine contributes to its prices.

#ifndef PROTEUS_LAUNCH_SPENDING_H
#define PROTEUS_LAUNCH_SPENDING_H

#include "launch/Launch.h"
#include "policy/Budget.h"
#include "report/Report.h"

namespace proteus {

Budget &processBudget();

/// The time since the runtime was loaded.
double processAgeMs();

/// Whether the program leaves a core free, of those that it may use.
bool hasSpareCore();

/// Notes that the host was just held back for the function of \p Record.
void noteHold(double Milliseconds, FunctionRecord &Record);

/// Pays for the holds so far if the GPU is idle, and forgets them if the \p
/// ProgramWaits for a busy one.
void settleHolds(const Driver &Cuda, bool ProgramWaits);

/// Measures the host's work on a launch, apart from what the report counts
/// anyway.
class Deliberation {
public:
  explicit Deliberation(FunctionRecord &Record)
      : Record(Record), StartMs(processAgeMs() - Record.accountedMs()) {}
  /// Counts that as spent if the GPU has had to wait for it. \p L is the
  /// launch, which is not being captured.
  void end(const Driver &Cuda, const Launch &L) const;

private:
  FunctionRecord &Record;
  double StartMs;
};

} // namespace proteus

#endif
