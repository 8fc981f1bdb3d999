// Driver calls that must not disturb the application.

#ifndef PROTEUS_CUDA_CONTEXT_H
#define PROTEUS_CUDA_CONTEXT_H

#include "core/Arguments.h"
#include "cuda/Driver.h"
#include "cuda/Overlap.h"

namespace proteus {

/// Unlike its address, a context's id is never reused. Zero if this thread has
/// no live context.
uint64_t currentContextId(const Driver &Cuda);

/// While it lives, this thread's calls do not break another stream's capture.
class RelaxedCapture {
public:
  explicit RelaxedCapture(const Driver &Cuda) : Cuda(Cuda) {
    Cuda.cuThreadExchangeStreamCaptureMode(&Mode);
  }
  RelaxedCapture(const RelaxedCapture &) = delete;
  RelaxedCapture &operator=(const RelaxedCapture &) = delete;
  ~RelaxedCapture() { Cuda.cuThreadExchangeStreamCaptureMode(&Mode); }

private:
  const Driver &Cuda;
  CUstreamCaptureMode Mode = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// Copies on a stream of its own, and so waits for none of the application's.
Status copyAside(const Driver &Cuda, CUdeviceptr To, CUdeviceptr From,
                 size_t Size);

/// Reads memory as a kernel launched next on the stream would see it.
class StreamReader final : public RegionReader {
public:
  StreamReader(const Driver &Cuda, CUstream Stream)
      : Cuda(Cuda), Stream(Stream) {}
  const char *read(const void *Address, size_t Size) override;

private:
  const Driver &Cuda;
  CUstream Stream;
  std::vector<char> Copy;
};

class DriverAllocations final : public Allocations {
public:
  explicit DriverAllocations(const Driver &Cuda) : Cuda(Cuda) {}
  std::optional<Allocation> at(uint64_t Address) const override;

private:
  const Driver &Cuda;
};

} // namespace proteus

#endif
