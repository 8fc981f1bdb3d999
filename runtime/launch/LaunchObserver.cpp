#include "launch/LaunchObserver.h"

#include "format/Version.h"

#include <dlfcn.h>

namespace proteus {
namespace {

LaunchObserver *askInjectedLibrary() {
  const std::string Path = environmentValue("CUDA_INJECTION64_PATH");
  // The driver loads the library when it starts.
  if (Path.empty() || !Driver::get())
    return nullptr;
  void *Library = dlopen(Path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  void *Entry = Library ? dlsym(Library, "__proteus_observer") : nullptr;
  return Entry
             ? reinterpret_cast<decltype(&__proteus_observer)>(Entry)(buildId())
             : nullptr;
}

} // namespace

LaunchObserver *launchObserver() {
  static LaunchObserver *const Found = askInjectedLibrary();
  return Found;
}

} // namespace proteus
