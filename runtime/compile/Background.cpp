#include "compile/Background.h"

#include "format/Wire.h"
#include "support/Files.h"
#include "support/Install.h"
#include "support/Signals.h"
#include "support/Subprocess.h"

#include <sys/mman.h>
#include <thread>
#include <unistd.h>

namespace proteus {
namespace {

/// Bounds how long a process outlives the job.
constexpr size_t MaxLeftovers = 16;

} // namespace

Background::Background(const Options &Opts, Log &Messages,
                       const DiskCache &Cache)
    : Opts(Opts), Messages(Messages), Cache(Cache) {}

void Background::forgetParent() {
  if (std::exchange(Generation, forkGeneration()) == forkGeneration())
    return;
  Waiting.clear();
  Running.clear();
  Workers = 0;
}

void Background::add(Compilation &Job) {
  auto Lock = lockRuntime();
  forgetParent();
  Waiting.push_back(&Job);
  if (Workers >= std::max(Opts.AsyncThreads, 1U))
    return;
  ++Workers;
  Lock.unlock();
  try {
    BlockedSignals Blocked;
    std::thread([this] { work(); }).detach();
  } catch (const std::system_error &) {
    // Out of threads: a stall is better than never compiling.
    work();
  }
}

Compilation *Background::next(Compilation *Finished) {
  auto Lock = lockRuntime();
  std::erase(Running, Finished);
  if (Waiting.empty()) {
    --Workers;
    return nullptr;
  }
  auto Hottest = std::ranges::max_element(Waiting, {}, &Compilation::heat);
  Running.push_back(*Hottest);
  Waiting.erase(Hottest);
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

void Background::handOver() {
  std::vector<std::pair<uint64_t, Compilation *>> Unfinished;
  {
    auto Lock = lockRuntime();
    forgetParent();
    for (const auto *Jobs : {&Running, &Waiting})
      for (Compilation *Job : *Jobs)
        if (Job->order().Persistent && !Job->ready())
          Unfinished.emplace_back(Job->heat(), Job);
    Waiting.clear();
  }
  if (Unfinished.empty() || !Opts.UseStoredCache)
    return;
  std::ranges::sort(Unfinished, std::greater());
  Unfinished.resize(std::min(Unfinished.size(), MaxLeftovers));
  std::vector<LeftoverCompile> Leftovers;
  Leftovers.reserve(Unfinished.size());
  for (auto [Heat, Job] : Unfinished)
    Leftovers.push_back({Job->order().Request, Job->label()});

  Descriptor Input(memfd_create("proteus-leftovers", MFD_CLOEXEC));
  if (!writeAll(Input.get(), wire::encode(Leftovers)))
    return;
  lseek(Input.get(), 0, SEEK_SET);
  Expected<pid_t> Started = startDetached(
      {installedPath("bin/proteus"), "cache", "fill"}, {Input.get(), -1, -1},
      {"PROTEUS_CACHE_DIR=" + Cache.folder()});
  if (!Started)
    Messages.debug(Started.message());
}

} // namespace proteus
