// What happens in each call that the boundary sees. A handler takes the call
// and then the function's own arguments. It makes the call at most once, tells
// the listener, and gives the program the result.

#ifndef PROTEUS_BOUNDARY_HANDLERS_H
#define PROTEUS_BOUNDARY_HANDLERS_H

#include "boundary/Blind.h"
#include "boundary/Listener.h"

#include <algorithm>
#include <type_traits>

namespace proteus::boundary {

struct Call {
  void *Target;
  const void *Caller;
  bool PerThread;
  Listener *Runtime; ///< Null only for cuGetProcAddress.

  template <typename... Args> CUresult operator()(Args... Given) const {
    return reinterpret_cast<CUresult (*)(Args...)>(Target)(Given...);
  }
  CUstream spellOut(CUstream Stream) const {
    return !Stream && PerThread ? CU_STREAM_PER_THREAD : Stream;
  }
  /// Makes the call, and runs \p After if that succeeds.
  CUresult then(auto After, auto... Given) const {
    CUresult Result = (*this)(Given...);
    if (Result == CUDA_SUCCESS)
      After();
    return Result;
  }
  void report(const CompilerCall &Done) const {
    Runtime->compilerCalled(Done, Caller);
  }
  [[gnu::always_inline]] CUresult launch(const KernelLaunch &Wanted,
                                         const auto &Own) const {
    auto [Result, Submitting] = Runtime->launch(Wanted, Proceed(Own));
    if (Submitting) {
      Result = Own();
      Submitting->store(false, std::memory_order_release);
    }
    return Result;
  }
  CUresult enqueue(CUstream Stream, Ending Kind, auto... Given) const {
    auto Own = [&] { return (*this)(Given...); };
    return Runtime->enqueue(spellOut(Stream), Kind, Proceed(Own));
  }
};

/// Gives what the driver's cuGetProcAddress has for a name, release and flags.
using AskDriver = void *(*)(const Call &, const char *, int, uint64_t);

/// What the program is to use for \p Found, the driver's answer for \p Name.
void *routeAnswer(const Call &C, AskDriver Ask, const char *Name, void *Found);

template <typename... Rest>
CUresult getProcAddress(const Call &C, const char *Name, void **Found,
                        int Release, uint64_t Flags, Rest... Status) {
  AskDriver Ask = [](const Call &C, const char *Name, int Release,
                     uint64_t Flags) {
    void *Answer = nullptr;
    C(Name, &Answer, Release, Flags, Rest()...);
    return Answer;
  };
  return C.then([&] { *Found = routeAnswer(C, Ask, Name, *Found); }, Name,
                Found, Release, Flags, Status...);
}

inline CUresult startDriver(const Call &C, unsigned Flags) {
  C.Runtime->starting();
  return C(Flags);
}

/// A cooperative launch has no \p Extra.
template <typename... Rest>
[[gnu::always_inline]] inline CUresult
launchKernel(const Call &C, void *Kernel, unsigned GX, unsigned GY, unsigned GZ,
             unsigned BX, unsigned BY, unsigned BZ, unsigned Shared,
             CUstream Stream, void **Args, Rest... Extra) {
  auto Own = [&] {
    return C(Kernel, GX, GY, GZ, BX, BY, BZ, Shared, Stream, Args, Extra...);
  };
  KernelLaunch Wanted{
      {GX, GY, GZ, BX, BY, BZ, Shared, C.spellOut(Stream), nullptr, 0},
      Kernel,
      Args,
      {Extra...},
      sizeof...(Extra) == 0};
  return C.launch(Wanted, Own);
}

[[gnu::always_inline]] inline CUresult
launchKernelEx(const Call &C, const CUlaunchConfig *Config, void *Kernel,
               void **Args, void **Extra) {
  auto Own = [&] { return C(Config, Kernel, Args, Extra); };
  if (!Config || (Config->numAttrs != 0 && !Config->attrs))
    return Own();
  KernelLaunch Wanted{*Config, Kernel, Args, Extra, false};
  Wanted.Config.hStream = C.spellOut(Config->hStream);
  return C.launch(Wanted, Own);
}

inline CUresult launchGraph(const Call &C, CUgraphExec Exec, CUstream Stream) {
  auto Own = [&] { return C(Exec, Stream); };
  return C.Runtime->launchGraph(Exec, C.spellOut(Stream), Proceed(Own));
}

template <typename... All>
CUresult onLegacyStream(const Call &C, All... Given) {
  return C.enqueue(nullptr, Ending::Unknown, Given...);
}

template <Ending Kind, typename... Rest>
CUresult streamFirst(const Call &C, CUstream Stream, Rest... Given) {
  return C.enqueue(Stream, Kind, Stream, Given...);
}

template <Ending Kind, typename A, typename B, typename D>
CUresult streamLast(const Call &C, A First, B Second, D Third,
                    CUstream Stream) {
  return C.enqueue(Stream, Kind, First, Second, Third, Stream);
}

template <typename... All> CUresult cannotFollow(const Call &C, All... Given) {
  goBlind();
  return C(Given...);
}

template <typename... All> CUresult wait(const Call &C, All... Given) {
  C.Runtime->waiting();
  return C.then([&] { C.Runtime->waited(); }, Given...);
}

inline CUresult destroyStream(const Call &C, CUstream Stream) {
  C.Runtime->destroyingStream(Stream);
  return C(Stream);
}

template <typename T> CUresult destroyContext(const Call &C, T Which) {
  C.Runtime->destroyingContext();
  return C(Which);
}

/// \p Code is a path if it is text.
template <typename T>
void reportLoad(const Call &C, void *Container, bool IsLibrary, const T *Code,
                unsigned Count = 0, const CUjit_option *Options = nullptr,
                void *const *Values = nullptr) {
  LoadedCode Loaded{Container, IsLibrary, nullptr,
                    nullptr,   C.Caller,  {Count, Options, Values}};
  if constexpr (std::is_same_v<T, char>)
    Loaded.Path = Code;
  else
    Loaded.Image = Code;
  C.Runtime->loaded(Loaded);
}

template <typename T>
CUresult loadLibrary(const Call &C, void **Library, const T *Code,
                     CUjit_option *Options, void **Values, unsigned Count,
                     void *OwnOptions, void **OwnValues, unsigned OwnCount) {
  return C.then(
      [&] { reportLoad(C, *Library, true, Code, Count, Options, Values); },
      Library, Code, Options, Values, Count, OwnOptions, OwnValues, OwnCount);
}

template <typename T>
CUresult loadModule(const Call &C, void **Module, const T *Code) {
  return C.then([&] { reportLoad(C, *Module, false, Code); }, Module, Code);
}

inline CUresult loadModuleWithOptions(const Call &C, void **Module,
                                      const void *Code, unsigned Count,
                                      CUjit_option *Options, void **Values) {
  return C.then(
      [&] { reportLoad(C, *Module, false, Code, Count, Options, Values); },
      Module, Code, Count, Options, Values);
}

inline CUresult unload(const Call &C, void *Container) {
  C.Runtime->unloading(Container);
  return C(Container);
}

template <HandleKind Kind, typename... Rest>
CUresult find(const Call &C, void **Handle, void *From, Rest... Name) {
  return C.then([&] { C.Runtime->found(*Handle, Kind, From); }, Handle, From,
                Name...);
}

template <HandleKind Kind>
CUresult enumerate(const Call &C, void **Handles, unsigned Room, void *From) {
  // The driver does not say how many places it has filled.
  if (!Handles)
    return C(Handles, Room, From);
  std::fill_n(Handles, Room, nullptr);
  auto Report = [&] {
    for (unsigned I = 0; I != Room && Handles[I]; ++I)
      C.Runtime->found(Handles[I], Kind, From);
  };
  return C.then(Report, Handles, Room, From);
}

inline CUresult setFunctionAttribute(const Call &C, void *Function, int Which,
                                     int Value) {
  return C.then([&] { C.Runtime->attributeSet(Function, -1); }, Function, Which,
                Value);
}

inline CUresult setKernelAttribute(const Call &C, int Which, int Value,
                                   void *Kernel, CUdevice Device) {
  return C.then([&] { C.Runtime->attributeSet(Kernel, -1); }, Which, Value,
                Kernel, Device);
}

template <typename... Rest>
CUresult setCacheConfig(const Call &C, void *Kernel, int Config,
                        Rest... Device) {
  return C.then([&] { C.Runtime->attributeSet(Kernel, Config); }, Kernel,
                Config, Device...);
}

template <typename... Rest>
CUresult instantiate(const Call &C, CUgraphExec *Exec, CUgraph Graph,
                     Rest... Given) {
  return C.then([&] { C.Runtime->instantiated(*Exec, Graph); }, Exec, Graph,
                Given...);
}

template <typename... Rest>
CUresult updateGraph(const Call &C, CUgraphExec Exec, CUgraph Graph,
                     Rest... Given) {
  C.Runtime->editingGraph(Exec);
  return C.then([&] { C.Runtime->graphUpdated(Exec, Graph); }, Exec, Graph,
                Given...);
}

template <typename... Rest>
CUresult editGraph(const Call &C, CUgraphExec Exec, CUgraphNode Node,
                   void *Params, Rest... Context) {
  C.Runtime->editingGraph(Exec);
  return C(Exec, Node, Params, Context...);
}

inline CUresult destroyGraph(const Call &C, CUgraphExec Exec) {
  C.Runtime->destroyingGraph(Exec);
  return C(Exec);
}

/// A link in the driver is of use if all that goes into it is PTX, and is
/// assembled in the usual way.
inline void reportDriverInput(const Call &C, void *Link, int Kind,
                              const void *Data, size_t Size, JitOptions Given) {
  constexpr int Ptx = 2;
  C.report({CompilerCall::Added, nullptr, Link, Data, Size,
            Kind == CU_JIT_INPUT_PTX && !Given.changeAssembler() ? Ptx : 0});
}

inline CUresult startDriverLink(const Call &C, unsigned Count,
                                CUjit_option *Options, void **Values,
                                void **Link) {
  auto Report = [&] {
    if (!JitOptions{Count, Options, Values}.changeAssembler())
      C.report({CompilerCall::Started, nullptr, *Link});
  };
  return C.then(Report, Count, Options, Values, Link);
}

inline CUresult addDriverLinkData(const Call &C, void *Link, int Kind,
                                  void *Data, size_t Size, const char *Name,
                                  unsigned Count, CUjit_option *Options,
                                  void **Values) {
  auto Report = [&] {
    reportDriverInput(C, Link, Size == 0 ? -1 : Kind, Data, Size,
                      {Count, Options, Values});
  };
  return C.then(Report, Link, Kind, Data, Size, Name, Count, Options, Values);
}

inline CUresult addDriverLinkFile(const Call &C, void *Link, int Kind,
                                  const char *Path, unsigned Count,
                                  CUjit_option *Options, void **Values) {
  auto Report = [&] {
    reportDriverInput(C, Link, Kind, Path, 0, {Count, Options, Values});
  };
  return C.then(Report, Link, Kind, Path, Count, Options, Values);
}

inline CUresult completeDriverLink(const Call &C, void *Link, void **Cubin,
                                   size_t *Size) {
  auto Report = [&] {
    if (Cubin && Size)
      C.report({CompilerCall::Linked, nullptr, Link, *Cubin, *Size});
  };
  return C.then(Report, Link, Cubin, Size);
}

inline CUresult endDriverLink(const Call &C, void *Link) {
  C.report({CompilerCall::Ended, nullptr, Link});
  return C(Link);
}

// The compilers' results are integers too, and zero is their success.

template <CompilerCall::Step What>
CUresult getCubin(const Call &C, void *Handle, void *Cubin) {
  return C.then([&] { C.report({What, C.Target, Handle, Cubin}); }, Handle,
                Cubin);
}

inline CUresult startLink(const Call &C, void **Handle, uint32_t Count,
                          const char **Options) {
  auto Report = [&] {
    C.report({CompilerCall::Started, C.Target, *Handle,
              static_cast<const void *>(Options), Count});
  };
  return C.then(Report, Handle, Count, Options);
}

inline CUresult addLinkData(const Call &C, void *Handle, int Kind,
                            const void *Data, size_t Size, const char *Name) {
  auto Report = [&] {
    if (Size != 0)
      C.report({CompilerCall::Added, C.Target, Handle, Data, Size, Kind});
  };
  return C.then(Report, Handle, Kind, Data, Size, Name);
}

inline CUresult addLinkFile(const Call &C, void *Handle, int Kind,
                            const char *Path) {
  auto Report = [&] {
    C.report({CompilerCall::Added, C.Target, Handle, Path, 0, Kind});
  };
  return C.then(Report, Handle, Kind, Path);
}

inline CUresult endLink(const Call &C, void **Handle) {
  if (Handle)
    C.report({CompilerCall::Ended, C.Target, *Handle});
  return C(Handle);
}

} // namespace proteus::boundary

#endif
