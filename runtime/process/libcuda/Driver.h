// The CUDA driver, opened on first use.

#ifndef PROTEUS_LIBCUDA_DRIVER_H
#define PROTEUS_LIBCUDA_DRIVER_H

#include "support/Expected.h"

#include <atomic>
#include <cuda.h>

namespace proteus {

// cuda.h renames some of these to their current versions, here too.
#define PROTEUS_DRIVER_FUNCTIONS(X)                                            \
  X(cuCtxGetCurrent)                                                           \
  X(cuCtxGetDevice)                                                            \
  X(cuCtxGetLimit)                                                             \
  X(cuCtxGetId)                                                                \
  X(cuCtxPopCurrent)                                                           \
  X(cuCtxPushCurrent)                                                          \
  X(cuCtxSetCurrent)                                                           \
  X(cuDeviceGet)                                                               \
  X(cuDeviceGetAttribute)                                                      \
  X(cuDeviceGetCount)                                                          \
  X(cuDeviceGetName)                                                           \
  X(cuDevicePrimaryCtxRetain)                                                  \
  X(cuDriverGetVersion)                                                        \
  X(cuEventCreate)                                                             \
  X(cuEventDestroy)                                                            \
  X(cuEventElapsedTime)                                                        \
  X(cuEventQuery)                                                              \
  X(cuEventRecord)                                                             \
  X(cuFuncGetAttribute)                                                        \
  X(cuFuncGetModule)                                                           \
  X(cuFuncSetAttribute)                                                        \
  X(cuFuncSetCacheConfig)                                                      \
  X(cuGetErrorName)                                                            \
  X(cuGraphAddKernelNode)                                                      \
  X(cuGraphClone)                                                              \
  X(cuGraphCreate)                                                             \
  X(cuGraphDestroy)                                                            \
  X(cuGraphExecDestroy)                                                        \
  X(cuGraphExecGetFlags)                                                       \
  X(cuGraphExecKernelNodeSetParams)                                            \
  X(cuGraphExecUpdate)                                                         \
  X(cuGraphGetNodes)                                                           \
  X(cuGraphInstantiateWithFlags)                                               \
  X(cuGraphKernelNodeGetAttribute)                                             \
  X(cuGraphKernelNodeGetParams)                                                \
  X(cuGraphKernelNodeSetParams)                                                \
  X(cuGraphLaunch)                                                             \
  X(cuGraphNodeFindInClone)                                                    \
  X(cuGraphNodeGetType)                                                        \
  X(cuGraphUpload)                                                             \
  X(cuInit)                                                                    \
  X(cuKernelGetAttribute)                                                      \
  X(cuKernelGetFunction)                                                       \
  X(cuKernelSetAttribute)                                                      \
  X(cuLaunchCooperativeKernel)                                                 \
  X(cuLaunchKernel)                                                            \
  X(cuLaunchKernelEx)                                                          \
  X(cuLibraryGetKernel)                                                        \
  X(cuLibraryLoadData)                                                         \
  X(cuLibraryUnload)                                                           \
  X(cuLinkAddData)                                                             \
  X(cuLinkComplete)                                                            \
  X(cuLinkCreate)                                                              \
  X(cuLinkDestroy)                                                             \
  X(cuMemcpyAsync)                                                             \
  X(cuModuleGetFunction)                                                       \
  X(cuModuleGetGlobal)                                                         \
  X(cuModuleLoadData)                                                          \
  X(cuModuleUnload)                                                            \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor)                               \
  X(cuPointerGetAttributes)                                                    \
  X(cuStreamCreate)                                                            \
  X(cuStreamDestroy)                                                           \
  X(cuStreamGetCtx)                                                            \
  X(cuStreamGetId)                                                             \
  X(cuStreamIsCapturing)                                                       \
  X(cuStreamQuery)                                                             \
  X(cuStreamSynchronize)                                                       \
  X(cuStreamWaitEvent)                                                         \
  X(cuThreadExchangeStreamCaptureMode)

struct Driver {
#define PROTEUS_DECLARE(Name) decltype(&::Name) Name = nullptr;
  PROTEUS_DRIVER_FUNCTIONS(PROTEUS_DECLARE)
#undef PROTEUS_DECLARE

  // Null before CUDA 12.3.
  CUresult (*cuFuncGetName)(const char **Name, CUfunction Function) = nullptr;
  CUresult (*cuKernelGetName)(const char **Name, CUkernel Kernel) = nullptr;
  /// cuGraphNodeGetDependencies, with eight bytes of data for each edge.
  CUresult (*GetEdgesInto)(CUgraphNode Node, CUgraphNode *From, uint64_t *Data,
                           size_t *Count) = nullptr;
  /// Null before CUDA 12.4.
  CUresult (*cuFuncGetParamInfo)(CUfunction Function, size_t Index,
                                 size_t *Offset, size_t *Size) = nullptr;

  /// If set, it stands for cuLaunchKernelEx in launches that are the program's
  /// own, and not a plan's, so that the driver boundary sees them.
  static inline constinit std::atomic<decltype(&::cuLaunchKernelEx)>
      LaunchForProgram = nullptr;

  /// Opens libcuda and initializes it, once.
  static const Expected<Driver> &get();

  /// Whether the process has opened libcuda and initialized it.
  static bool isStarted();

  /// Success, or "WHAT failed with CUDA_ERROR_...".
  Status check(CUresult Result, const char *What) const;

  /// Such as 90 for sm_90.
  unsigned computeCapability(CUdevice Device) const;
  std::string deviceName(CUdevice Device) const;
};

} // namespace proteus

#endif
