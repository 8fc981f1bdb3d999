#include "support/Parallel.h"

#include "support/Resources.h"
#include "support/Signals.h"
#include "support/SlowPath.h"

#include <cstdlib>
#include <future>
#include <link.h>
#include <span>
#include <thread>

namespace proteus {
namespace {

/// Whether one library or executable defines both. Unlike dladdr, this does not
/// wait for a constructor that another thread runs.
bool areInOneObject(auto *First, auto *Second) {
  std::pair Both(reinterpret_cast<uintptr_t>(First),
                 reinterpret_cast<uintptr_t>(Second));
  auto HoldsBoth = [](dl_phdr_info *Object, size_t, void *Data) -> int {
    auto Holds = [&](uintptr_t Address) {
      return std::ranges::any_of(
          std::span(Object->dlpi_phdr, Object->dlpi_phnum),
          [&](const Elf64_Phdr &Part) {
            return Address - Object->dlpi_addr - Part.p_vaddr < Part.p_memsz;
          });
    };
    const auto [One, Other] = *static_cast<decltype(Both) *>(Data);
    return Holds(One) && Holds(Other);
  };
  return dl_iterate_phdr(HoldsBoth, &Both) != 0;
}

/// A program's own operator new may have no lock. That of a C++ library is safe
/// on any thread, and so is one that comes with a malloc.
bool mayAllocateOnAnyThread() {
  auto IsSafe = [](auto *Operator) {
    return areInOneObject(Operator, &std::get_new_handler) ||
           areInOneObject(Operator, &malloc);
  };
  return IsSafe(static_cast<void *(*)(size_t)>(::operator new)) &&
         IsSafe(static_cast<void (*)(void *)>(::operator delete));
}

} // namespace

void runInParallel(const std::vector<std::function<void()>> &Tasks,
                   size_t Threads) {
  std::atomic<size_t> Next = 0;
  auto Work = [&] {
    for (size_t Index = Next++; Index < Tasks.size(); Index = Next++)
      Tasks[Index]();
  };
  std::vector<std::future<void>> Others;
  if (Threads > 1 && !mayAllocateOnAnyThread())
    Threads = 1;
  while (Others.size() + 1 < std::min(Threads, Tasks.size())) {
    BlockedSignals Blocked;
    // Out of threads, this one does the work.
    Others.push_back(
        std::async(std::launch::async | std::launch::deferred, Work));
  }
  Work();
  for (std::future<void> &Other : Others)
    Other.get();
}

bool runDetached(std::function<void()> Task) try {
  if (!mayAllocateOnAnyThread())
    return false;
  BlockedSignals Blocked;
  std::thread([Task = std::move(Task)] {
    markRuntimeThread();
    try {
      Task();
    } catch (const std::bad_alloc &) {
      warnOutOfMemory();
    }
  }).detach();
  return true;
} catch (const std::system_error &) {
  return false;
}

} // namespace proteus
