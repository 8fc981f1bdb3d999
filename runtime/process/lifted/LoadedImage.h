// The code of one library or module that the program has loaded.

#ifndef PROTEUS_LIFTED_LOADEDIMAGE_H
#define PROTEUS_LIFTED_LOADEDIMAGE_H

#include "boundary/Listener.h"
#include "client/Services.h"
#include "ptx/FatBinary.h"

#include <list>
#include <memory>

namespace proteus {

/// Whether \p Address lies in cuBLAS, NCCL or another library of NVIDIA's.
bool isInNvidiaLibrary(const void *Address);
/// Whether \p Code comes from such a library.
bool belongsToNvidia(const boundary::LoadedCode &Code);

/// Safe on any thread, and never destroyed.
class LoadedImage {
public:
  /// The PTX for one GPU, which all its kernels share. It outlasts an unload.
  /// It may take tens of megabytes, so it is copied only when it must be.
  class Ptx {
  public:
    explicit Ptx(ptx::Source From) : From(std::move(From)) {}
    /// As ptx::kernelSource takes it. The image calls this before it goes.
    const std::string &encoded();

  private:
    ptx::Source From;
    Once<std::string> Encoded;
  };

  /// Copies the code if the program may free it, and otherwise reads none.
  explicit LoadedImage(const boundary::LoadedCode &Code);

  /// Whether `request` would answer at once. A large image is first read on
  /// another thread, which the first call starts.
  bool isRead(Services &Shared, unsigned Gpu);

  /// The request that lifts \p Symbol for a GPU such as 90, or the reason that
  /// there is none. It lacks its Source, and so is good for a cache lookup.
  Expected<CompileRequest> request(Services &Shared, unsigned Gpu,
                                   std::string_view Symbol);
  /// What that Source is made of. Null if there is no request.
  std::shared_ptr<Ptx> ptxFor(Services &Shared, unsigned Gpu);

  /// Whether it is part of an executable or a library that nvcc built.
  bool isInProgram() const { return InProgram != nullptr; }

  void unload();
  bool isUnloaded() const { return Unloaded.load(std::memory_order_relaxed); }

private:
  struct Choice {
    Expected<ptx::Source> From;
    Digest Id{};
    std::weak_ptr<Ptx> InUse;
  };

  void copy(const void *Image);
  Expected<ptx::Source> choose(Services &Shared, unsigned Gpu);
  /// The caller holds the mutex.
  Choice &choiceFor(Services &Shared, unsigned Gpu);
  size_t storedBytes();
  std::string_view own(std::string_view Bytes);

  std::atomic<bool> Unloaded = false;
  std::atomic<bool> Reading = false, WasRead = false;
  const unsigned Generation = forkGeneration();
  std::mutex Mutex;
  /// One of these three tells where the code is.
  const void *InProgram = nullptr;
  std::optional<Digest> CubinKey;
  Expected<ptx::Image> Copied;
  std::list<std::string> Owned;
  std::map<unsigned, Choice> Choices; ///< By GPU.
};

} // namespace proteus

#endif
