// Markers, which tell Proteus what to fix. The plugin recognizes calls to them
// in the source; as functions they do nothing. Works from C++14 on.

#ifndef PROTEUS_JITINTERFACE_H
#define PROTEUS_JITINTERFACE_H

#include "Init.h"

// Programs count on this header to bring these along.
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <type_traits>
#include <utility>

#if defined(__CUDACC__) || defined(__CUDA__)
#define PROTEUS_MARKER                                                         \
  __host__ __device__ constexpr __attribute__((always_inline))
#else
#define PROTEUS_MARKER constexpr __attribute__((always_inline))
#endif

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier)
namespace proteus {

/// Fixes the parameter \p Value.
template <typename T> PROTEUS_MARKER void jit_arg(const T &Value) {
  (void)Value;
}

/// Fixes the \p Count elements at the parameter \p Elements, which the function
/// must not change. \p Count is a constant or an expression over parameters.
template <typename T, typename Integer>
PROTEUS_MARKER void jit_array(T *Elements, Integer Count) {
  (void)Elements;
  (void)Count;
}

/// The same, with the pointer's type spelled out: `jit_array<int *>(P, N)`.
template <typename Pointer, typename Integer>
PROTEUS_MARKER void
jit_array(std::enable_if_t<std::is_pointer<Pointer>::value, Pointer> Elements,
          Integer Count) {
  (void)Elements;
  (void)Count;
}

/// Fixes a trivially copyable parameter, given by value, reference or pointer,
/// which the function must not change.
template <typename T> PROTEUS_MARKER void jit_object(const T &Object) {
  (void)Object;
}

/// The same for \p Bytes bytes from its start.
template <typename T>
PROTEUS_MARKER void jit_object(const T &Object, std::size_t Bytes) {
  (void)Object;
  (void)Bytes;
}

/// Fixes a capture: `[N = proteus::jit_variable(N)]`.
#ifdef __NVCC__
#pragma nv_exec_check_disable
#endif
template <typename T> PROTEUS_MARKER T jit_variable(T Value) { return Value; }

/// Annotates a host lambda, and returns it.
#ifdef __NVCC__
#pragma nv_exec_check_disable
#endif
template <typename F> PROTEUS_MARKER F register_lambda(F &&Lambda) {
  return static_cast<F &&>(Lambda);
}

namespace detail {
/// RAJA specializes a trait for this. No object has the type, since
/// register_lambda returns the lambda itself.
template <std::uint64_t Id, typename Lambda> struct LambdaFunctorWrapper {};
} // namespace detail

#if defined(__CUDACC__) || defined(__CUDA__)
/// In a variant, the compiler resizes \p Storage once \p Bytes is constant.
extern "C" __device__ inline void *__proteus_shared_extent(void *Storage,
                                                           std::size_t Bytes) {
  (void)Bytes;
  return Storage;
}

/// Shared memory for \p Count elements once that is constant, else for Max.
/// Each combination of template arguments is one array.
template <typename T, std::size_t Max, int Id = 0>
__device__ inline __attribute__((always_inline)) T *
shared_array(std::size_t Count) {
  alignas(T) __shared__ char Storage[Max * sizeof(T)];
  return static_cast<T *>(__proteus_shared_extent(Storage, Count * sizeof(T)));
}
#endif

} // namespace proteus
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)

#undef PROTEUS_MARKER

#endif
