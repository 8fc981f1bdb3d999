// __managed__ variables, which Clang has only for HIP. They are compiled as
// __device__ variables, and the plugin turns those with this annotation into
// managed ones.

#pragma clang system_header

#undef __managed__
#ifdef __CLANG_RDC__
// The plugin would not see the annotation of an extern declaration.
#define __managed__                                                            \
  _Pragma("GCC error \"Clang has no relocatable __managed__ variables\"")
#else
#define __managed__ __attribute__((device, annotate("proteus.managed")))
#endif

#ifndef __CUDA_ARCH__
extern "C" char __cudaInitModule(void **);

/// Host code calls this for a variable's address. cudart puts that in the slot
/// when it loads the file's GPU binary.
static void *__managed_address(void **,
                               void ***) __asm__("__proteus_managed_address");
static __attribute__((used)) void *__managed_address(void **__slot,
                                                     void ***__binary) {
  static char __loaded;
  if (!__loaded)
    __loaded = __cudaInitModule(*__binary);
  return *__slot;
}
#endif
