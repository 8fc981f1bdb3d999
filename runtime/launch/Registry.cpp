#include "launch/Registry.h"

#include "compile/Services.h"

namespace proteus {
namespace {

struct Registration {
  std::vector<Kernel::Source> Sources; ///< Under the runtime's lock.
  /// Made at the first launch. One that is replaced stays allocated, since
  /// background compiles and other threads may still be using it.
  std::atomic<Kernel *> Current = nullptr;
};

constexpr unsigned BucketBits = 9;

struct Registry {
  std::array<GrowingList<const void *, Registration>, 1U << BucketBits> Buckets;
  std::set<const void *> Files; ///< Under the runtime's lock.

  GrowingList<const void *, Registration> &bucket(const void *Stub) {
    return Buckets[abi::mixWord(0, reinterpret_cast<uintptr_t>(Stub)) >>
                   (64 - BucketBits)];
  }
};

Registry &registry() {
  static auto *Instance = new Registry;
  return *Instance;
}

} // namespace

void registerKernels(const abi::KernelFile &File) {
  auto Lock = lockRuntime();
  registry().Files.insert(&File);
  for (const abi::Kernel &Entry : std::span(File.Kernels, File.Count)) {
    auto &Bucket = registry().bucket(Entry.Stub);
    Registration *Known = Bucket.find(Entry.Stub);
    (Known ? *Known : Bucket.add(Entry.Stub))
        .Sources.push_back({&File, {Entry.Payload, Entry.PayloadSize}});
  }
}

void releaseKernels(const void *Released) {
  auto Lock = lockRuntime();
  if (registry().Files.erase(Released) == 0)
    return;
  const auto &File = *static_cast<const abi::KernelFile *>(Released);
  for (const abi::Kernel &Entry : std::span(File.Kernels, File.Count)) {
    Registration &Known = *registry().bucket(Entry.Stub).find(Entry.Stub);
    std::erase_if(Known.Sources,
                  [&](const Kernel::Source &S) { return S.File == &File; });
    Known.Current = nullptr;
  }
}

[[gnu::hot]] Kernel *findKernel(const void *Stub, ServiceSource GetServices) {
  Registration *Known = registry().bucket(Stub).find(Stub);
  if (!Known)
    return nullptr;
  if (Kernel *Current = Known->Current)
    return Current;
  Services &Shared = GetServices();
  auto Lock = lockRuntime();
  if (!Known->Current && !Known->Sources.empty())
    Known->Current = new Kernel(Shared, Stub, Known->Sources);
  return Known->Current;
}

std::multimap<std::string, const void *, std::less<>> stubsByName() {
  std::multimap<std::string, const void *, std::less<>> Stubs;
  auto Lock = lockRuntime();
  for (const auto &Bucket : registry().Buckets)
    Bucket.forEach([&](const void *Stub, const Registration &Known) {
      if (!Known.Sources.empty())
        if (std::optional<Payload> P = decodePayload(Known.Sources[0].Bytes))
          Stubs.emplace(std::move(P->Symbol), Stub);
    });
  return Stubs;
}

} // namespace proteus
