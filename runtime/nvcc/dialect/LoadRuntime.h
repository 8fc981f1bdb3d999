// An object from proteus-nvcc loads the runtime by itself, so that any link
// line that suits nvcc's objects suits it too. The plugin sends each call of
// the runtime through __proteus_find_entry.

#pragma clang system_header

#ifndef __CUDA_ARCH__
namespace __proteus {

// <dlfcn.h> would bring names that the program may use for its own. Before
// glibc 2.34 these are in libdl, which cudart loads.
__attribute__((weak)) void *__open(const char *, int) __asm__("dlopen");
__attribute__((weak)) void *__symbol(void *, const char *) __asm__("dlsym");
enum { __bind_now = 2, __only_if_loaded = 4 };

__attribute__((visibility("hidden"))) inline void *__load_runtime() {
  if (!__open)
    return 0;
  // A process has one runtime, whichever install each object was built with.
  void *__runtime = __open("libproteus.so", __bind_now | __only_if_loaded);
  if (!__runtime)
    __runtime = __open(__PROTEUS_RUNTIME, __bind_now);
  if (!__runtime)
    __runtime = __open("libproteus.so", __bind_now);
  if (!__runtime)
    fputs("proteus: warning: cannot load " __PROTEUS_RUNTIME ", so kernels run "
          "ahead-of-time code; add the folder of libproteus.so to "
          "LD_LIBRARY_PATH\n",
          stderr);
  else if (void *__suggest = __symbol(__runtime, "__proteus_suggest_toolkit"))
    ((void (*)(const char *))__suggest)(__PROTEUS_TOOLKIT);
  return __runtime;
}

} // namespace __proteus

/// The runtime's function of that name, or null.
extern "C" __attribute__((used, visibility("hidden"))) inline void *
__proteus_find_entry(const char *__name) {
  // The first call comes from a constructor, before there are threads. A static
  // with an initializer would need the C++ library.
  static void *__runtime;
  static bool __tried;
  if (!__tried) {
    __runtime = __proteus::__load_runtime();
    __tried = true;
  }
  return __runtime ? __proteus::__symbol(__runtime, __name) : 0;
}
#endif
