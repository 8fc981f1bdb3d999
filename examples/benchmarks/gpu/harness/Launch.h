// LAUNCH(Kernel, Grid, Block, Arguments...) and its like for a LAUNCHER, CALL.
// They launch as usual, or through NVRTC, or on the CPU for the reference.

#ifndef BENCH_LAUNCH_H
#define BENCH_LAUNCH_H

#ifdef BENCH_REFERENCE

#include "Emulation.h"

#define LAUNCH(Kernel, Grid, Block, ...)                                       \
  bench::emulate(Grid, Block, [&] { Kernel(__VA_ARGS__); })
#define CALL(Launcher, Grid, Block, ...) Launcher(__VA_ARGS__)

#else

#include <cuda_runtime.h>
#include <vector>

namespace bench {

struct Argument {
  void *Bytes;
  size_t Size;
};

/// Set in the program that is linked with NVRTC.
extern void (*LaunchFromSource)(const char *File, const char *Name, dim3 Grid,
                                dim3 Block, const std::vector<Argument> &);

template <typename Function> struct FromSource;
template <typename... Params> struct FromSource<void(Params...)> {
  static void launch(const char *File, const char *Name, dim3 Grid, dim3 Block,
                     Params... Values) {
    LaunchFromSource(File, Name, Grid, Block, {{&Values, sizeof(Params)}...});
  }
};

} // namespace bench

#define FROM_SOURCE_OR(Otherwise, Function, ...)                               \
  do {                                                                         \
    if (bench::LaunchFromSource)                                               \
      bench::FromSource<decltype(Function)>::launch(__FILE__, #Function,       \
                                                    __VA_ARGS__);              \
    else                                                                       \
      Otherwise;                                                               \
  } while (false)
#define LAUNCH(Kernel, Grid, Block, ...)                                       \
  FROM_SOURCE_OR((Kernel<<<Grid, Block>>>(__VA_ARGS__)), Kernel, Grid, Block,  \
                 __VA_ARGS__)
#define CALL(Launcher, Grid, Block, ...)                                       \
  FROM_SOURCE_OR(Launcher(__VA_ARGS__), Launcher, Grid, Block, __VA_ARGS__)

#endif
#endif
