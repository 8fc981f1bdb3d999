// What CppJitModule and LLVMIRJitModule share.

#ifndef PROTEUS_JITMODULE_H
#define PROTEUS_JITMODULE_H

#include <proteus/Error.h>
#include <proteus/Kernel.h>

#include <memory>
#include <string>
#include <utility>

namespace proteus {

enum class TargetModelType {
  HOST,      ///< "host" or "native"
  CUDA,      ///< "cuda"
  HOST_CUDA, ///< "host_cuda": host functions that launch kernels.
};

namespace detail {

class ModuleState;
class HostCode;

/// A function whose type only the caller knows.
class PROTEUS_EXPORT HostFunction {
public:
  HostFunction(std::shared_ptr<const HostCode> Owner, void *Address)
      : Owner(std::move(Owner)), Address(Address) {}

  /// Counts a call, and gives the address for it.
  void *enter() const;
  void *address() const { return Address; }

private:
  std::shared_ptr<const HostCode> Owner;
  void *Address;
};

} // namespace detail

/// Like a KernelHandle, it keeps its code loaded, even past its module. It may
/// be copied, and used on any thread.
template <typename Signature> class FunctionHandle;

template <typename R, typename... ArgTs> class FunctionHandle<R(ArgTs...)> {
public:
  explicit FunctionHandle(detail::HostFunction Function)
      : FuncPtr(Function.address()), Function(std::move(Function)) {}

  R run(ArgTs... Args) const {
    return reinterpret_cast<R (*)(ArgTs...)>(Function.enter())(
        std::forward<ArgTs>(Args)...);
  }

  void *FuncPtr;

private:
  detail::HostFunction Function;
};

template <typename Signature> class KernelHandle;

template <typename... ArgTs>
class KernelHandle<void(ArgTs...)> : private Kernel {
public:
  explicit KernelHandle(Kernel Untyped) : Kernel(std::move(Untyped)) {}

  LaunchResult launch(LaunchDims Grid, LaunchDims Block,
                      std::size_t SharedBytes, void *Stream,
                      ArgTs... Args) const {
    return Kernel::launch(Grid, Block, SharedBytes, Stream, Args...);
  }
  using Kernel::handle;
  using Kernel::setFuncAttribute;
};

/// Safe on any thread. Copies share one compile and one loaded code.
class PROTEUS_EXPORT JitModule {
public:
  template <typename Signature>
  using FunctionHandle = proteus::FunctionHandle<Signature>;
  template <typename Signature>
  using KernelHandle = proteus::KernelHandle<Signature>;

  JitModule(const JitModule &) = default;
  JitModule &operator=(const JitModule &) = default;

  /// \p Name is a symbol: in C++, that of an extern "C" function.
  template <typename Signature>
  FunctionHandle<Signature> getFunction(const std::string &Name) const {
    return FunctionHandle<Signature>(findFunction(Name));
  }
  template <typename Signature>
  KernelHandle<Signature> getKernel(const std::string &Name) const {
    return KernelHandle<Signature>(findKernel(Name));
  }

  /// These addresses are valid while the module or a copy of it lives.
  void *getFunctionAddress(const std::string &Name) const;
  /// Gives a CUkernel.
  void *getKernelAddress(const std::string &Name) const;
  /// \p Address comes from getKernelAddress(). \p Args points to each argument.
  DispatchResult launch(void *Address, LaunchDims Grid, LaunchDims Block,
                        void **Args, std::size_t SharedBytes = 0,
                        void *Stream = nullptr) const;
  TargetModelType getTargetModel() const;

protected:
  explicit JitModule(std::shared_ptr<detail::ModuleState> State)
      : State(std::move(State)) {}
  ~JitModule() = default;

  std::shared_ptr<detail::ModuleState> State;

private:
  friend struct detail::Untyped;

  detail::HostFunction findFunction(const std::string &Name) const;
  Kernel findKernel(const std::string &Name) const;
};

} // namespace proteus

// Programs written for LLNL's Proteus may name it with no namespace.
using proteus::LaunchDims; // NOLINT(misc-unused-using-decls)

#endif
