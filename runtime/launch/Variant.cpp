#include "launch/Variant.h"

#include "compile/Services.h"
#include "format/Reasons.h"
#include "launch/Context.h"
#include "support/SlowPath.h"

namespace proteus {
namespace {

/// How long a background compile waits for an idle stream before it is loaded
/// all the same.
constexpr std::chrono::milliseconds LoadPatience(20);

} // namespace

Variant::Variant(Services &Shared, FunctionRecord &Record,
                 std::span<const Payload> Payloads, VariantRequest Wanted)
    : Shared(Shared), Record(Record), Payloads(Payloads),
      Job(Shared, Record, std::move(Wanted)) {}

Choice Variant::prepare(Original &Aot, const Launch &L) {
  std::optional<uint64_t> Stream = 0;
  if (Job.order().Request.Shape.CopiedConstants != 0)
    Stream = Aot.streamAmongFew(L);
  if (!Stream)
    return Choice::original(reason::LaunchRefused);
  Loaded &Here = Modules.get(std::pair(Aot.ContextId, *Stream));
  if (!Here.Function.peek()) {
    SlowPath Guard;
    const Artifact *Built = Job.result();
    if (Built && !Built->Declined.empty())
      return Choice::alwaysOriginal(Built->Declined);
    RelaxedCapture Relaxed(Aot.Cuda);
    if (!Built || shouldWaitToLoad(Aot, L))
      return Choice::original(reason::Pending);
    Here.Function.get([&]() -> CUfunction {
      Expected<CUfunction> Function = load(Aot, *Built, Here.Copies);
      if (Function) {
        Job.announce();
        return *Function;
      }
      // After a fault, every call fails, and the program will hear of it.
      if (CUresult State = Aot.Cuda.cuStreamQuery(L.Stream);
          State == CUDA_SUCCESS || State == CUDA_ERROR_NOT_READY)
        Shared.log().fail("load",
                          "cannot load " + Record.name() + ": " +
                              Function.message() +
                              "; check that the GPU has free memory, and that "
                              "its driver is as new as the toolkit",
                          FallingBack);
      return nullptr;
    });
  }
  CUfunction Function = *Here.Function.peek();
  if (!Function)
    return Choice::original(reason::LoadFailed);

  // A file without annotations may change attributes unseen, so those that
  // decide a result are checked at every launch that depends on them.
  if (Here.ChangesSeen != Aot.Preferences.Changes ||
      Payloads.front().UsesClusters ||
      (L.SharedBytes != 0 &&
       Here.SharedLimit !=
           Aot.attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)))
    copyAttributes(Aot, Here);
  for (const Transfer &Copy : Here.Copies)
    if (Aot.Cuda.cuMemcpyAsync(Copy.To, Copy.From, Copy.Size, L.Stream) !=
        CUDA_SUCCESS)
      return Choice::original(reason::LaunchRefused);
  return {
      Function, {}, {}, Here.Copies.empty() && !Payloads.front().UsesClusters};
}

/// Loading waits for running kernels, so it is best done when there are none.
bool Variant::shouldWaitToLoad(const Original &Aot, const Launch &L) {
  using Clock = std::chrono::steady_clock;
  return Job.heat() != 0 && !Shared.options().AsyncTestBlocking && !L.InGraph &&
         Clock::now() - ReadySince.get(Clock::now) < LoadPatience &&
         Aot.Cuda.cuStreamQuery(L.Stream) == CUDA_ERROR_NOT_READY;
}

Expected<CUfunction> Variant::load(Original &Aot, const Artifact &Built,
                                   std::vector<Transfer> &Copies) {
  const Driver &Cuda = Aot.Cuda;
  auto Start = TimeTrace::Clock::now();
  std::vector<CUdeviceptr> Table;
  Copies.clear();
  if (!Built.Bound.empty() || !Built.Copies.empty()) {
    const Expected<std::vector<CUdeviceptr>> &All = Aot.addresses(Payloads);
    if (!All)
      return All.failure();
    for (uint32_t Index : Built.Bound)
      Table.push_back(All->at(Index));
    for (const ConstantCopy &Copy : Built.Copies)
      Copies.push_back({.From = All->at(Copy.Variable)});
  }

  CUmodule Module = nullptr;
  CUfunction Function = nullptr;
  CUdeviceptr TableAddress = 0;
  Status Done = Cuda.check(Cuda.cuModuleLoadData(&Module, Built.Object.c_str()),
                           "cuModuleLoadData");
  if (!Done)
    return Done.failure();
  Done = Cuda.check(
      Cuda.cuModuleGetFunction(&Function, Module, Built.Entry.c_str()),
      "cuModuleGetFunction");
  if (Done && !Table.empty())
    Done = Cuda.check(
        Cuda.cuModuleGetGlobal(&TableAddress, nullptr, Module, BoundTableName),
        "cuModuleGetGlobal");
  if (Done && !Table.empty())
    Done = copyAside(Cuda, TableAddress,
                     reinterpret_cast<CUdeviceptr>(Table.data()),
                     Table.size() * sizeof TableAddress);
  for (size_t I = 0; Done && I != Copies.size(); ++I)
    Done =
        Cuda.check(Cuda.cuModuleGetGlobal(&Copies[I].To, &Copies[I].Size,
                                          Module, Built.Copies[I].Name.c_str()),
                   "cuModuleGetGlobal");
  if (!Done) {
    Cuda.cuModuleUnload(Module);
    return Done.failure();
  }
  Shared.trace().add("load", Record.name(), Start,
                     TimeTrace::Clock::now() - Start);
  return Function;
}

void Variant::copyAttributes(const Original &Aot, Loaded &Into) {
  const Driver &Cuda = Aot.Cuda;
  CUfunction Function = *Into.Function.peek();
  unsigned Changes = Aot.Preferences.Changes;
  int SharedLimit = 0;
  if (int Config = Aot.Preferences.CacheConfig;
      Config >= 0 && Changes != Into.ChangesSeen)
    Cuda.cuFuncSetCacheConfig(Function, static_cast<CUfunc_cache>(Config));
  for (CUfunction_attribute Which :
       {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
        CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
        CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
        CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH}) {
    int Wanted = Aot.attribute(Which), Has = 0;
    Cuda.cuFuncGetAttribute(&Has, Which, Function);
    if (Has != Wanted)
      Cuda.cuFuncSetAttribute(Function, Which, Wanted);
    if (Which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
      SharedLimit = Wanted;
  }
  Into.SharedLimit = SharedLimit;
  Into.ChangesSeen = Changes;
}

} // namespace proteus
