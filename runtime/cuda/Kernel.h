// An annotated kernel, as the program knows it: by the address of its stub.

#ifndef PROTEUS_CUDA_KERNEL_H
#define PROTEUS_CUDA_KERNEL_H

#include "cuda/Specializer.h"
#include "proteus/ABI.h"

namespace proteus {

class Kernel {
public:
  /// A payload for the kernel. There is one for each architecture, and for each
  /// file that instantiates it.
  struct Source {
    const abi::KernelFile *File;
    std::string_view Bytes;
  };

  Kernel(const void *Stub, std::vector<Source> Sources);

  KernelPreferences &preferences() { return Preferences; }

  /// Whether it made the launch. If not, the caller launches the original.
  bool launch(const Launch &L);

  /// Whether \p Function is this kernel in the current context.
  bool is(CUfunction Function);
  /// Offers \p Install a variant for a node of an executable graph.
  void specializeNode(const Launch &L,
                      const std::function<bool(CUfunction)> &Install);

  /// Whether a launch of it has been recorded into a graph.
  bool wasCaptured() const { return Captured; }

private:
  struct Binding {
    std::unique_ptr<Original> Aot;
    Specializer *Chooser = nullptr;
    std::string Declined;
  };

  /// Null if the payload cannot be read.
  FunctionRecord *record();
  /// Null if the original cannot be launched either.
  Binding *bind();
  Binding makeBinding(const Driver &Cuda, uint64_t ContextId,
                      CUfunction Function);
  bool run(Binding &Bound, const Launch &L);

  const void *Stub;
  std::vector<Source> Sources;
  KernelPreferences Preferences;
  Once<FunctionRecord *> Record;
  GrowingList<uint64_t, Once<Binding>> Bindings; ///< By context.
  /// By payload and model of GPU.
  GrowingList<std::string, Once<std::unique_ptr<Specializer>>> Choosers;
  std::atomic<bool> Captured = false;
};

} // namespace proteus

#endif
