// A loaded CUDA kernel, as object code and source modules hand it out.

#ifndef PROTEUS_KERNEL_H
#define PROTEUS_KERNEL_H

#include <proteus/Error.h>
#include <proteus/JitFuncAttribute.h>

#include <array>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

namespace proteus {

/// The extent of a grid or a block, from one to three numbers or a dim3.
struct LaunchDims {
  unsigned X, Y, Z;

  constexpr LaunchDims(unsigned X = 1, unsigned Y = 1, unsigned Z = 1)
      : X(X), Y(Y), Z(Z) {}
  template <typename Dim3, typename = decltype(std::declval<Dim3>().z)>
  constexpr LaunchDims(const Dim3 &Dims) : X(Dims.x), Y(Dims.y), Z(Dims.z) {}
};

/// Zero, or CUDA's error code. Converts to int, cudaError_t and CUresult.
class LaunchResult {
  template <typename T>
  using IfEnum = std::enable_if_t<std::is_enum<T>::value, int>;

public:
  constexpr explicit LaunchResult(int Code = 0) : Ret(Code) {}

  constexpr operator int() const { return Ret; }
  template <typename T, IfEnum<T> = 0> constexpr operator T() const {
    return static_cast<T>(Ret);
  }

  // Without these, some compilers cannot choose between the two conversions.
  template <typename T, IfEnum<T> = 0>
  friend constexpr bool operator==(LaunchResult Result, T Other) {
    return Result.Ret == static_cast<int>(Other);
  }
  template <typename T, IfEnum<T> = 0>
  friend constexpr bool operator!=(LaunchResult Result, T Other) {
    return Result.Ret != static_cast<int>(Other);
  }

  int Ret;
};

using DispatchResult = LaunchResult;

namespace detail {

struct LoadedKernel;
struct Untyped;

/// The arguments of one launch.
struct ArgumentList {
  void **Values;
  const std::size_t *Sizes;
  std::size_t Count;
};

/// Holds what an ArgumentList points to. The arguments must outlive it.
template <typename... ArgTs> class ArgumentPack {
public:
  explicit ArgumentPack(ArgTs &...Args) : Values{{std::addressof(Args)...}} {}
  ArgumentList list() { return {Values.data(), Sizes.data(), Sizes.size()}; }

private:
  std::array<void *, sizeof...(ArgTs)> Values;
  std::array<std::size_t, sizeof...(ArgTs)> Sizes{{sizeof(ArgTs)...}};
};

} // namespace detail

/// Keeps its code loaded. It may be copied, and used on any thread and in any
/// context.
class PROTEUS_EXPORT Kernel {
public:
  explicit Kernel(std::shared_ptr<const detail::LoadedKernel> Loaded)
      : Loaded(std::move(Loaded)) {}

  /// \p Stream is a cudaStream_t. The arguments are not converted: it throws if
  /// their number or sizes differ from those of the kernel's parameters.
  template <typename... ArgTs>
  LaunchResult launch(LaunchDims Grid, LaunchDims Block,
                      std::size_t SharedBytes, void *Stream,
                      ArgTs... Args) const {
    return launchList(Grid, Block, SharedBytes, Stream,
                      detail::ArgumentPack<ArgTs...>(Args...).list());
  }
  LaunchResult launchList(LaunchDims Grid, LaunchDims Block,
                          std::size_t SharedBytes, void *Stream,
                          const detail::ArgumentList &Args) const;

  /// Holds for the current device.
  void setFuncAttribute(JitFuncAttribute Attribute, int Value) const;

  /// The CUkernel, which cudaLaunchKernel and its kin take too.
  void *handle() const;

private:
  friend struct detail::Untyped;

  std::shared_ptr<const detail::LoadedKernel> Loaded;
};

} // namespace proteus

#endif
