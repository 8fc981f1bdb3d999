#include "launch/Backlog.h"

#include "launch/Context.h"
#include "support/Install.h"
#include "support/SlowPath.h"
#include "support/Table.h"

#include <dlfcn.h>
#include <thread>

namespace proteus {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// How long a pause waits for the calls that other threads are making.
constexpr auto LongestCall = 200us;
/// A load may need a thread of a profiler, so no thread is held for good.
constexpr auto LongestPause = 2s;

constinit std::atomic<const boundary::Interface *> Boundary = nullptr;
/// Whether the boundary reports every launch of the process.
constinit std::atomic<bool> SeesAll = false;
/// Counts the contexts that may have been destroyed, from one.
constinit std::atomic<unsigned> CurrentEpoch = 1;
constinit std::atomic<bool> AnyDeferred = false;

GrowingList<uint64_t, Backlog> &backlogs() {
  static auto *Instance = new GrowingList<uint64_t, Backlog>;
  return *Instance;
}

bool isDefault(CUstream Stream) {
  return !Stream || Stream == CU_STREAM_LEGACY ||
         Stream == CU_STREAM_PER_THREAD;
}

/// False if \p IsDone is still false after \p Limit.
bool await(auto IsDone, Clock::duration Limit) {
  for (auto Start = Clock::now(); !IsDone();) {
    auto Waited = Clock::now() - Start;
    if (Waited > Limit)
      return false;
    if (Waited < LongestCall)
      std::this_thread::yield();
    else
      std::this_thread::sleep_for(50us);
  }
  return true;
}

Outlook outlookFor(Ending Kind, bool IsOwn) {
  if (Kind == Ending::Sure)
    return IsOwn ? Outlook::AllEnds : Outlook::OthersEnd;
  if (Kind == Ending::Unknown)
    return IsOwn ? Outlook::OwnUnknown : Outlook::OtherUnknown;
  return Outlook::Blocked;
}

} // namespace

void useBoundary(const boundary::Interface &Given) {
  Boundary = &Given;
  Driver::LaunchForProgram = Given.launcher();
  SeesAll = !Given.gap();
}

const boundary::Interface *driverBoundary() { return Boundary; }

void watchDriver() {
  if (const boundary::Interface *Known = Boundary)
    return Known->refresh();
  static constinit std::atomic<bool> Tried = false;
  if (Tried.exchange(true))
    return;
  SlowPath Guard;
  void *Library = dlopen(boundary::LibraryName, RTLD_NOW | RTLD_NOLOAD);
  const bool Alone = !Library;
  if (Alone)
    Library = dlopen(
        installedPath(std::string("lib/") + boundary::LibraryName).c_str(),
        RTLD_NOW);
  auto *Watch = reinterpret_cast<decltype(&__proteus_watch)>(
      Library ? dlsym(Library, "__proteus_watch") : nullptr);
  if (const auto *Given = Watch ? Watch(boundary::Version, Alone) : nullptr)
    useBoundary(*Given);
  dlerror();
}

Backlog::Backlog(const Driver &Cuda) : Cuda(Cuda) {
  Default.Stream = CU_STREAM_LEGACY;
}

Backlog &Backlog::of(const Driver &Cuda, uint64_t ContextId) {
  return backlogs().get(ContextId, Cuda);
}

Backlog *Backlog::current(const Driver &Cuda) {
  uint64_t Id = currentContextId(Cuda);
  return Id == 0 ? nullptr : &of(Cuda, Id);
}

[[gnu::hot]] Backlog::Lane &Backlog::laneOf(CUstream Stream) {
  static auto *Buckets = new std::array<GrowingList<CUstream, Lane>, 256>;
  return (*Buckets)[abi::mixWord(0, reinterpret_cast<uintptr_t>(Stream)) >> 56]
      .get(Stream);
}

/// A stream need not belong to the context that is current.
[[gnu::noinline]] Backlog *Backlog::ownerOf(const Driver &Cuda, Lane &Own) {
  CUcontext Context = nullptr;
  unsigned long long Id = 0;
  const unsigned Epoch = CurrentEpoch;
  if (Cuda.cuStreamGetCtx(Own.Stream, &Context) != CUDA_SUCCESS ||
      Cuda.cuCtxGetId(Context, &Id) != CUDA_SUCCESS)
    return nullptr;
  Backlog &Owner = of(Cuda, Id + 1);
  std::lock_guard Lock(Owner.Mutex);
  if (std::ranges::find(Owner.Lanes, &Own) == Owner.Lanes.end())
    Owner.Lanes.push_back(&Own);
  Own.Owner = &Owner;
  Own.Epoch = Epoch;
  return &Owner;
}

