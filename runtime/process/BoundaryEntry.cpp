// What the driver boundary calls in libproteus.so.

#include "Guarded.h"
#include "Runtime.h"
#include "batch/Batcher.h"
#include "cache/ReadAhead.h"
#include "launch/FollowedGraph.h"
#include "launch/LaunchObserver.h"
#include "launch/Spending.h"
#include "launch/Timeline.h"
#include "lifted/CompiledPtx.h"
#include "lifted/Handles.h"
#include "program/ProcessServices.h"
#include "report/CallTimes.h"
#include "support/OwnStack.h"
#include "support/SlowPath.h"

using namespace proteus;
using namespace proteus::boundary;

namespace {

/// Runs \p Work with the program's own call, which is made exactly once if
/// \p Work fails before it has queued anything.
[[gnu::always_inline]] inline auto makeCall(Proceed Own, auto Work) noexcept {
  using Result = decltype(Work());
  const std::optional<Result> Made =
      guarded([&]() -> std::optional<Result> { return Work(); });
  return Made ? *Made : Result{Own()};
}

TimedCall::Kind kindToTime(const DriverCall &Call) {
  return Call.Kind == CallKind::Wait   ? TimedCall::Wait
         : Call.Kind == CallKind::Copy ? TimedCall::Copy
                                       : TimedCall::Allocation;
}

void planNode(const Launch &L, const char *Name) {
  // A node that was added by hand may be the first use of its kernel.
  const CUDA_KERNEL_NODE_PARAMS &Params = L.InGraph->Params;
  findLifted(*Driver::get(), Params.kern, processServices);
  findLifted(*Driver::get(), Params.func, processServices);
  for (LiftedKernel *Candidate : liftedKernelsNamed(Name))
    if (Candidate->specializeNode(L))
      return;
  // A copy has only originals, also where the plugin's own call came before.
  if (!L.InGraph->Exec)
    planAnnotatedNode(processServices, L, Name);
}

class Dispatcher final : public Listener {
public:
  /// The runtime is not made yet, since main may still set its variables.
  void starting() noexcept override {
    if (driverBoundary()->lifts() && !Prepared.exchange(true))
      slowly([] {
        reserveDescriptors();
        std::vector<std::string> Warnings;
        startReadAhead(readOptions(Warnings));
      });
  }

  [[gnu::hot]] LaunchOutcome launch(const KernelLaunch &Call,
                                    Proceed Own) noexcept override {
    const Driver *Cuda = driver();
    if (!Cuda)
      return {Own()};
    TimedCall::noteLaunch();
    const CUlaunchConfig &Config = Call.Config;
    Launch L;
    L.Grid = {Config.gridDimX, Config.gridDimY, Config.gridDimZ};
    L.Block = {Config.blockDimX, Config.blockDimY, Config.blockDimZ};
    L.Args = Call.Args;
    L.SharedBytes = Config.sharedMemBytes;
    L.Stream = Config.hStream;
    L.Attributes = {Config.attrs, Config.numAttrs};
    L.Cooperative = Call.Cooperative;
    return makeCall(Own, [&] {
      return MayBatch.load(std::memory_order_relaxed)
                 ? LaunchOutcome{launchBatched(*Cuda, Call, L, Own)}
                 : dispatch(*Cuda, Call, L, Own, /*MayLeave=*/true);
    });
  }

  CUresult enqueue(CUstream Stream, Ending Kind,
                   Proceed Own) noexcept override {
    const Driver *Cuda = driver();
    if (!Cuda)
      return Own();
    // Nothing else that is reported this way is sure to end.
    if (Kind == Ending::Sure)
      noteCapture();
    return makeCall(Own, [&] {
      Backlog::Submission Queueing(*Cuda, nullptr, Stream, Kind);
      return Own();
    });
  }

  CUresult launchGraph(CUgraphExec Exec, CUstream Stream,
                       Proceed Own) noexcept override {
    TimedCall::noteLaunch();
    std::optional<CUresult> Result;
    auto Queue = [&] {
      return *(Result = enqueue(Stream, Ending::Unknown, Own));
    };
    if (Opened.load(std::memory_order_acquire) && launchObserver())
      guarded([&] {
        onOwnStack(
            [&] { Result = launchObserver()->launchGraph(Exec, Stream); });
      });
    else
      ifFollowed(Exec, [&](FollowedGraph &Graph) {
        Graph.launch(Stream, Proceed(Queue));
      });
    return Result ? *Result : Queue();
  }

  void waiting() noexcept override {
    if (const Driver *Cuda = Opened.load(std::memory_order_acquire))
      guarded([&] { settleHolds(*Cuda, /*ProgramWaits=*/true); });
  }

  void waited() noexcept override {
    if (const Driver *Cuda = Opened.load(std::memory_order_acquire))
      guarded([&] { Backlog::programWaited(*Cuda); });
  }

  void destroyingStream(CUstream Stream) noexcept override {
    if (const Driver *Cuda = Opened)
      slowly([&] { Backlog::destroyingStream(*Cuda, Stream); });
  }

  void destroyingContext() noexcept override {
    Backlog::destroyingContext();
    slowly([] {
      collectTimes();
      FollowedGraphs::get().stopAll();
    });
  }

  void loaded(const LoadedCode &Code) noexcept override {
    const Driver *Cuda = driver();
    if (!Cuda || !driverBoundary()->lifts())
      return;
    slowly([&] { noteLoad(*Cuda, Code); });
  }

  void unloading(void *Container) noexcept override {
    slowly([&] {
      // The last times may show that a kernel of this code is worth lifting.
      collectTimes();
      FollowedGraphs::get().stopAll();
      Backlog::unloadingCode();
      noteUnload(Container);
    });
  }

