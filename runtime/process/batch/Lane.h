// What batching knows of one stream in one context, and its graphs.

#ifndef PROTEUS_BATCH_LANE_H
#define PROTEUS_BATCH_LANE_H

#include "batch/Chain.h"
#include "batch/Marks.h"
#include "policy/BatchRecord.h"
#include "policy/Repeats.h"

namespace proteus {

class Lane {
public:
  /// \p First is the stream's first kernel, or null. Without a \p Record, the
  /// launches are always batched.
  Lane(const Driver &Cuda, CUcontext Context, CUstream Stream, CUfunction First,
       BatchRecord *Record)
      : Context(Context), Stream(Stream), Kernels(Cuda), Trial(!Record),
        Progress(Cuda, Stream, Trial), Cuda(Cuda), First(First),
        Record(Record) {}

  void countLaunch();
  /// Leaves the trial to later streams and runs.
  void keepTrial() noexcept;

  /// False where a launch would be captured, or would break a capture.
  bool takesLaunches() const;
  /// Does what is due between two sequences, just before a launch. The result
  /// is as for Marks::add.
  [[nodiscard]] MarkEvent beginSequence(uint64_t Calls);

  /// Tells whether there was a graph for \p Launches, and it was queued.
  bool launchGraph(Repeats::Id Sequence, std::span<HeldLaunch> Launches);
  /// Keeps \p Launches for buildGraph, if they deserve a graph and have none.
  /// Tells whether it did.
  bool wantGraph(Repeats::Id Sequence, std::span<const HeldLaunch> Launches);
  bool wantsGraph() const { return Wanted != 0; }
  void buildGraph();

  CUcontext Context;
  CUstream Stream;
  KnownKernels Kernels;
  Repeats Sequences;
  BatchTrial Trial;
  Marks Progress;

private:
  void resumeTrial();

  const Driver &Cuda;
  CUfunction First;
  BatchRecord *Record;
  /// The same in each run. It is empty until launches repeat.
  std::string Name;
  uint64_t WithoutRepeats = 0; ///< The launches that were followed in vain.
  std::unordered_map<Repeats::Id, Chain> Chains;
  Repeats::Id Wanted = 0;
  std::vector<HeldLaunch> Sample;
};

} // namespace proteus

#endif