inline void Backlog::leave(bool IsFirst) {
  if (IsFirst)
    FirstSubmitting.store(false, std::memory_order_release);
  else
    --Submitting;
}

/// Either a pause sees this thread, or this thread sees the pause.
inline bool Backlog::enter() {
  for (bool MayWait = true;;) {
    const bool IsFirst = !FirstSubmitting.exchange(true);
    if (!IsFirst)
      ++Submitting;
    if (!Paused || !MayWait) [[likely]]
      return IsFirst;
    leave(IsFirst);
    SlowPath Guard;
    MayWait = await([&] { return !Paused; }, LongestPause);
  }
}

[[gnu::hot]] Backlog::Submission::Submission(const Driver &Cuda,
                                             Backlog *Current, CUstream Stream,
                                             Ending Kind) {
  Lane *Own = nullptr;
  // Without the boundary, nothing tells when a stream's handle dies.
  if (isDefault(Stream) || !Boundary.load(std::memory_order_relaxed)) {
    Owner = Current ? Current : current(Cuda);
    Own = Owner ? &Owner->Default : nullptr;
  } else {
    Own = &laneOf(Stream);
    Owner = Own->Owner;
    if (!Owner || Own->Epoch != CurrentEpoch) {
      Own->Stream = Stream;
      Owner = ownerOf(Cuda, *Own);
    }
  }
  if (!Owner)
    return;
  IsFirst = Owner->enter();
  Own->Queued.add(Kind);
  constexpr auto Relaxed = std::memory_order_relaxed;
  if (Kind != Ending::Sure && IsFirst)
    Owner->DoubtsOfFirst.store(Owner->DoubtsOfFirst.load(Relaxed) + 1, Relaxed);
  else if (Kind != Ending::Sure)
    ++Owner->DoubtsOfOthers;

  Last = &Own->Last;
  if (Stream == CU_STREAM_PER_THREAD) {
    static constinit thread_local LastKernel OfThread;
    static constinit thread_local Backlog *InContext = nullptr;
    Last = &OfThread;
    if (std::exchange(InContext, Owner) != Owner)
      OfThread.IsPlain = false;
  }
  FollowsPlain = Last->IsPlain.load(Relaxed) && SeesAll.load(Relaxed);
  Before = Last->HasDependents.load(Relaxed);
  Last->IsPlain.store(false, Relaxed);
  Last->HasDependents.store(nullptr, Relaxed);
}

[[gnu::hot]] Backlog::Submission::~Submission() {
  if (Owner)
    Owner->leave(IsFirst);
}

[[gnu::hot]] void Backlog::Submission::notePlainKernel() {
  if (Last)
    Last->IsPlain.store(true, std::memory_order_relaxed);
}

[[gnu::hot]] void
Backlog::Submission::noteKernel(bool IsDependent,
                                std::atomic<bool> *HasDependents) {
  if (IsDependent && Before)
    Before->store(true, std::memory_order_relaxed);
  if (Last)
    Last->HasDependents.store(HasDependents, std::memory_order_relaxed);
}

Backlog::Pause::Pause(Backlog &Work, std::optional<CUstream> Own) : Work(Work) {
  if (const boundary::Interface *Known = Boundary) {
    Known->refresh();
    SeesAll = !Known->gap();
    if (Known->isBlind())
      Found = Outlook::Blocked;
  }
  Alone = std::unique_lock(Work.Pausing);
  Work.Paused = true;
  if (Found != Outlook::Blocked &&
      await([&] { return !Work.FirstSubmitting && Work.Submitting == 0; },
            LongestCall))
    Found = Work.survey(Own);
}

/// For the legacy stream, the call fails while a blocking stream is captured.
bool Backlog::isCapturing(CUstream Stream) const {
  CUstreamCaptureStatus State = CU_STREAM_CAPTURE_STATUS_NONE;
  return Cuda.cuStreamIsCapturing(Stream, &State) ==
             CUDA_ERROR_STREAM_CAPTURE_IMPLICIT ||
         State != CU_STREAM_CAPTURE_STATUS_NONE;
}

bool Backlog::isBusy(CUstream Stream) const {
  return Cuda.cuStreamQuery(Stream) == CUDA_ERROR_NOT_READY;
}

