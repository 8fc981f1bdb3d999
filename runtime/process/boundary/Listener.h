// What the boundary tells the runtime.
//
// The *boundary* is libproteus-boundary.so, which stands between a program and
// the CUDA driver. It keeps no state about CUDA and needs only the C library,
// so that it costs a process without CUDA nothing.

#ifndef PROTEUS_BOUNDARY_LISTENER_H
#define PROTEUS_BOUNDARY_LISTENER_H

#include <atomic>
#include <cstdint>
#include <cuda.h>

namespace proteus::boundary {

inline constexpr const char *LibraryName = "libproteus-boundary.so";

/// Changes with any type in this file.
inline constexpr uint32_t Version = 5;

/// Makes the program's own call, with its own arguments.
class Proceed {
public:
  template <typename Work>
  explicit Proceed(const Work &Call)
      : Run([](const void *Data) {
          return (*static_cast<const Work *>(Data))();
        }),
        Data(&Call) {}
  CUresult operator()() const { return Run(Data); }

private:
  CUresult (*Run)(const void *);
  const void *Data;
};

/// Whether work on a stream ends without further help from the program.
enum class Ending : uint8_t {
  Sure,    ///< It does.
  Unknown, ///< A kernel that was not read, a graph, or a wait for an event.
  Awaits,  ///< A host function, or work that may wait for a value in memory.
};

/// In every call, the null stream is the legacy one.
struct KernelLaunch {
  CUlaunchConfig Config;
  void *Kernel; ///< A CUfunction or a CUkernel.
  void **Args, **Extra;
  bool Cooperative;
};

/// The result of a launch, unless that is left to the boundary. After the deep
/// calls of the driver each return is mispredicted, so a launch that needs
/// nothing more is made under as few frames as possible.
struct LaunchOutcome {
  CUresult Result;
  /// If set, the boundary makes the program's own call, and then clears this.
  std::atomic<bool> *Submitting = nullptr;
};

/// What the program tells the driver's assembler.
struct JitOptions {
  unsigned Count;
  const CUjit_option *Names;
  void *const *Values;

  /// At its lower levels it fuses and orders in other ways.
  bool changeAssembler() const {
    constexpr uint32_t DefaultLevel = 4;
    for (unsigned I = 0; I != Count; ++I) {
      auto Value =
          static_cast<uint32_t>(reinterpret_cast<uintptr_t>(Values[I]));
      if ((Names[I] == CU_JIT_OPTIMIZATION_LEVEL && Value != DefaultLevel) ||
          (Names[I] == CU_JIT_GENERATE_DEBUG_INFO && Value != 0) ||
          Names[I] == CU_JIT_GLOBAL_SYMBOL_NAMES)
        return true;
    }
    return false;
  }
};

/// Code that the driver has just accepted.
struct LoadedCode {
  void *Container; ///< The CUmodule or CUlibrary.
  bool IsLibrary;
  const void *Image; ///< Null if it came from Path.
  const char *Path;
  const void *Caller; ///< The code that asked for the load.
  JitOptions Options;
};

enum class HandleKind : uint8_t { Module, Function, Kernel };

/// A call of NVRTC, nvJitLink or the driver's linker that has succeeded.
struct CompilerCall {
  enum Step : uint8_t { Compiled, Started, Added, Linked, Ended };
  Step What;
  const void *Function; ///< The one that was called, which tells the library.
                        ///< Null for the driver.
  void *Handle;
  /// The cubin, the input or its path, or the array of options.
  const void *Data = nullptr;
  size_t Size =
      0; ///< Of the input, the array or the driver's cubin. Zero for a path.
  int InputKind = 0; ///< As in nvJitLink; zero if it is of no use.
};

/// Why the gate is open. See Gate.h.
enum class GateUse : uint8_t {
  Shut,
  Report,   ///< Only waits, copies and allocations pass it.
  Batching, ///< All calls but the harmless ones do, also the runtime's.
};

enum class CallKind : uint8_t {
  Harmless, ///< It cannot observe a launch, or depend on one.
  Wait,
  Copy,
  Allocation,
  SetsAttribute, ///< Of a kernel.
  EndsStream,
  Resets, ///< It may end a context or a kernel, or change how kernels run.
  Lookup,
  PrivateTable,
  BarsGraphs, ///< It sets something that a graph's node would not get.
  Other,
};

/// A call that is about to pass the gate.
struct DriverCall {
  const char *Name; ///< It stays valid.
  CallKind Kind;
  bool IsProgram; ///< Or one that a method of the listener has added.
  bool IsTimed;   ///< The report wants it: a wait, a copy or an allocation.
  void *First;    ///< The first argument.
};

/// Calls that a method makes reach no hook, but they do pass the gate.
class Listener {
public:
  /// Comes before each cuInit.
  virtual void starting() noexcept = 0;
  virtual LaunchOutcome launch(const KernelLaunch &Call,
                               Proceed Own) noexcept = 0;
  virtual CUresult launchGraph(CUgraphExec Exec, CUstream Stream,
                               Proceed Own) noexcept = 0;
  /// Other work, or the start of a capture.
  virtual CUresult enqueue(CUstream Stream, Ending Kind,
                           Proceed Own) noexcept = 0;
  /// The program is about to wait for the GPU.
  virtual void waiting() noexcept = 0;
  /// The program has waited for the GPU, or has ended a capture.
  virtual void waited() noexcept = 0;
  virtual void destroyingStream(CUstream Stream) noexcept = 0;
  virtual void destroyingContext() noexcept = 0;

