// One compiled form of a kernel, loaded into each context that launches it.

#ifndef PROTEUS_LAUNCH_VARIANT_H
#define PROTEUS_LAUNCH_VARIANT_H

#include "compile/Compilation.h"
#include "launch/Original.h"

#include <chrono>
#include <memory>

namespace proteus {

/// What to launch: a variant, or else the original for a reason.
struct Choice {
  CUfunction Function = nullptr;
  std::string_view Fallback;
  /// If set, wants to be told how long the launch took, in milliseconds; less
  /// than zero if that could not be measured.
  std::function<void(double)> Timed;
  /// It also serves a later launch with the same arguments, shape and memory.
  bool Lasting = false;

  static Choice original(std::string_view Reason) { return {{}, Reason, {}}; }
  static Choice alwaysOriginal(std::string_view Reason) {
    return {{}, Reason, {}, true};
  }
};

class Variant {
public:
  /// \p Payloads are those of the order, and outlive this.
  Variant(Services &Shared, FunctionRecord &Record,
          std::span<const Payload> Payloads, VariantRequest Wanted);

  Compilation &compilation() { return Job; }

  /// Compiles and loads as needed, and gives the variant the attributes that
  /// \p Aot has now. Its copies of constants are refreshed on the stream of \p
  /// L.
  Choice prepare(Original &Aot, const Launch &L);

private:
  struct Transfer {
    CUdeviceptr To = 0, From = 0;
    size_t Size = 0;
  };

  struct Loaded {
    /// Null if loading failed. The module goes when its context does.
    Once<CUfunction> Function;
    std::vector<Transfer> Copies; ///< Set before Function is.
    std::atomic<unsigned> ChangesSeen = ~0U;
    std::atomic<int> SharedLimit = 0;
  };

  bool shouldWaitToLoad(const Original &Aot, const Launch &L);
  Expected<CUfunction> load(Original &Aot, const Artifact &Built,
                            std::vector<Transfer> &Copies);
  static void copyAttributes(const Original &Aot, Loaded &Into);

  Services &Shared;
  FunctionRecord &Record;
  std::span<const Payload> Payloads;
  Compilation Job;
  /// By context, and by stream if constants are copied: a copy must not reach a
  /// kernel that runs on another.
  GrowingList<std::pair<uint64_t, uint64_t>, Loaded> Modules;
  Once<std::chrono::steady_clock::time_point> ReadySince;
};

} // namespace proteus

#endif
