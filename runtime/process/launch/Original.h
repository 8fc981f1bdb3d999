// The ahead-of-time kernel that a launch is meant for.

#ifndef PROTEUS_LAUNCH_ORIGINAL_H
#define PROTEUS_LAUNCH_ORIGINAL_H

#include "format/Payload.h"
#include "launch/Backlog.h"
#include "launch/Launch.h"
#include "policy/FewValues.h"
#include "support/Once.h"

namespace proteus {

class Timeline;

/// What the program has said about a kernel through cudart.
struct KernelPreferences {
  std::atomic<unsigned> Changes = 0;
  std::atomic<int> CacheConfig = -1; ///< The driver cannot be asked for it.
};

/// What is known of an ahead-of-time kernel and its GPU without the driver.
struct OriginalTraits {
  std::string DeviceName;
  unsigned Capability = 0, Multiprocessors = 0, WarpsPerSM = 0, Registers = 0;
  uint64_t MaxThreads = 0;

  static void fields(auto &S, auto &Visit) {
    Visit(S.DeviceName, S.Capability, S.Multiprocessors, S.WarpsPerSM,
          S.Registers, S.MaxThreads);
  }
};

/// An ahead-of-time kernel, as loaded in one context.
class Original : public OriginalTraits {
public:
  Original(const Driver &Cuda, uint64_t ContextId, CUfunction Function,
           const KernelPreferences &Preferences);

  int attribute(CUfunction_attribute Which) const;
  /// The most dynamic shared memory that a launch may have now.
  int sharedLimit() const;
  int deviceAttribute(CUdevice_attribute Which) const;

  /// Whether the kernel's module has the device variable \p Name.
  bool defines(const std::string &Name) const;

  /// False where the driver would refuse \p L for this kernel, even if a
  /// variant could run it.
  bool accepts(const Launch &L) const;

  /// Whether \p Variant runs in the stack that this kernel gets. Otherwise its
  /// launch would wait for all work in the context, and take memory for good.
  bool hasStackFor(CUfunction Variant) const;

  /// An id that no other stream ever has; nothing for the streams after the
  /// first few, since each needs a module of its own.
  std::optional<uint64_t> streamAmongFew(const Launch &L);

  /// The addresses of the Bound lists of \p Payloads, one after another. Those
  /// of a payload without a table are found by their names.
  const Expected<std::vector<CUdeviceptr>> &
  addresses(std::span<const Payload> Payloads);

  /// False if \p L may overlap a launch beside it, which an event between the
  /// two would prevent.
  bool canTime(const Launch &L) const {
    return !L.isDependent() && !(HasDependents && MayTrigger);
  }

  /// Notes a module that was loaded for this kernel.
  void keepVariant(CUmodule Loaded);
  /// For when the program unloads the kernel itself, in this context.
  void unloadVariants();

  const Driver &Cuda;
  const uint64_t ContextId;
  CUfunction Function;
  const KernelPreferences &Preferences;
  Timeline &Queue; ///< The context's.
  Backlog &Work;   ///< The context's.
  std::atomic<Ending> Ends = Ending::Unknown;
  std::atomic<bool> HasDependents = false; ///< One has followed a launch of it.
  std::atomic<bool> MayTrigger = true;     ///< As in Artifact.
  CUdevice Device = 0;
  std::atomic<bool> Launched = false;
  std::atomic<unsigned> UnfinishedTimed = 0; ///< Its launches in the Queue.

private:
  CUmodule Module = nullptr;
  std::vector<CUmodule> Variants; ///< Under the runtime's lock.
  /// The streams that get copies of constants. Each has a copy of its own, so a
  /// program that keeps making streams must not get one for each.
  FewValues<8> Streams;
  Once<Expected<std::vector<CUdeviceptr>>> Addresses;
};

} // namespace proteus

#endif
