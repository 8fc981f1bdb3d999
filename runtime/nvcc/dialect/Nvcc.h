// proteus-nvcc puts this before each CUDA file. It includes Clang's own CUDA
// prelude, and adds what nvcc offers beyond that.

#pragma clang system_header

// This pragma and the one at the end belong to the plugin. See
// pass/frontend/NvccDialect.cpp.
#pragma proteus_hide_nvcc_macros

// Clang's prelude calls libdevice by these names.
#ifdef __PROTEUS_FAST_MATH
#define __nv_cosf __nv_fast_cosf
#define __nv_exp10f __nv_fast_exp10f
#define __nv_expf __nv_fast_expf
#define __nv_log10f __nv_fast_log10f
#define __nv_log2f __nv_fast_log2f
#define __nv_logf __nv_fast_logf
#define __nv_powf __nv_fast_powf
#define __nv_sincosf __nv_fast_sincosf
#define __nv_sinf __nv_fast_sinf
#define __nv_tanf __nv_fast_tanf
#if __CUDA_API_VER_MAJOR__ >= 13
#define __nv_tanhf __nv_fast_tanhf
#endif
#endif
#ifdef __PROTEUS_PRECISE_SQRT
#define __nv_sqrtf __nv_fsqrt_rn
#endif

// Clang has some of the loads and stores with cache hints, for some types, and
// may hoist those loads out of a loop that waits on them. The toolkit has all.
#define __ldcg __clang_ldcg
#define __ldcs __clang_ldcs
#define __ldcv __clang_ldcv
#define __stwt __clang_stwt
#include <__clang_cuda_runtime_wrapper.h>
#undef __ldcg
#undef __ldcs
#undef __ldcv
#undef __stwt

#define __ldg __toolkit_ldg
#define __funnelshift_l __toolkit_funnelshift_l
#define __funnelshift_lc __toolkit_funnelshift_lc
#define __funnelshift_r __toolkit_funnelshift_r
#define __funnelshift_rc __toolkit_funnelshift_rc
#undef __SM_32_INTRINSICS_HPP__
#include <sm_32_intrinsics.hpp>
#undef __ldg
#undef __funnelshift_l
#undef __funnelshift_lc
#undef __funnelshift_r
#undef __funnelshift_rc

// Programs count on the headers that come with nvcc's prelude.
#include <assert.h>
#include <math.h>
#include <new>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#ifdef __CUDACC_EXTENDED_LAMBDA__
#include <functional>
#include <utility>
#endif

#include "Managed.h"

// Clang would ignore these and make code that behaves otherwise. An error sends
// the file to nvcc.
#undef __maxnreg__
#define __maxnreg__(...) _Pragma("GCC error \"Clang has no __maxnreg__\"")
#undef __block_size__
#define __block_size__(...) _Pragma("GCC error \"Clang has no __block_size__\"")

#include "Atomics.h"
#include "Functions.h"
#include "LoadRuntime.h"
#if defined(_OPENMP) && !defined(__CUDA_ARCH__)
#include "GnuOpenMP.h"
#endif

#pragma clang attribute __proteus.push(__attribute__((proteus_merge_spaces)),  \
                                       apply_to = function)

// The pragma must take effect before the parser meets the end of an empty file.
namespace __proteus {}
