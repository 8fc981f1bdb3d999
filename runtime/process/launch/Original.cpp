#include "launch/Original.h"

#include "launch/Context.h"
#include "launch/LaunchHolder.h"
#include "launch/Timeline.h"

namespace proteus {

Original::Original(const Driver &Cuda, uint64_t ContextId, CUfunction Function,
                   const KernelPreferences &Preferences)
    : Cuda(Cuda), ContextId(ContextId), Function(Function),
      Preferences(Preferences), Queue(Timeline::of(Cuda, ContextId)),
      Work(Backlog::of(Cuda, ContextId)) {
  Registers = attribute(CU_FUNC_ATTRIBUTE_NUM_REGS);
  MaxThreads = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  Cuda.cuCtxGetDevice(&Device);
  DeviceName = Cuda.deviceName(Device);
  Capability = Cuda.computeCapability(Device);
  Multiprocessors = deviceAttribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  WarpsPerSM =
      deviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) /
      WarpSize;
  Cuda.cuFuncGetModule(&Module, Function);
}

int Original::attribute(CUfunction_attribute Which) const {
  int Value = 0;
  Cuda.cuFuncGetAttribute(&Value, Which, Function);
  return Value;
}

/// The constructor has loaded the kernel, so this cannot wait for others.
int Original::sharedLimit() const {
  int Limit = 0;
  auto Question = [&] {
    return Cuda.cuFuncGetAttribute(
        &Limit, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, Function);
  };
  if (LaunchHolder *Holder = LaunchHolder::Active.load())
    Holder->ask(boundary::Proceed(Question));
  else
    Question();
  return Limit;
}

int Original::deviceAttribute(CUdevice_attribute Which) const {
  int Value = 0;
  Cuda.cuDeviceGetAttribute(&Value, Which, Device);
  return Value;
}

bool Original::defines(const std::string &Name) const {
  CUdeviceptr Address = 0;
  return Cuda.cuModuleGetGlobal(&Address, nullptr, Module, Name.c_str()) ==
         CUDA_SUCCESS;
}

bool Original::accepts(const Launch &L) const {
  constexpr Extent LargestBlock{1024, 1024, 64};
  constexpr Extent LargestGrid{INT32_MAX, 65535, 65535};
  for (size_t Axis = 0; Axis != 3; ++Axis)
    if (L.Block[Axis] - 1 >= LargestBlock[Axis] ||
        L.Grid[Axis] - 1 >= LargestGrid[Axis])
      return false;
  if (L.threads() > MaxThreads || L.SharedBytes > INT32_MAX)
    return false;
  if (!L.mustBeResident())
    return true;
  int Resident = 0;
  Cuda.cuOccupancyMaxActiveBlocksPerMultiprocessor(&Resident, Function,
                                                   L.threads(), L.SharedBytes);
  return L.blocks() <= static_cast<uint64_t>(Resident) * Multiprocessors;
}

bool Original::hasStackFor(CUfunction Variant) const {
  int Needed = 0;
  size_t Limit = 0;
  Cuda.cuFuncGetAttribute(&Needed, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, Variant);
  Cuda.cuCtxGetLimit(&Limit, CU_LIMIT_STACK_SIZE);
  // The driver gives out stack in units of 16 bytes.
  return Needed <=
             (attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES) + 15) / 16 * 16 ||
         static_cast<size_t>(Needed) <= Limit;
}

void Original::keepVariant(CUmodule Loaded) {
  auto Lock = lockRuntime();
  Variants.push_back(Loaded);
}

void Original::unloadVariants() {
  std::vector<CUmodule> Going;
  if (auto Lock = lockRuntime())
    Going.swap(Variants);
  for (CUmodule Loaded : Going)
    Cuda.cuModuleUnload(Loaded);
}

std::optional<uint64_t> Original::streamAmongFew(const Launch &L) {
  unsigned long long Id = 0;
  if (Cuda.cuStreamGetId(L.Stream, &Id) != CUDA_SUCCESS || !Streams.admit(Id))
    return std::nullopt;
  return Id;
}

const Expected<std::vector<CUdeviceptr>> &
Original::addresses(std::span<const Payload> Payloads) {
  return Addresses.get([&]() -> Expected<std::vector<CUdeviceptr>> {
    std::vector<CUdeviceptr> All;
    for (const Payload &P : Payloads) {
      if (P.Table.empty())
        for (const std::string &Name : P.Bound)
          if (Cuda.cuModuleGetGlobal(&All.emplace_back(), nullptr, Module,
                                     Name.c_str()) != CUDA_SUCCESS)
            return Failure{"the driver does not give the address of " + Name};
      if (P.Bound.empty() || P.Table.empty())
        continue;
      CUdeviceptr Table = 0;
      size_t First = All.size();
      All.resize(First + P.Bound.size());
      Status Read = Cuda.check(
          Cuda.cuModuleGetGlobal(&Table, nullptr, Module, P.Table.c_str()),
          "cuModuleGetGlobal");
      if (Read)
        Read = copyAside(Cuda, reinterpret_cast<CUdeviceptr>(&All[First]),
                         Table, P.Bound.size() * sizeof Table);
      if (!Read)
        return Read.failure();
    }
    return All;
  });
}

} // namespace proteus
