// A driver whose GPU is a thread. It runs the kernels of kernels.ptx by their
// names, in the order that streams and events demand and otherwise at random.
// Where the real driver promises nothing, it does the worst: to load code or to
// build a graph waits until all work has ended, and holds up all other calls.
// A call that cuda.h forbids ends the process. There are two devices, each with
// its primary context.
//
// Its clock counts FAKE_LAUNCH_US, or 2.5, microseconds for a launch, and
// FAKE_NODE_US, or 1, for a node of a graph.

#include <cuda.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <cstring>
#include <deque>
#include <dlfcn.h>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <set>
#include <thread>
#include <unistd.h>
#include <utility>

using Word = unsigned long long;
using Lock = std::unique_lock<std::mutex>;

namespace {

struct Work {
  std::function<bool()> Run; ///< False while it must wait for memory.
  std::vector<std::shared_ptr<Work>> After;
  bool Done = false;
  double EndUs = 0;
};
using WorkRef = std::shared_ptr<Work>;

struct Node {
  CUfunction Function;
  unsigned Grid, Block;
  std::array<Word, 3> Args;
};

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
struct CUfunc_st {
  std::string Name;
  CUmodule Module;
  Word Context; ///< Its id. Zero if this is a CUkernel.
  int MostShared = 48 << 10;
};
struct CUmod_st {
  bool IsVariant, IsUnloaded = false;
  std::deque<CUfunc_st> Functions;
};
struct CUgraph_st {
  std::vector<Node> Nodes;
  WorkRef LastLaunch;
};
struct CUstream_st {
  CUcontext Context;
  bool IsBlocking = true, IsDestroyed = false, IsInvalidated = false;
  std::deque<WorkRef> Queue;
  CUgraph Capture = nullptr;
};
struct CUevent_st {
  Word Context;
  WorkRef Recorded;
};
struct CUctx_st {
  std::atomic<Word> Id; ///< A reset gives it another.
  CUstream_st Legacy{this};
};

namespace {

constexpr Word Factor = 6364136223846793005;
constexpr size_t QueueLength = 1024;

struct Device {
  std::mutex Mutex;
  std::condition_variable Queued, Ended;
  std::array<CUctx_st, 2> Primary{{{1}, {2}}};
  std::set<CUstream> Streams, Busy;
  unsigned GlobalCaptures = 0;
  std::vector<CUstream> Unused;
  bool IsLoading = false;
  double NowUs = 0;
} &Gpu = *new Device;

std::atomic<bool> Started, RefusesLaunches;
std::atomic<CUresult> Fault;
std::atomic<long> Submitted, GraphLaunches, Variants, Objects;
/// A stack, which still works while the process exits.
thread_local std::array<CUcontext, 4> Contexts;
thread_local size_t Depth;
thread_local bool IsGpuThread;
thread_local CUstreamCaptureMode ModeOfThread = CU_STREAM_CAPTURE_MODE_GLOBAL;
thread_local std::optional<CUstreamCaptureMode> OwnCapture;

CUcontext current() { return Contexts[Depth]; }

double setting(const char *Name, double Otherwise) {
  return getenv(Name) ? strtod(getenv(Name), nullptr) : Otherwise;
}
const double LaunchUs = setting("FAKE_LAUNCH_US", 2.5),
             NodeUs = setting("FAKE_NODE_US", 1);

void require(bool Condition, const char *Otherwise) {
  if (Condition)
    return;
  fprintf(stderr, "fake driver: %s\n", Otherwise);
  abort();
}

void requireAlive(Word Context) {
  require(Gpu.Primary[0].Id == Context || Gpu.Primary[1].Id == Context,
          "an object is used after the end of its context");
}

/// For the calls that may wait or allocate.
void requireNoCapture() {
  require(ModeOfThread == CU_STREAM_CAPTURE_MODE_RELAXED ||
              (!OwnCapture && Gpu.GlobalCaptures == 0),
          "this call is prohibited during a capture");
}

void runGpu() {
  IsGpuThread = true;
  std::minstd_rand Random(getpid());
  for (Lock Held(Gpu.Mutex);;) {
    Gpu.Queued.wait(Held, [] { return !Gpu.Busy.empty(); });
    CUstream Stream = *std::next(Gpu.Busy.begin(), Random() % Gpu.Busy.size());
    const WorkRef Next = Stream->Queue.front();
    std::erase_if(Next->After, [](const WorkRef &W) { return !W || W->Done; });
    if (!Next->After.empty())
      continue;
    Held.unlock();
    const bool Ran = Fault != CUDA_SUCCESS || Next->Run();
    if (!Ran)
      std::this_thread::yield();
    Held.lock();
    if (!Ran)
      continue;
    *Next = {nullptr, {}, true, Gpu.NowUs};
    Stream->Queue.pop_front();
    if (Stream->Queue.empty())
      Gpu.Busy.erase(Stream);
    Gpu.Ended.notify_all();
  }
}

CUstream resolve(CUstream Stream) {
  thread_local CUstream Own = nullptr;
  if (Stream == CU_STREAM_PER_THREAD && !Own)
    Gpu.Streams.insert(Own = new CUstream_st{current()});
  Stream = Stream == CU_STREAM_PER_THREAD          ? Own
           : !Stream || Stream == CU_STREAM_LEGACY ? &current()->Legacy
                                                   : Stream;
  require(!Stream->IsDestroyed, "a stream is used after its end");
  return Stream;
}

/// Runs the body of a call that needs a working context.
CUresult call(auto Body) {
  if (IsGpuThread)
    return CUDA_ERROR_NOT_PERMITTED;
  if (!current())
    return CUDA_ERROR_INVALID_CONTEXT;
  Lock Held(Gpu.Mutex);
  Gpu.Ended.wait(Held, [] { return !Gpu.IsLoading; });
  return Fault != CUDA_SUCCESS ? Fault.load() : Body(Held);
}

CUresult awaitAll(Lock &Held) {
  Gpu.Ended.wait(Held, [] { return Gpu.Busy.empty(); });
  return Fault;
}

CUresult load(Lock &Held) {
  requireNoCapture();
  Gpu.IsLoading = true;
  const CUresult Result = awaitAll(Held);
  Gpu.IsLoading = false;
  Gpu.Ended.notify_all();
  return Result;
}

CUresult await(Lock &Held, WorkRef Wanted) {
  Gpu.Ended.wait(Held, [&] { return !Wanted || Wanted->Done; });
  return Fault;
}

/// The last work of each stream that \p Stream is implicitly ordered with.
std::vector<WorkRef> tailsFor(CUstream Stream) {
  std::vector<WorkRef> Tails;
  for (CUstream Other : Gpu.Busy)
    if (Other == Stream || (Stream->IsBlocking && Other->IsBlocking &&
                            (Stream == &Other->Context->Legacy ||
                             Other == &Stream->Context->Legacy)))
      Tails.push_back(Other->Queue.back());
  return Tails;
}

CUresult checkImplicit(CUstream Stream, bool Invalidate) {
  for (CUstream Other : Gpu.Streams)
    if (Stream == &Other->Context->Legacy && Other->IsBlocking &&
        Other->Capture) {
      Other->IsInvalidated |= Invalidate;
      return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    }
  return CUDA_SUCCESS;
}

CUresult enqueue(Lock &Held, CUstream Stream, std::function<bool()> Run,
                 WorkRef After = nullptr, WorkRef *Made = nullptr) {
  Stream = resolve(Stream);
  require(!Stream->Capture, "work other than a kernel has come into a capture");
  if (CUresult Refused = checkImplicit(Stream, true))
    return Refused;
  Gpu.Ended.wait(Held, [&] { return Stream->Queue.size() < QueueLength; });
  auto Added = std::make_shared<Work>(Work{std::move(Run), tailsFor(Stream)});
  Added->After.push_back(std::move(After));
  Stream->Queue.push_back(Added);
  Gpu.Busy.insert(Stream);
  Gpu.Queued.notify_one();
  if (Made)
    *Made = Added;
  return CUDA_SUCCESS;
}

CUresult enqueue(CUstream Stream, auto Action) {
  return call([&](Lock &Held) {
    return enqueue(Held, Stream, [=] { return Action(), true; });
  });
}

std::atomic_ref<Word> at(Word Address) {
  return std::atomic_ref(*reinterpret_cast<Word *>(Address));
}

bool run(const Node &N, double Microseconds) {
  const std::string &Name = N.Function->Name;
  const auto [First, Second, Third] = N.Args;
  if (First == 0)
    Fault = CUDA_ERROR_ILLEGAL_ADDRESS;
  else if (Name == "mix")
    at(First) = (at(First) * Factor) + Second + (31 * N.Block) + N.Grid;
  else if (Name == "fold")
    at(First) = (at(First) * Factor) + (at(Third) ^ Second);
  else if (Name == "post")
    at(First) = Second;
  else if (at(First) < Second)
    return false;
  Gpu.NowUs += Microseconds;
  return true;
}

/// With no \p Context, the result is a CUkernel. The caller holds the lock.
CUfunction findFunction(CUmodule Module, const std::string &Name,
                        Word Context) {
  for (CUfunc_st &Known : Module->Functions)
    if (Known.Name == Name && Known.Context == Context)
      return &Known;
  return &Module->Functions.emplace_back(Name, Module, Context);
}

void requireUsable(CUfunction Function, CUstream On) {
  require(!Function->Module->IsUnloaded, "a kernel is used after its unload");
  require(Function->Context == On->Context->Id,
          "a function is launched in another context");
}

CUresult describe(const CUDA_KERNEL_NODE_PARAMS &P, Node &Made) {
  Made = {P.func, P.gridDimX, P.blockDimX};
  if (P.gridDimX == 0 || P.gridDimY > 65535 || P.blockDimX > 1024 ||
      P.sharedMemBytes > unsigned(Made.Function->MostShared))
    return CUDA_ERROR_INVALID_VALUE;
  for (size_t I = 0, Offset, Size;
       cuFuncGetParamInfo(Made.Function, I, &Offset, &Size) == CUDA_SUCCESS;
       ++I)
    memcpy(&Made.Args[I], P.kernelParams[I], Size);
  return CUDA_SUCCESS;
}

CUresult synchronize(CUstream Stream) {
  return call([&](Lock &Held) {
    requireNoCapture();
    require(!resolve(Stream)->Capture, "this wait would break a capture");
    for (const WorkRef &Tail : tailsFor(resolve(Stream)))
      await(Held, Tail);
    return Fault.load();
  });
}

CUresult loadModule(CUmodule *Module, bool IsVariant) {
  return call([&](Lock &Held) {
    *Module = new CUmod_st{IsVariant};
    return load(Held);
  });
}

CUresult unloadModule(CUmodule Module) {
  return call([&](Lock &Held) {
    const CUresult Result = load(Held);
    Module->IsUnloaded = true;
    return Result;
  });
}

} // namespace

extern "C" {

/// The kernels that the driver has got, in graphs or not.
long fakeSubmitted() { return Submitted; }
long fakeGraphLaunches() { return GraphLaunches; }
/// The graphs and events that have not been destroyed.
long fakeObjects() { return Objects; }
/// The nodes that have run a variant.
long fakeVariantNodes() { return Variants; }
void fakeRefuseLaunches(bool On) { RefusesLaunches = On; }
/// A way into the driver that Proteus cannot know.
CUresult fakeUnseenSynchronize(CUstream Stream) { return synchronize(Stream); }

CUresult cuInit(unsigned) {
  if (!Started.exchange(true))
    std::thread(runGpu).detach();
  return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char *Name, void **Found, int, cuuint64_t,
                          CUdriverProcAddressQueryResult *) {
  static void *Self = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  // The real one has addresses that are in no table of symbols.
  decltype(&cuStreamSynchronize) Private = [](CUstream Stream) {
    return synchronize(Stream);
  };
  *Found = dlsym(Self, (std::string(Name) + "_v2").c_str());
  if (!*Found)
    *Found = dlsym(Self, Name);
  if (!strcmp(Name, "cuStreamSynchronize"))
    *Found = reinterpret_cast<void *>(Private);
  return *Found ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuGetExportTable(const void **Table, const CUuuid *) {
  static const void *Empty[16];
  *Table = Empty;
  return CUDA_SUCCESS;
}

CUresult cuTensorMapEncodeIm2col(CUtensorMap *, CUtensorMapDataType, cuuint32_t,
                                 void *, const cuuint64_t *, const cuuint64_t *,
                                 const int *, const int *, cuuint32_t Ninth,
                                 cuuint32_t, const cuuint32_t *,
                                 CUtensorMapInterleave, CUtensorMapSwizzle,
                                 CUtensorMapL2promotion,
                                 CUtensorMapFloatOOBfill Last) {
  return CUresult((10 * Ninth) + Last);
}

CUresult cuTexRefSetMipmapLevelClamp(CUtexref, float Least, float Most) {
  return Least == 1.5F && Most == 2.5F ? CUDA_SUCCESS
                                       : CUDA_ERROR_INVALID_VALUE;
}

/// Succeeds only if the boundary is its caller.
CUresult cuCtxResetPersistingL2Cache() {
  Dl_info Caller{};
  dladdr(__builtin_return_address(0), &Caller);
  return strstr(Caller.dli_fname, "libproteus-boundary") ? CUDA_SUCCESS
                                                         : CUDA_ERROR_UNKNOWN;
}

// Contexts and the device.

CUresult cuDevicePrimaryCtxRetain(CUcontext *Context, CUdevice Device) {
  *Context = &Gpu.Primary.at(Device);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice Device) {
  return call([&](Lock &Held) {
    const CUresult Result = load(Held);
    Gpu.Primary.at(Device).Id += Gpu.Primary.size();
    return Result;
  });
}

CUresult cuCtxGetId(CUcontext Context, Word *Id) {
  *Id = Context->Id;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *Context) {
  *Context = current();
  return Started ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult cuCtxPushCurrent(CUcontext Context) {
  Contexts.at(++Depth) = Context;
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *) {
  Depth -= Depth != 0;
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext Context) {
  cuCtxPopCurrent(nullptr);
  return Context ? cuCtxPushCurrent(Context) : CUDA_SUCCESS;
}

CUresult cuCtxSynchronize() { return call(awaitAll); }

CUresult cuDeviceGetAttribute(int *Value, CUdevice_attribute Which, CUdevice) {
  *Value = Which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR         ? 7
           : Which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR       ? 5
           : Which == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT           ? 40
           : Which == CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR ? 1024
                                                                         : 0;
  return CUDA_SUCCESS;
}

// Code.

CUresult cuLibraryLoadData(CUlibrary *Library, const void *, CUjit_option *,
                           void **, unsigned, CUlibraryOption *, void **,
                           unsigned) {
  return loadModule(reinterpret_cast<CUmodule *>(Library), false);
}

CUresult cuModuleLoadData(CUmodule *Module, const void *) {
  return loadModule(Module, true);
}

CUresult cuLibraryUnload(CUlibrary Library) {
  return unloadModule(reinterpret_cast<CUmodule>(Library));
}

CUresult cuModuleUnload(CUmodule Module) { return unloadModule(Module); }

CUresult cuLibraryGetKernel(CUkernel *Kernel, CUlibrary Library,
                            const char *Name) {
  Lock Held(Gpu.Mutex);
  *Kernel = reinterpret_cast<CUkernel>(
      findFunction(reinterpret_cast<CUmodule>(Library), Name, 0));
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *Function, CUmodule Module,
                             const char *Name) {
  Lock Held(Gpu.Mutex);
  *Function = findFunction(Module, Name, current()->Id);
  return CUDA_SUCCESS;
}

CUresult cuKernelGetFunction(CUfunction *Function, CUkernel Kernel) {
  const CUfunc_st &Given = *reinterpret_cast<CUfunction>(Kernel);
  require(Given.Context == 0, "a function is used as a kernel");
  return cuModuleGetFunction(Function, Given.Module, Given.Name.c_str());
}

CUresult cuFuncGetName(const char **Name, CUfunction Function) {
  *Name = Function->Name.c_str();
  return CUDA_SUCCESS;
}

CUresult cuKernelGetName(const char **Name, CUkernel Kernel) {
  return cuFuncGetName(Name, reinterpret_cast<CUfunction>(Kernel));
}

CUresult cuFuncGetParamInfo(CUfunction Function, size_t Index, size_t *Offset,
                            size_t *Size) {
  require(Function->Context != 0, "a kernel is used as a function");
  requireAlive(Function->Context);
  const bool IsFold = Function->Name == "fold";
  *Offset = 8 * Index;
  *Size = IsFold && Index == 1 ? 4 : 8;
  return Index < 2U + IsFold ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuFuncGetAttribute(int *Value, CUfunction_attribute Which,
                            CUfunction Function) {
  *Value = Which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024
           : Which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
               ? Function->MostShared
               : 0;
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction Function, CUfunction_attribute Which,
                            int Value) {
  if (Which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
    Function->MostShared = Value;
  return CUDA_SUCCESS;
}

// Memory, all of which is the host's.

CUresult cuMemAlloc(CUdeviceptr *Address, size_t Size) {
  *Address = reinterpret_cast<CUdeviceptr>(malloc(Size));
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr Address) {
  const CUresult Result = call(awaitAll);
  free(reinterpret_cast<void *>(Address));
  return Result;
}

CUresult cuMemHostAlloc(void **Address, size_t Size, unsigned) {
  *Address = malloc(Size);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr To, CUdeviceptr From, size_t Size,
                       CUstream Stream) {
  return enqueue(Stream, [=] {
    memcpy(reinterpret_cast<void *>(To), reinterpret_cast<void *>(From), Size);
  });
}

CUresult cuMemcpyDtoH(void *To, CUdeviceptr From, size_t Size) {
  cuMemcpyAsync(reinterpret_cast<CUdeviceptr>(To), From, Size, nullptr);
  return synchronize(nullptr);
}

CUresult cuMemsetD8Async(CUdeviceptr To, unsigned char Value, size_t Size,
                         CUstream Stream) {
  return enqueue(Stream,
                 [=] { memset(reinterpret_cast<void *>(To), Value, Size); });
}

// Streams and events.

CUresult cuStreamCreateWithPriority(CUstream *Stream, unsigned Flags, int) {
  return call([&](Lock &) {
    // A handle is used again as soon as its work has ended.
    auto Idle = std::ranges::find_if(
        Gpu.Unused, [](CUstream Old) { return Old->Queue.empty(); });
    *Stream = Idle == Gpu.Unused.end() ? new CUstream_st : *Idle;
    std::erase(Gpu.Unused, *Stream);
    **Stream = {current(), Flags != CU_STREAM_NON_BLOCKING};
    Gpu.Streams.insert(*Stream);
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamCreate(CUstream *Stream, unsigned Flags) {
  return cuStreamCreateWithPriority(Stream, Flags, 0);
}

CUresult cuStreamDestroy(CUstream Stream) {
  return call([&](Lock &) {
    resolve(Stream)->IsDestroyed = true;
    Gpu.Streams.erase(Stream);
    Gpu.Unused.push_back(Stream);
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamGetCtx(CUstream Stream, CUcontext *Context) {
  Lock Held(Gpu.Mutex);
  *Context = resolve(Stream)->Context;
  return CUDA_SUCCESS;
}

CUresult cuStreamSetAttribute(CUstream, CUstreamAttrID,
                              const CUstreamAttrValue *) {
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream Stream) { return synchronize(Stream); }

CUresult cuStreamQuery(CUstream Stream) {
  return call([&](Lock &) {
    requireNoCapture();
    require(!resolve(Stream)->Capture, "this query would break a capture");
    return tailsFor(resolve(Stream)).empty() ? CUDA_SUCCESS
                                             : CUDA_ERROR_NOT_READY;
  });
}

CUresult cuLaunchHostFunc(CUstream Stream, CUhostFn Function, void *Data) {
  return enqueue(Stream, [=] { Function(Data); });
}

CUresult cuStreamWriteValue64(CUstream Stream, CUdeviceptr To, cuuint64_t Value,
                              unsigned) {
  return enqueue(Stream, [=] { at(To) = Value; });
}

CUresult cuEventCreate(CUevent *Event, unsigned) {
  *Event = new CUevent_st{current()->Id};
  ++Objects;
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent Event) {
  requireAlive(Event->Context);
  delete Event;
  --Objects;
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent Event, CUstream Stream) {
  return call([&](Lock &Held) {
    require(Event->Context == resolve(Stream)->Context->Id,
            "an event is recorded in another context");
    // Nothing says how much of the queue an event takes.
    Gpu.Ended.wait(Held, [&] {
      return resolve(Stream)->Queue.size() < QueueLength * 3 / 4;
    });
    return enqueue(Held, Stream, [] { return true; }, {}, &Event->Recorded);
  });
}

CUresult cuStreamWaitEvent(CUstream Stream, CUevent Event, unsigned) {
  return call([&](Lock &Held) {
    return enqueue(Held, Stream, [] { return true; }, Event->Recorded);
  });
}

CUresult cuEventSynchronize(CUevent Event) {
  return call([&](Lock &Held) { return await(Held, Event->Recorded); });
}

CUresult cuEventQuery(CUevent Event) {
  return call([&](Lock &) {
    requireAlive(Event->Context);
    requireNoCapture();
    return !Event->Recorded || Event->Recorded->Done ? CUDA_SUCCESS
                                                     : CUDA_ERROR_NOT_READY;
  });
}

CUresult cuEventElapsedTime(float *Milliseconds, CUevent Start, CUevent End) {
  return call([&](Lock &) {
    if (!Start->Recorded->Done || !End->Recorded->Done)
      return CUDA_ERROR_NOT_READY;
    *Milliseconds = (End->Recorded->EndUs - Start->Recorded->EndUs) / 1000;
    return CUDA_SUCCESS;
  });
}

// Launches, captures and graphs.

CUresult cuLaunchKernel(CUfunction Function, unsigned GX, unsigned GY,
                        unsigned GZ, unsigned BX, unsigned BY, unsigned BZ,
                        unsigned Shared, CUstream Stream, void **Args,
                        void **) {
  return call([&](Lock &Held) {
    if (Function->Context == 0)
      Function = findFunction(Function->Module, Function->Name,
                              resolve(Stream)->Context->Id);
    requireUsable(Function, resolve(Stream));
    Node N;
    if (CUresult Refused =
            describe({Function, GX, GY, GZ, BX, BY, BZ, Shared, Args}, N))
      return Refused;
    if (RefusesLaunches)
      return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    if (CUgraph Into = resolve(Stream)->Capture)
      return Into->Nodes.push_back(N), CUDA_SUCCESS;
    ++Submitted;
    return enqueue(Held, Stream, [N] { return run(N, LaunchUs); });
  });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *C, CUfunction Function,
                          void **Args, void **) {
  return cuLaunchKernel(Function, C->gridDimX, C->gridDimY, C->gridDimZ,
                        C->blockDimX, C->blockDimY, C->blockDimZ,
                        C->sharedMemBytes, C->hStream, Args, nullptr);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *Mode) {
  std::swap(*Mode, ModeOfThread);
  return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream Stream, CUstreamCaptureMode Mode) {
  return call([&](Lock &) {
    OwnCapture = Mode;
    Gpu.GlobalCaptures += Mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
    return cuGraphCreate(&resolve(Stream)->Capture, 0);
  });
}

CUresult cuStreamEndCapture(CUstream Stream, CUgraph *Graph) {
  return call([&](Lock &) {
    Gpu.GlobalCaptures -=
        std::exchange(OwnCapture, {}) == CU_STREAM_CAPTURE_MODE_GLOBAL;
    *Graph = std::exchange(resolve(Stream)->Capture, nullptr);
    if (!std::exchange(resolve(Stream)->IsInvalidated, false))
      return CUDA_SUCCESS;
    cuGraphDestroy(std::exchange(*Graph, nullptr));
    return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  });
}

CUresult cuStreamIsCapturing(CUstream Stream, CUstreamCaptureStatus *State) {
  Lock Held(Gpu.Mutex);
  *State = resolve(Stream)->Capture ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                    : CU_STREAM_CAPTURE_STATUS_NONE;
  return checkImplicit(resolve(Stream), false);
}

CUresult cuGraphCreate(CUgraph *Graph, unsigned) {
  *Graph = new CUgraph_st;
  ++Objects;
  return CUDA_SUCCESS;
}

/// The handle of a node is its number, from one.
CUresult cuGraphAddKernelNode(CUgraphNode *Made, CUgraph Graph,
                              const CUgraphNode *After, size_t Count,
                              const CUDA_KERNEL_NODE_PARAMS *Params) {
  require(Graph->Nodes.size() == (Count == 0 ? 0 : size_t(*After)),
          "this graph is no chain");
  *Made = CUgraphNode(Graph->Nodes.size() + 1);
  return describe(*Params, Graph->Nodes.emplace_back());
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *Exec, CUgraph Graph, Word) {
  return call([&](Lock &Held) {
    *Exec = CUgraphExec(new CUgraph_st(*Graph));
    ++Objects;
    return load(Held);
  });
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec Exec, CUgraphNode Which,
                                        const CUDA_KERNEL_NODE_PARAMS *Params) {
  return call([&](Lock &) {
    Node &Changed = CUgraph(Exec)->Nodes.at(size_t(Which) - 1);
    require(Params->func->Context == Changed.Function->Context,
            "a node is moved to another context");
    return describe(*Params, Changed);
  });
}

CUresult cuGraphUpload(CUgraphExec, CUstream Stream) {
  return enqueue(Stream, [] {});
}

CUresult cuGraphLaunch(CUgraphExec Exec, CUstream Stream) {
  CUgraph Graph = CUgraph(Exec);
  return call([&](Lock &Held) {
    if (RefusesLaunches)
      return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    for (const Node &N : Graph->Nodes) {
      requireUsable(N.Function, resolve(Stream));
      Variants += N.Function->Module->IsVariant;
      ++Submitted;
    }
    ++GraphLaunches;
    auto Run = [Nodes = Graph->Nodes, Next = size_t{0}]() mutable {
      while (Next != Nodes.size() && Fault == CUDA_SUCCESS &&
             run(Nodes[Next], NodeUs))
        ++Next;
      return Next == Nodes.size();
    };
    return enqueue(Held, Stream, Run, Graph->LastLaunch, &Graph->LastLaunch);
  });
}

CUresult cuGraphDestroy(CUgraph Graph) {
  for (const Node &N : Graph->Nodes)
    requireAlive(N.Function->Context);
  delete Graph;
  --Objects;
  return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec Exec) {
  return cuGraphDestroy(CUgraph(Exec));
}
}
// NOLINTEND(readability-identifier-naming)
