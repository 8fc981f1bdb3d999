// Functions that nvcc declares in every file and Clang does not.

#pragma clang system_header

// min and max on the host. As templates they give way to a program's own,
// and `min<long>` cannot mean them.
#define __PROTEUS_MIN_MAX(Result, Left, Right, Min, Max)                       \
  template <int = 0> inline Result min(Left __a, Right __b) {                  \
    return Min((Result)__a, (Result)__b);                                      \
  }                                                                            \
  template <int = 0> inline Result max(Left __a, Right __b) {                  \
    return Max((Result)__a, (Result)__b);                                      \
  }
#define __PROTEUS_MIXED_MIN_MAX(Narrow, Wide, Min, Max)                        \
  __PROTEUS_MIN_MAX(Narrow, Narrow, Narrow, Min, Max)                          \
  __PROTEUS_MIN_MAX(Wide, Narrow, Wide, Min, Max)                              \
  __PROTEUS_MIN_MAX(Wide, Wide, Narrow, Min, Max)                              \
  __PROTEUS_MIN_MAX(Wide, Wide, Wide, Min, Max)
#define __PROTEUS_INTEGER_MIN_MAX(Type)                                        \
  __PROTEUS_MIXED_MIN_MAX(Type, unsigned Type, __builtin_elementwise_min,      \
                          __builtin_elementwise_max)
__PROTEUS_INTEGER_MIN_MAX(int)
__PROTEUS_INTEGER_MIN_MAX(long)
__PROTEUS_INTEGER_MIN_MAX(long long)
__PROTEUS_MIXED_MIN_MAX(float, double, __builtin_elementwise_minnum,
                        __builtin_elementwise_maxnum)
#undef __PROTEUS_INTEGER_MIN_MAX
#undef __PROTEUS_MIXED_MIN_MAX
#undef __PROTEUS_MIN_MAX

#define __PROTEUS_NAMED_MIN_MAX(Prefix, Type)                                  \
  template <int = 0> inline Type Prefix##min(Type __a, Type __b) {             \
    return __a < __b ? __a : __b;                                              \
  }                                                                            \
  template <int = 0> inline Type Prefix##max(Type __a, Type __b) {             \
    return __a > __b ? __a : __b;                                              \
  }
__PROTEUS_NAMED_MIN_MAX(u, unsigned)
__PROTEUS_NAMED_MIN_MAX(ll, long long)
__PROTEUS_NAMED_MIN_MAX(ull, unsigned long long)
#undef __PROTEUS_NAMED_MIN_MAX

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
// Clang has only the unsigned sum, whose result would convert otherwise.
__device__ inline int __reduce_add_sync(unsigned __mask, int __value) {
  return (int)__reduce_add_sync(__mask, (unsigned)__value);
}
#endif

__device__ inline float __tanhf(float __x) {
  asm("tanh.approx.f32 %0, %0;" : "+f"(__x));
  return __x;
}

extern "C" __device__ inline unsigned
__nv_isGridConstant_impl(const void *__p) {
  unsigned __is;
  asm("{ .reg .pred p; isspacep.param p, %1; selp.u32 %0, 1, 0, p; }"
      : "=r"(__is)
      : "l"(__p));
  return __is;
}

#define __nv_bswap16(...) __builtin_bswap16(__VA_ARGS__)
#define __nv_bswap32(...) __builtin_bswap32(__VA_ARGS__)
#define __nv_bswap64(...) __builtin_bswap64(__VA_ARGS__)

// Clang declares these two for the device, and never defines them.
static __device__ inline double nan(const char *__tag) {
  return __nv_nan((const signed char *)__tag);
}
static __device__ inline float nanf(const char *__tag) {
  return __nv_nanf((const signed char *)__tag);
}

// Clang has what the cluster groups of <cooperative_groups.h> need.
#define _CG_CLUSTER_INTRINSICS_AVAILABLE

// Under Clang a device lambda is an ordinary closure, which needs none of the
// care that these tests are meant to trigger.
#define __nv_is_extended_device_lambda_closure_type(...) false
#define __nv_is_extended_host_device_lambda_closure_type(...) false
#define __nv_is_extended_device_lambda_with_preserved_return_type(...) false
