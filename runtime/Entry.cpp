// What programs call in libproteus.so. No exception leaves these functions:
// when memory runs out, the program goes on with ahead-of-time code.

#include "Runtime.h"
#include "core/Detour.h"
#include "host/HostFunction.h"
#include "proteus/ABI.h"
#include "proteus/Init.h"

using namespace proteus;

namespace {

template <typename Work> auto guarded(Work Run) noexcept -> decltype(Run()) {
  try {
    return Run();
  } catch (const std::exception &) {
    return decltype(Run())();
  }
}

/// Runs after the destructors of every library that depends on this one.
__attribute__((destructor)) void finish() {
  guarded([] {
    Detour Guard;
    // A program that called nothing annotated gets an empty report.
    if (Runtime::existing() || secure_getenv("PROTEUS_REPORT"))
      Runtime::get().finish();
  });
}

} // namespace

void __proteus_set_enabled(bool Enabled) {
  guarded([&] {
    Runtime::get().setEnabled(Enabled);
    forgetHostVariants();
  });
}

void *__proteus_host_variant(proteus::abi::HostFunction *Function,
                             void *const *Args) noexcept {
  return guarded([&] { return findHostVariant(*Function, Args); });
}

void __proteus_release(const void *File) noexcept {
  releaseHostFunctions(File);
}
