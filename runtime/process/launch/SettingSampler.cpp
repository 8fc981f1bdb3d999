#include "launch/SettingSampler.h"

#include "launch/Context.h"
#include "launch/Timeline.h"
#include "support/SlowPath.h"

namespace proteus {

SettingSampler::SettingSampler(const KernelContext &Owner,
                               std::vector<Setting> Wanted)
    : Owner(Owner), Wanted(std::move(Wanted)) {
  // A copy might wait for the kernels that such a one is meant to run beside.
  // New values mean new code, which a program's warm-up might not have loaded.
  if (this->Wanted.empty() || Owner.kernel().MayWait ||
      !(Owner.Mode.loadsLate() || Owner.Mode.ShowsRivals))
    Steady.get([] { return std::vector<Setting>(); });
}

void SettingSampler::advance(Original &Aot, const Launch &L,
                             CUfunction Function, Decision &Chosen) {
  if (result() || L.InGraph || Owner.Mode.Observed)
    return;
  SlowPath Guard;
  RelaxedCapture Relaxed(Aot.Cuda);
  Chosen.Lasting = false;
  if (Started >= SettingSamples) {
    Aot.Queue.collect(true);
    if (Finished == SettingSamples)
      Steady.get([&] { return read(Aot); });
    return;
  }
  if (!Aot.Queue.admitCopies(Aot, L, Wanted.size()) || !Aot.Queue.hasRoom())
    return;
  unsigned Index = Started++;
  if (Index >= SettingSamples)
    return;
  // A copy has no place between dependent launches.
  if (!L.Attributes.empty() || !copy(Aot, L, Function, Index))
    Steady.get([] { return std::vector<Setting>(); });
  else
    Chosen.alsoTime([this](double) { ++Finished; });
}

void SettingSampler::readNow(Original &Aot) {
  Steady.get([&] {
    std::vector<Setting> Found = Wanted;
    const auto &All = Aot.addresses(Owner.Payloads);
    for (Setting &Next : Found)
      if (!All ||
          !copyAside(Aot.Cuda, reinterpret_cast<CUdeviceptr>(&Next.Bits),
                     All->at(Next.Variable) + Next.Offset, Next.Size))
        return std::vector<Setting>();
    return Found;
  });
}

bool SettingSampler::copy(Original &Aot, const Launch &L, CUfunction Function,
                          unsigned Index) {
  const Driver &Cuda = Aot.Cuda;
  const Expected<std::vector<CUdeviceptr>> &All = Aot.addresses(Owner.Payloads);
  CUmodule Module = nullptr;
  CUdeviceptr To = 0;
  if (!All || Cuda.cuFuncGetModule(&Module, Function) != CUDA_SUCCESS ||
      Cuda.cuModuleGetGlobal(&To, nullptr, Module, SettingSamplesName) !=
          CUDA_SUCCESS)
    return false;
  To += size_t{Index} * MostSettings * sizeof(uint64_t);
  Copies[Index] = To;
  for (const Setting &Next : Wanted) {
    if (Cuda.cuMemcpyAsync(To, All->at(Next.Variable) + Next.Offset, Next.Size,
                           L.Stream) != CUDA_SUCCESS)
      return false;
    To += sizeof(uint64_t);
  }
  return true;
}

std::vector<Setting> SettingSampler::read(const Original &Aot) const {
  std::array<std::array<uint64_t, MostSettings>, SettingSamples> Bits{};
  for (size_t Index = 0; Index != SettingSamples; ++Index)
    if (!copyAside(Aot.Cuda, reinterpret_cast<CUdeviceptr>(Bits[Index].data()),
                   Copies[Index], sizeof Bits[Index]))
      return {};
  std::vector<Setting> Found;
  for (size_t I = 0; I != Wanted.size(); ++I)
    if (std::ranges::all_of(Bits, [&](const auto &Sample) {
          return Sample[I] == Bits[0][I];
        })) {
      Found.push_back(Wanted[I]);
      Found.back().Bits = Bits[0][I];
    }
  return Found;
}

} // namespace proteus
