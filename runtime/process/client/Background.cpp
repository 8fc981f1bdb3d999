#include "client/Background.h"

#include "cache/Pending.h"
#include "format/Wire.h"
#include "support/Files.h"
#include "support/Install.h"
#include "support/Parallel.h"
#include "support/Resources.h"
#include "support/Subprocess.h"

#include <sstream>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>

namespace proteus {
namespace {

/// Each helper may need several hundred megabytes.
constexpr int MostIdleCores = 8;

} // namespace

unsigned idleCores() {
  const int Allowed = static_cast<int>(usableCores());
  // The fourth field counts the threads that run now, on the whole node. Other
  // ranks and their helpers are among them, and so is this thread.
  int Running = 1;
  if (Expected<std::string> Load = readFile("/proc/loadavg")) {
    double Average = 0;
    std::istringstream(*Load) >> Average >> Average >> Average >> Running;
  }
  // That reads a file, and a launch may be waiting.
  static constinit std::atomic<int> Online = 0;
  if (Online == 0)
    Online = static_cast<int>(std::thread::hardware_concurrency());
  return std::clamp(std::min(Allowed - 1, Online - Running), 1, MostIdleCores);
}

Background::Background(const Options &Opts, Log &Messages, DiskCache &Cache)
    : Opts(Opts), Messages(Messages), Cache(Cache) {}

void Background::forgetParent() {
  if (std::exchange(Generation, forkGeneration()) == forkGeneration())
    return;
  Waiting.clear();
  Running.clear();
  Sought.clear();
  Planned.clear();
  Liftings.clear();
  Workers = 0;
}

unsigned Background::mostWorkers() const {
  if (Opts.AsyncThreads != 0)
    return Opts.AsyncThreads;
  return UsesIdleCores ? idleCores() : 1;
}

void Background::leave(PlannedCompiles Kernel, double GpuMs) {
  UsesIdleCores = true;
  auto Lock = lockRuntime();
  forgetParent();
  Planned.emplace(GpuMs, std::move(Kernel));
}

void Background::leave(Compilation &Job) {
  auto Lock = lockRuntime();
  forgetParent();
  Sought.insert(&Job);
}

void Background::leaveLifting(std::string_view Ptx, std::string Encoded) {
  UsesIdleCores = true;
  auto Lock = lockRuntime();
  forgetParent();
  auto Same = std::ranges::find_if(Liftings, [&](const LeftoverImage &Image) {
    return Image.Ptx.data() == Ptx.data();
  });
  (Same != Liftings.end() ? *Same
                          : Liftings.emplace_back(LeftoverImage{Ptx, {}}))
      .Kernels.push_back(std::move(Encoded));
}

void Background::add(Compilation &Job, bool UseIdleCores) {
  if (UseIdleCores)
    UsesIdleCores = true;
  unsigned Most = mostWorkers();
  auto Lock = lockRuntime();
  forgetParent();
  Waiting.push_back(&Job);
  if (Workers >= Most)
    return;
  ++Workers;
  Lock.unlock();
  // Out of threads, a stall is better than never compiling.
  if (!runDetached([this] { work(); }))
    work();
}

Compilation *Background::next(Compilation *Finished) {
  auto Lock = lockRuntime();
  Ended += std::erase(Running, Finished);
  // The worker that runs such a compile will come back for the others.
  const bool IsDisturbed = std::ranges::any_of(Running, &Compilation::disturbs);
  auto First = Waiting.end();
  for (auto Job = Waiting.begin(); Job != Waiting.end(); ++Job)
    if (!(IsDisturbed && (*Job)->disturbs()) &&
        (First == Waiting.end() || (*Job)->priority() > (*First)->priority()))
      First = Job;
  if (First == Waiting.end()) {
    --Workers;
    return nullptr;
  }
  Running.push_back(*First);
  Waiting.erase(First);
  return Running.back();
}

void Background::work() {
  for (Compilation *Job = next(nullptr); Job; Job = next(Job)) {
    try {
      Job->finish();
    } catch (const std::exception &Problem) {
      Messages.warn("background", std::string("a background compile ended: ") +
                                      Problem.what());
    }
  }
}

Leftovers Background::takeLeftovers() {
  std::vector<std::pair<double, Compilation *>> Unfinished;
  Leftovers Left;
  {
    auto Lock = lockRuntime();
    forgetParent();
    Sought.insert(Running.begin(), Running.end());
    Sought.insert(Waiting.begin(), Waiting.end());
    for (Compilation *Job : std::exchange(Sought, {}))
      if (Job->request().Persistent && Job->isWhole() && !Job->ready())
        Unfinished.emplace_back(Job->priority(), Job);
    Waiting.clear();
    for (auto &[GpuMs, Kernel] : Planned)
      Left.Planned.push_back(std::move(Kernel));
    Planned.clear();
    Left.Liftings = std::exchange(Liftings, {});
  }
  std::ranges::sort(Unfinished, std::greater());
  for (auto [Priority, Job] : Unfinished)
    Left.Unfinished.push_back({Job->request().Request, Job->label()});
  return Left;
}

void Background::handOver() {
  Leftovers Left = takeLeftovers();
  if ((Left.Unfinished.empty() && Left.Planned.empty() &&
       Left.Liftings.empty()) ||
      !Cache.create())
    return;
  Left.Threads = mostWorkers();
  Left.Owner = cache::ownerName();

  Descriptor Input(memfd_create("proteus-leftovers", MFD_CLOEXEC));
  // The PTX of a program that is linked with -rdc may have many megabytes.
  bool IsWhole = true;
  auto Write = [&](std::string_view Part) {
    IsWhole = IsWhole && writeAll(Input.get(), Part);
  };
  wire::Writer Out(Write);
  Out(Left);
  Write(Out.take());
  if (!IsWhole)
    return;
  lseek(Input.get(), 0, SEEK_SET);
  Expected<pid_t> Started = startDetached(
      {installedPath("bin/proteus"), "cache", "fill"}, {Input.get(), -1, -1},
      {"PROTEUS_CACHE_DIR=" + Cache.folder()});
  if (!Started)
    Messages.debug(Started.message());
}

} // namespace proteus