  virtual void loaded(const LoadedCode &Code) noexcept = 0;
  virtual void unloading(void *Container) noexcept = 0;
  /// The program got \p Handle from a library, a module or a kernel.
  virtual void found(void *Handle, HandleKind Kind, void *From) noexcept = 0;
  /// \p CacheConfig is -1 for any other attribute.
  virtual void attributeSet(void *Kernel, int CacheConfig) noexcept = 0;
  virtual void instantiated(CUgraphExec Exec, CUgraph Graph) noexcept = 0;
  /// The program is about to set one or all of the nodes of \p Exec.
  virtual void editingGraph(CUgraphExec Exec) noexcept = 0;
  virtual void graphUpdated(CUgraphExec Exec, CUgraph Graph) noexcept = 0;
  virtual void destroyingGraph(CUgraphExec Exec) noexcept = 0;
  virtual void compilerCalled(const CompilerCall &Call,
                              const void *Caller) noexcept = 0;

  virtual CUresult pass(const DriverCall &Call, Proceed Own) noexcept = 0;
  /// Comes before _exit and exec, perhaps in a signal handler or in the child
  /// of vfork.
  virtual void leaving() noexcept = 0;
  /// Follows that for _exit.
  virtual void ending(int Status) noexcept = 0;

protected:
  ~Listener() = default;
};

/// What objects from proteus-nvcc have passed to __proteus_attach.
struct AnnotationList {
  const AnnotationList *Next;
  const char *Text; ///< See format/KernelAnnotations.h.
};

/// What the runtime may ask of the boundary.
class Interface {
public:
  /// Whether the user asked for kernels to be lifted. Otherwise the runtime has
  /// brought in the boundary, only to see what the GPU is doing.
  virtual bool lifts() const = 0;
  /// Reaches into the libraries that were opened since the last call. It may
  /// wait for the dynamic loader's lock.
  virtual void refresh() const = 0;
  /// How a call may have reached the driver unseen. Null if none can have.
  virtual const char *gap() const = 0;
  /// Whether the program has made a call that the boundary cannot follow. Then
  /// nothing is known of the work on the GPU.
  virtual bool isBlind() const = 0;
  /// Says that no launch will be held from now on, so that calls need pass the
  /// gate only to be timed.
  virtual void endBatching() const = 0;
  /// How a call may pass by the gate. Null if none can.
  virtual const char *gateLeak() const = 0;
  /// The file name, without its folder, of the object that holds \p Address.
  /// Null for memory that belongs to none.
  virtual const char *ownerOf(const void *Address) const = 0;
  virtual const AnnotationList *annotations() const = 0;
  /// A function that launches as the program would, and so is reported.
  virtual decltype(&cuLaunchKernelEx) launcher() const = 0;

protected:
  ~Interface() = default;
};

} // namespace proteus::boundary

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

/// Defined by the runtime. Null if \p Version is not its own.
[[gnu::visibility("default")]] proteus::boundary::Listener *
__proteus_listener(uint32_t Version,
                   const proteus::boundary::Interface *Boundary) noexcept;

/// For code that has opened the boundary with dlopen, and wants the process's
/// kernels specialized. \p Annotations is copied, and may be null.
[[gnu::visibility("default")]] void __proteus_attach(const char *Annotations);

/// For <proteus/Init.h>: opens the runtime, and gives its function or null.
[[gnu::visibility("default")]] void *
__proteus_runtime_function(const char *Name);

/// As __proteus_attach for the runtime, which passes \p Alone if it opened the
/// boundary.
[[gnu::visibility("default")]] const proteus::boundary::Interface *
__proteus_watch(uint32_t Version, bool Alone);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

#endif
