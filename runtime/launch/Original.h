// A launch, and the ahead-of-time kernel that it is meant for.

#ifndef PROTEUS_LAUNCH_ORIGINAL_H
#define PROTEUS_LAUNCH_ORIGINAL_H

#include "driver/Driver.h"
#include "format/Payload.h"
#include "format/Request.h"
#include "policy/FewValues.h"
#include "support/Once.h"

#include <algorithm>
#include <span>

namespace proteus {

struct Launch {
  Extent Grid{}, Block{};
  void **Args = nullptr;
  size_t SharedBytes = 0;
  CUstream Stream = nullptr;
  std::span<CUlaunchAttribute> Attributes;
  bool Cooperative = false;
  bool InGraph = false; ///< It will run later, and any number of times.

  uint64_t threads() const { return uint64_t{Block[0]} * Block[1] * Block[2]; }
  uint64_t blocks() const { return uint64_t{Grid[0]} * Grid[1] * Grid[2]; }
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

/// What the program has said about a kernel through cudart.
struct KernelPreferences {
  std::atomic<unsigned> Changes = 0;
  std::atomic<int> CacheConfig = -1; ///< The driver cannot be asked for it.
};

/// An ahead-of-time kernel, as loaded in one context.
class Original {
public:
  Original(const Driver &Cuda, uint64_t ContextId, CUfunction Function,
           const KernelPreferences &Preferences);

  int attribute(CUfunction_attribute Which) const;
  int deviceAttribute(CUdevice_attribute Which) const;

  /// Whether the kernel's module has the device variable \p Name.
  bool defines(const std::string &Name) const;

  /// False where the driver would refuse \p L for this kernel, even if a
  /// variant could run it.
  bool accepts(const Launch &L) const;

  /// An id that no other stream ever has; nothing once the kernel has been on
  /// too many for each to have a module of its own.
  std::optional<uint64_t> streamAmongFew(const Launch &L);

  /// The addresses of the Bound lists of \p Payloads, one after another.
  const Expected<std::vector<CUdeviceptr>> &
  addresses(std::span<const Payload> Payloads);

  const Driver &Cuda;
  const uint64_t ContextId;
  CUfunction Function;
  const KernelPreferences &Preferences;
  CUdevice Device = 0;

private:
  CUmodule Module = nullptr;
  uint64_t MaxThreads;
  FewValues<8> Streams;
  Once<Expected<std::vector<CUdeviceptr>>> Addresses;
};

/// Launches \p Function through the driver, which leaves cudart's last error
/// alone.
inline CUresult submit(const Driver &Cuda, CUfunction Function,
                       const Launch &L) {
  auto [GX, GY, GZ] = L.Grid;
  auto [BX, BY, BZ] = L.Block;
  auto Shared = static_cast<unsigned>(L.SharedBytes);
  if (L.Cooperative)
    return Cuda.cuLaunchCooperativeKernel(Function, GX, GY, GZ, BX, BY, BZ,
                                          Shared, L.Stream, L.Args);
  if (L.Attributes.empty())
    return Cuda.cuLaunchKernel(Function, GX, GY, GZ, BX, BY, BZ, Shared,
                               L.Stream, L.Args, nullptr);
  CUlaunchConfig Config{GX,
                        GY,
                        GZ,
                        BX,
                        BY,
                        BZ,
                        Shared,
                        L.Stream,
                        L.Attributes.data(),
                        static_cast<unsigned>(L.Attributes.size())};
  return Cuda.cuLaunchKernelEx(&Config, Function, L.Args, nullptr);
}

} // namespace proteus

#endif
