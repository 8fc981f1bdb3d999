// An annotated kernel, as the program knows it: by the address of its stub.

#ifndef PROTEUS_LAUNCH_KERNEL_H
#define PROTEUS_LAUNCH_KERNEL_H

#include "launch/RecentLaunches.h"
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

  Kernel(Services &Shared, const void *Stub, std::vector<Source> Sources);

  KernelPreferences &preferences() { return Preferences; }

  /// Whether it made the launch. If not, the caller launches the original.
  bool launch(const Launch &L);

  /// If this is the kernel \p Function of a graph's node, offers \p Install a
  /// variant for it, and returns true.
  bool specializeNode(CUfunction Function, const Launch &L,
                      const std::function<bool(CUfunction)> &Install);

private:
  struct Binding {
    std::unique_ptr<Original> Aot;
    Specializer *Chooser = nullptr; ///< Null if the kernel is Declined.
    std::unique_ptr<RecentLaunches> Recent;
    std::string Declined;
  };

  /// Null if the payload cannot be read.
  FunctionRecord *record();
  /// Null before the first launch in this thread's context.
  Binding *bound() const;
  /// Null if the original cannot be launched either.
  Binding *bind();
  Binding makeBinding(const Driver &Cuda, uint64_t ContextId,
                      CUfunction Function);
  bool launchAfresh(Binding *Bound, const Launch &L);
  bool run(Binding &Bound, const Launch &L);
  void count(const Choice &Chosen, bool Used);

  Services &Shared;
  std::atomic<const Driver *> OpenDriver = nullptr;
  GrowingList<uint64_t, Once<Binding>> Bindings; ///< By context.
  KernelPreferences Preferences;
  const void *Stub;
  std::vector<Source> Sources;
  Once<FunctionRecord *> Record;
  /// By payload and model of GPU.
  GrowingList<std::string, Once<std::unique_ptr<Specializer>>> Choosers;
};

} // namespace proteus

#endif
