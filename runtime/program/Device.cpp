#include "program/Device.h"

#include "driver/Driver.h"
#include "toolkit/SharedLibrary.h"

namespace proteus::device {
namespace {

Expected<CUdevice> currentDevice() {
  const Expected<Driver> &Cuda = Driver::get();
  if (!Cuda)
    return Cuda.failure();
  CUdevice Device = 0;
  if (Cuda->cuCtxGetDevice(&Device) == CUDA_SUCCESS)
    return Device;
  if (Status Found = Cuda->check(Cuda->cuDeviceGet(&Device, 0), "cuDeviceGet");
      !Found)
    return Found.failure();
  return Device;
}

bool lacksContext(CUresult Result) {
  return Result == CUDA_ERROR_INVALID_CONTEXT ||
         Result == CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

} // namespace

Expected<std::string> currentArch() {
  Expected<CUdevice> Device = currentDevice();
  if (!Device)
    return Device.failure();
  return "sm_" + std::to_string(Driver::get()->computeCapability(*Device));
}

Status ensureContext() {
  Expected<CUdevice> Device = currentDevice();
  if (!Device)
    return Device.failure();
  const Driver &Cuda = *Driver::get();
  CUcontext Context = nullptr;
  unsigned long long Id = 0;
  if (Cuda.cuCtxGetCurrent(&Context) == CUDA_SUCCESS && Context &&
      Cuda.cuCtxGetId(Context, &Id) == CUDA_SUCCESS)
    return {};
  // Never released: the launches that follow outlive this call.
  CUresult Result = Cuda.cuDevicePrimaryCtxRetain(&Context, *Device);
  if (Result == CUDA_SUCCESS)
    Result = Cuda.cuCtxSetCurrent(Context);
  return Cuda.check(Result, "making a context");
}

Expected<std::shared_ptr<void>> loadLibrary(const std::string &Code) {
  // With a context, code that does not suit its device fails here.
  if (Status Ready = ensureContext(); !Ready)
    return Ready.failure();
  const Driver &Cuda = *Driver::get();
  CUlibrary Library = nullptr;
  CUresult Result = Cuda.cuLibraryLoadData(&Library, Code.c_str(), nullptr,
                                           nullptr, 0, nullptr, nullptr, 0);
  if (Status Loaded = Cuda.check(Result, "cuLibraryLoadData"); !Loaded)
    return Loaded.failure();
  return std::shared_ptr<void>(Library, Cuda.cuLibraryUnload);
}

Expected<void *> findKernel(void *Library, const std::string &Symbol) {
  const Driver &Cuda = *Driver::get();
  CUkernel Kernel = nullptr;
  CUresult Result = Cuda.cuLibraryGetKernel(
      &Kernel, static_cast<CUlibrary>(Library), Symbol.c_str());
  if (Result == CUDA_ERROR_NOT_FOUND)
    return nullptr;
  if (Status Found = Cuda.check(Result, "cuLibraryGetKernel"); !Found)
    return Found.failure();
  return Kernel;
}

std::optional<std::vector<size_t>> parameterSizes(void *Kernel) {
  // Not in Driver, which would then refuse every driver before 12.4.
  Expected<SharedLibrary> Cuda = SharedLibrary::openForGood("libcuda.so.1");
  if (!Cuda)
    return std::nullopt;
  Imported<void *, size_t, size_t *, size_t *> GetInfo(*Cuda,
                                                       "cuKernelGetParamInfo");
  if (!GetInfo)
    return std::nullopt;
  std::vector<size_t> Sizes;
  size_t Offset = 0, Size = 0;
  int Result = 0;
  while ((Result = GetInfo(Kernel, Sizes.size(), &Offset, &Size)) ==
         CUDA_SUCCESS)
    Sizes.push_back(Size);
  if (Result != CUDA_ERROR_INVALID_VALUE)
    return std::nullopt;
  return Sizes;
}

Expected<int> maxBlockSize(void *Kernel) {
  Expected<CUdevice> Device = currentDevice();
  if (!Device)
    return Device.failure();
  const Driver &Cuda = *Driver::get();
  int Threads = 0;
  CUresult Result = Cuda.cuKernelGetAttribute(
      &Threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
      static_cast<CUkernel>(Kernel), *Device);
  if (Status Known = Cuda.check(Result, "cuKernelGetAttribute"); !Known)
    return Known.failure();
  return Threads;
}

Status setMaxSharedBytes(void *Kernel, int Bytes) {
  Expected<CUdevice> Device = currentDevice();
  if (!Device)
    return Device.failure();
  const Driver &Cuda = *Driver::get();
  return Cuda.check(
      Cuda.cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                Bytes, static_cast<CUkernel>(Kernel), *Device),
      "cuKernelSetAttribute");
}

int launch(void *Kernel, LaunchDims Grid, LaunchDims Block,
           unsigned SharedBytes, void *Stream, void **Args) {
  auto Launch = [&] {
    return Driver::get()->cuLaunchKernel(
        static_cast<CUfunction>(Kernel), Grid.X, Grid.Y, Grid.Z, Block.X,
        Block.Y, Block.Z, SharedBytes, static_cast<CUstream>(Stream), Args,
        nullptr);
  };
  CUresult Result = Launch();
  return lacksContext(Result) && ensureContext() ? Launch() : Result;
}

} // namespace proteus::device
