// Lets one kernel text serve every way of building it.
//
//   KERNEL(1, 2)    a kernel, and the parameters whose values are fixed
//   LAUNCHER(1, 2)  a host function that launches a lambda, and the parameters
//                   that it captures with FIXED. NVRTC has no host side, so it
//                   compiles the function as the kernel.
//   FIXED(V)        a capture whose value is fixed
//   ON_DEVICE       marks the lambda of a LAUNCHER

#ifndef BENCH_KERNEL_H
#define BENCH_KERNEL_H

#ifdef BENCH_ANNOTATED
#include <proteus/JitInterface.h>
#define KERNEL(...) __global__ __attribute__((annotate("jit", __VA_ARGS__)))
#define FIXED(V) V = proteus::jit_variable(V)
#else
#define FIXED(V) V = V
#ifdef __CUDACC_RTC__
#define KERNEL(...) __device__ __forceinline__
#else
#define KERNEL(...) __global__
#endif
#endif

#ifdef __CUDACC_RTC__
#define LAUNCHER(...) __device__ __forceinline__
#define ON_DEVICE
#else
#define ON_DEVICE __device__
#define LAUNCHER(...)
#include "Launch.h"
#include "Trial.h"
#endif

#endif