  void found(void *Handle, HandleKind Kind, void *From) noexcept override {
    if (const Driver *Cuda = Opened)
      guarded([&] { noteHandle(*Cuda, Handle, Kind, From); });
  }

  void attributeSet(void *Handle, int CacheConfig) noexcept override {
    const Driver *Cuda = Opened;
    guarded([&] {
      LiftedKernel *Kernel =
          Cuda ? findLifted(*Cuda, Handle, processServices) : nullptr;
      if (!Kernel)
        return;
      if (CacheConfig >= 0)
        Kernel->preferences().CacheConfig = CacheConfig;
      ++Kernel->preferences().Changes;
    });
  }

  void instantiated(CUgraphExec Exec, CUgraph Graph) noexcept override {
    const Driver *Cuda = driver();
    if (!Cuda || !driverBoundary()->lifts())
      return;
    slowly([&] {
      if (!processServices().enabled())
        return;
      const Modes Mode =
          modesFor(processServices().options(), /*AutomaticBuild=*/true,
                   launchObserver() != nullptr);
      if (!Mode.Learn)
        return forEachKernelNode(Exec, Graph, planNode);
      FollowedGraphs::get().set(
          Exec, FollowedGraph::make(*Cuda, Exec, Graph, planNode,
                                    Mode.Auto && Mode.Tune));
    });
  }

  void editingGraph(CUgraphExec Exec) noexcept override {
    ifFollowed(Exec, [](FollowedGraph &Graph) { Graph.stop(); });
  }

  void graphUpdated(CUgraphExec Exec, CUgraph From) noexcept override {
    ifFollowed(Exec, [&](FollowedGraph &Graph) { Graph.updated(From); });
  }

  void destroyingGraph(CUgraphExec Exec) noexcept override {
    ifFollowed(Exec, [&](FollowedGraph &) {
      FollowedGraphs::get().set(Exec, nullptr);
    });
  }

  void compilerCalled(const CompilerCall &Call,
                      const void *Caller) noexcept override {
    if (driverBoundary()->lifts() && !isInNvidiaLibrary(Caller))
      slowly([&] {
        if (processServices().enabled())
          noteCompilerCall(processServices(), Call);
      });
  }

  CUresult pass(const DriverCall &Call, Proceed Own) noexcept override {
    std::optional<TimedCall> Timed;
    if (Call.IsTimed)
      Timed.emplace(Call.Name, kindToTime(Call));
    return MayBatch.load(std::memory_order_relaxed) ? Batcher::pass(Call, Own)
                                                    : Own();
  }

  void leaving() noexcept override { Batcher::awaitSent(); }
  void ending(int Status) noexcept override { finishBeforeExit(Status); }

private:
  /// With \p MayLeave, \p Own is the boundary's, which may be left to make it.
  [[gnu::always_inline]] static LaunchOutcome
  dispatch(const Driver &Cuda, const KernelLaunch &Call, const Launch &L,
           Proceed Own, bool MayLeave = false) {
    LiftedKernel *Kernel = findLifted(Cuda, Call.Kernel, processServices);
    if (Kernel && !Kernel->letsPass(L))
      return {Kernel->launch(L, Call.Extra, Own)};
    Backlog::Submission Queueing(Cuda, nullptr, L.Stream, Ending::Unknown);
    Queueing.noteKernel(L.isDependent(),
                        Kernel ? Kernel->hasDependents() : nullptr);
    std::atomic<bool> *Submitting = MayLeave ? Queueing.release() : nullptr;
    return {Submitting ? CUDA_SUCCESS : Own(), Submitting};
  }

  /// A plan comes to the batcher from `execute`, and the program's own launch
  /// from here.
  [[gnu::noinline]] CUresult launchBatched(const Driver &Cuda,
                                           const KernelLaunch &Call,
                                           const Launch &L, Proceed Own) {
    Batcher *Holder = Batcher::get(Cuda, processServices);
    if (!Holder) {
      MayBatch = false;
      driverBoundary()->endBatching();
      return dispatch(Cuda, Call, L, Own).Result;
    }
    Holder->prepare();
    auto Offer = [&] {
      return Call.Extra ? Own()
                        : Holder->submit(Call.Kernel, functionOf, L, Own);
    };
    return dispatch(Cuda, Call, L, Proceed(Offer)).Result;
  }

  static void ifFollowed(CUgraphExec Exec, auto Work) {
    guarded([&] {
      if (const auto Graph = FollowedGraphs::get().find(Exec))
        slowly([&] { Work(*Graph); });
    });
  }

  static void slowly(auto Work) {
    guarded([&] { onSlowPath(Work); });
  }

  /// Null until the program has started the driver, which is not ours to do.
  const Driver *driver() {
    const Driver *Cuda = Opened.load(std::memory_order_acquire);
    return Cuda ? Cuda : openDriver();
  }

  [[gnu::noinline]] const Driver *openDriver() {
    slowly([&] {
      if (!Driver::isStarted() || !Driver::get())
        return;
      Opened = &*Driver::get();
      // The driver has opened libraries of its own by now.
      driverBoundary()->refresh();
    });
    return Opened;
  }

  std::atomic<const Driver *> Opened = nullptr;
  std::atomic<bool> Prepared = false;
  std::atomic<bool> MayBatch = true; ///< Until a launch knows better.
};

constinit Dispatcher TheDispatcher;

} // namespace

Listener *__proteus_listener(uint32_t Wanted,
                             const Interface *Boundary) noexcept {
  if (Wanted != boundary::Version)
    return nullptr;
  useBoundary(*Boundary);
  return &TheDispatcher;
}
