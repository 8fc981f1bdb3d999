// The libProteusPass.so of a wheel. It loads the real plugin, which finds LLVM
// and Clang in the process. Under -flto that is a linker, which lacks Clang.

#include "llvm/Plugins/PassPlugin.h"

#include <cstdio>
#include <dlfcn.h>
#include <string>

namespace {

void *openPlugin() noexcept {
  Dl_info Own{};
  dladdr(reinterpret_cast<void *>(&openPlugin), &Own);
  std::string Path = Own.dli_fname;
  Path = Path.substr(0, Path.rfind('/') + 1) + "libProteusPassBody.so";
  void *Opened = dlopen(Path.c_str(), RTLD_NOW);
  if (!Opened && dlopen(PROTEUS_CLANG_SONAME, RTLD_LAZY | RTLD_GLOBAL))
    Opened = dlopen(Path.c_str(), RTLD_NOW);
  if (!Opened)
    std::fprintf(stderr, "proteus: error: the plugin needs Clang 22: %s\n",
                 dlerror());
  return Opened;
}

/// Opened at load, since -fplugin counts on the plugin's constructors alone.
void *const Plugin = openPlugin();

} // namespace

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT llvm::PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  if (!Plugin)
    return {}; // LLVM refuses this for its version.
  return reinterpret_cast<decltype(&llvmGetPassPluginInfo)>(
      dlsym(Plugin, "llvmGetPassPluginInfo"))();
}
