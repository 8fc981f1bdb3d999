#include "support/Parallel.h"

#include "support/Resources.h"
#include "support/Signals.h"
#include "support/SlowPath.h"

#include <cstdlib>
#include <dlfcn.h>
#include <future>
#include <link.h>
#include <span>
#include <thread>

namespace proteus {
namespace {

/// Whether one library or executable holds both. dladdr would search their
/// symbols one by one, at every start.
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

/// An executable with a fixed address has a stub of its own for each function
/// of a library whose address it takes.
bool isStub(auto *Function) {
  Dl_info Unused;
  Elf64_Sym *Symbol = nullptr;
  dladdr1(reinterpret_cast<void *>(Function), &Unused,
          reinterpret_cast<void **>(&Symbol), RTLD_DL_SYMENT);
  return Symbol && Symbol->st_shndx == SHN_UNDEF;
}

constinit bool HasSafeAllocator = false;

/// The operators of a C++ library are safe on any thread, and so are those that
/// come with a malloc. Later than at load, the loader's lock may be held by a
/// thread that is stuck, or that a fork has left behind.
__attribute__((constructor(101))) void checkAllocator() {
  auto IsSafe = [](auto *Operator) {
    return areInOneObject(Operator, &std::get_new_handler) ||
           isStub(Operator) ||
           (areInOneObject(Operator, &malloc) && !isStub(&malloc));
  };
  HasSafeAllocator = IsSafe(static_cast<void *(*)(size_t)>(::operator new)) &&
                     IsSafe(static_cast<void *(*)(size_t)>(::operator new[])) &&
                     IsSafe(static_cast<void (*)(void *)>(::operator delete));
}

} // namespace

bool mayStartThreads() { return HasSafeAllocator; }

void runInParallel(const std::vector<std::function<void()>> &Tasks,
                   size_t Threads) {
  std::atomic<size_t> Next = 0;
  auto Work = [&] {
    for (size_t Index = Next++; Index < Tasks.size(); Index = Next++)
      Tasks[Index]();
  };
  std::vector<std::future<void>> Others;
  if (!mayStartThreads())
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
  if (!mayStartThreads())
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
