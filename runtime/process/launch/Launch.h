// A launch, as the program asks for it.

#ifndef PROTEUS_LAUNCH_LAUNCH_H
#define PROTEUS_LAUNCH_LAUNCH_H

#include "format/Request.h"
#include "libcuda/Driver.h"

#include <algorithm>
#include <optional>
#include <span>

namespace proteus {

class FunctionRecord;

/// What a graph's node was given to run.
struct NodeOutcome {
  FunctionRecord *Record = nullptr; ///< Null for a kernel that is not known.
  CUfunction Variant = nullptr;
  std::string_view Fallback; ///< Why it has none.
};

/// A kernel node of a graph.
struct GraphNode {
  CUgraphExec Exec; ///< If null, the node itself is edited.
  CUgraphNode Node;
  CUDA_KERNEL_NODE_PARAMS Params;
  bool IsDependent = false; ///< As in Launch.
  /// If set, this is told what the node runs, and the report is not.
  NodeOutcome *Outcome = nullptr;
};

struct Launch {
  Extent Grid{}, Block{};
  void **Args = nullptr;
  size_t SharedBytes = 0;
  CUstream Stream = nullptr;
  std::span<CUlaunchAttribute> Attributes;
  bool Cooperative = false;
  /// If set, the launch will run later, and any number of times.
  const GraphNode *InGraph = nullptr;

  /// Nothing for a graph's node.
  std::optional<CUstream> stream() const {
    return InGraph ? std::nullopt : std::optional(Stream);
  }
  uint64_t threads() const { return uint64_t{Block[0]} * Block[1] * Block[2]; }
  uint64_t blocks() const { return uint64_t{Grid[0]} * Grid[1] * Grid[2]; }
  uint64_t size() const { return blocks() * threads(); }

  /// Attributes, a graph node's too, may speak of its blocks.
  bool mayChangeShape() const {
    return Attributes.empty() && !Cooperative && !InGraph;
  }
  /// Whether the program lets it run beside the kernel before it.
  bool isDependent() const {
    if (InGraph)
      return InGraph->IsDependent;
    return std::ranges::any_of(Attributes, [](const CUlaunchAttribute &A) {
      return A.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
             A.value.programmaticStreamSerializationAllowed;
    });
  }
  /// Whether all its blocks must run at once.
  bool mustBeResident() const {
    return Cooperative ||
           std::ranges::any_of(Attributes, [](const CUlaunchAttribute &A) {
             return A.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE &&
                    A.value.cooperative;
           });
  }
};

enum class Capture : uint8_t { None, Active, Refused };

/// Whether \p L would be recorded into a graph.
inline Capture captureOf(const Driver &Cuda, const Launch &L) {
  // The legacy stream cannot be captured.
  CUstreamCaptureStatus State = CU_STREAM_CAPTURE_STATUS_NONE;
  if (L.Stream && Cuda.cuStreamIsCapturing(L.Stream, &State) != CUDA_SUCCESS)
    return Capture::Refused;
  return State == CU_STREAM_CAPTURE_STATUS_NONE ? Capture::None
                                                : Capture::Active;
}

} // namespace proteus

#endif