Outlook Backlog::survey(std::optional<CUstream> Own) {
  RelaxedCapture Relaxed(Cuda);
  std::lock_guard Lock(Mutex);
  std::erase_if(Lanes, [&](const Lane *Next) { return Next->Owner != this; });
  std::vector<Lane *> Used{&Default};
  std::ranges::copy_if(Lanes, std::back_inserter(Used), [](const Lane *Next) {
    return Next->Queued.load().has_value();
  });
  // To ask a stream whether it is idle would break its capture.
  if (std::ranges::any_of(
          Used, [&](const Lane *Next) { return isCapturing(Next->Stream); }) ||
      (Own && isCapturing(*Own)))
    return Outlook::Blocked;

  // What the boundary does not report on a stream are copies, and those end.
  const Ending Unseen = SeesAll ? Ending::Sure : Ending::Unknown;
  Outlook Worst = Outlook::Idle;
  const bool OwnIsBusy = Own && isBusy(*Own);
  if (OwnIsBusy)
    Worst = Boundary ? Outlook::AllEnds
                     : outlookFor(Default.Queued.load().value_or(Unseen), true);
  for (Lane *Next : Used) {
    if (!isBusy(Next->Stream)) {
      Next->Queued.take();
      continue;
    }
    // The legacy stream is also busy while any blocking stream is.
    std::optional<Ending> Kind = Next->Queued.load();
    if (!Kind && OwnIsBusy)
      continue;
    bool IsOwn = OwnIsBusy && (Next->Stream == *Own ||
                               (Next == &Default && isDefault(*Own)));
    Worst = std::max(Worst, outlookFor(Kind.value_or(Unseen), IsOwn));
  }
  if (std::optional<Ending> Kind = worstTail())
    Worst = std::max(Worst, outlookFor(*Kind, false));
  return Worst;
}

std::optional<Ending> Backlog::worstTail() {
  std::optional<Ending> Worst;
  std::erase_if(Tails, [&](const auto &Tail) {
    if (Cuda.cuEventQuery(Tail.first) == CUDA_ERROR_NOT_READY) {
      Worst = std::max<std::optional<Ending>>(Worst, Tail.second);
      return false;
    }
    Cuda.cuEventDestroy(Tail.first);
    return true;
  });
  return Worst;
}

void Backlog::keepTail(Lane &Going) {
  RelaxedCapture Relaxed(Cuda);
  std::lock_guard Lock(Mutex);
  Going.Owner = nullptr;
  Going.Last.IsPlain = false;
  std::optional<Ending> Kind = Going.Queued.take();
  if (!Kind || isCapturing(Going.Stream) || !isBusy(Going.Stream))
    return;
  CUcontext Was = nullptr, Context = nullptr;
  Cuda.cuCtxGetCurrent(&Was);
  Cuda.cuStreamGetCtx(Going.Stream, &Context);
  Cuda.cuCtxSetCurrent(Context);
  worstTail();
  if (CUevent Tail = nullptr;
      Cuda.cuEventCreate(&Tail, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS) {
    Cuda.cuEventRecord(Tail, Going.Stream);
    Tails.emplace_back(Tail, *Kind);
  }
  Cuda.cuCtxSetCurrent(Was);
}

void Backlog::destroyingStream(const Driver &Cuda, CUstream Stream) {
  if (isDefault(Stream))
    return;
  Lane &Going = laneOf(Stream);
  Backlog *Owner = Going.Owner;
  if (Owner && Going.Epoch != CurrentEpoch)
    Owner = ownerOf(Cuda, Going);
  if (Owner)
    Owner->keepTail(Going);
}

void Backlog::destroyingContext() { ++CurrentEpoch; }

void Backlog::defer(const void *Id, std::function<void()> Load) {
  if (!Boundary)
    return;
  std::lock_guard Lock(Mutex);
  Deferred[Id] = std::move(Load);
  AnyDeferred = true;
}

void Backlog::Pause::loadDeferred() {
  std::unique_lock Lock(Work.Mutex);
  auto Loads = std::exchange(Work.Deferred, {});
  Lock.unlock();
  for (const auto &[Id, Load] : Loads)
    Load();
}

void Backlog::programWaited(const Driver &Cuda) {
  if (!AnyDeferred.load(std::memory_order_relaxed))
    return;
  onSlowPath([&] {
    AnyDeferred = false;
    const Backlog *Current = current(Cuda);
    backlogs().forEach([&](uint64_t, Backlog &Work) {
      auto HasDeferred = [&] {
        std::lock_guard Lock(Work.Mutex);
        return !Work.Deferred.empty();
      };
      if (&Work == Current && HasDeferred())
        if (Pause Moment(Work, std::nullopt); Moment.outlook() == Outlook::Idle)
          Moment.loadDeferred();
      if (HasDeferred())
        AnyDeferred = true;
    });
  });
}

void Backlog::unloadingCode() {
  backlogs().forEach([](uint64_t, Backlog &Work) {
    std::lock_guard Lock(Work.Mutex);
    Work.Deferred.clear();
  });
}

} // namespace proteus
