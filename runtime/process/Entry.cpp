// What programs call in libproteus.so, apart from launches.

#include "Guarded.h"
#include "Runtime.h"
#include "client/PassPlugins.h"
#include "host/HostFunction.h"
#include "program/ProcessServices.h"
#include "proteus/ABI.h"
#include "proteus/Init.h"
#include "support/OwnStack.h"
#include "support/Signals.h"
#include "support/SlowPath.h"
#if PROTEUS_CUDA_MAJOR
#include "launch/Registry.h"
#include "launch/Timeline.h"
#endif

#include <bit>
#include <pthread.h>
#include <sys/syscall.h>
#include <thread>
#include <unistd.h>

using namespace proteus;

namespace {

constexpr std::chrono::seconds LongestFinish(2);

/// False if that cannot be arranged. The thread is no std::thread, which would
/// use the program's operator new.
bool exitSoon(intptr_t Status) {
  auto Exit = [](void *Given) -> void * {
    std::this_thread::sleep_for(LongestFinish);
    syscall(SYS_exit_group, Given);
    return nullptr;
  };
  const BlockedSignals Blocked;
  pthread_t Unused{};
  return pthread_create(&Unused, nullptr, Exit,
                        std::bit_cast<void *>(Status)) == 0;
}

/// An annotated malloc may be called before this library's constructors.
/// Without volatile, Clang would run this one at build time.
constinit volatile bool Started = false;
__attribute__((constructor)) void start() { Started = true; }

/// Runs after the destructors of every library that depends on this one.
__attribute__((destructor)) void finish() {
  guarded([] {
    SlowPath Guard;
    // A program that called nothing annotated gets an empty report.
    if (Runtime::existing() || secure_getenv("PROTEUS_REPORT"))
      onOwnStack([] { Runtime::get().finish(); });
  });
}

} // namespace

void proteus::finishBeforeExit(std::optional<int> Status) noexcept {
  guarded([&] {
    SlowPath Guard;
    Runtime *Self = Runtime::existing();
    if (!Self || Guard.nested() || !Self->mayFinishEarly())
      return;
    // The caller may be a watchdog, and the program stuck with a lock.
    if (Status && !exitSoon(*Status))
      return;
    onOwnStack([&] {
#if PROTEUS_CUDA_MAJOR
      collectTimes();
#endif
      Self->finish();
    });
  });
}

void __proteus_exiting() noexcept { finishBeforeExit(std::nullopt); }

void __proteus_set_enabled(bool Enabled) {
  guarded([&] {
    onOwnStack([&] { processServices().setEnabled(Enabled); });
    forgetHostVariants();
  });
}

void __proteus_add_pass_plugin(const char *Path, const char *Pipeline) {
  guarded([&] {
    onSlowPath([&] {
      if (Status Added = addPassPlugin(Path, Pipeline); !Added)
        processServices().log().fail(
            std::string("plugin ") + Path,
            Added.message() +
                "; give registerJITPassPlugin the path of an LLVM pass plugin",
            "compiling without it");
    });
  });
}

void __proteus_clear_pass_plugins() { clearPassPlugins(); }

void *__proteus_host_variant(proteus::abi::HostFunction *Function,
                             void *const *Args) noexcept {
  return guarded([&] {
    return Started ? findHostVariant(*Function, Args, processServices)
                   : nullptr;
  });
}

void __proteus_release(const void *File) noexcept {
  guarded([&] { releaseHostFunctions(File); });
#if PROTEUS_CUDA_MAJOR
  guarded([&] { releaseKernels(File); });
#endif
}
