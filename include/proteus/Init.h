// Switches for the whole process. They do nothing in a program that does not
// link libproteus.so.

#ifndef PROTEUS_INIT_H
#define PROTEUS_INIT_H

#include <string>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" __attribute__((weak, visibility("default"))) void
__proteus_set_enabled(bool Enabled);
extern "C" __attribute__((weak, visibility("default"))) void
__proteus_add_pass_plugin(const char *Path, const char *Pipeline);
extern "C" __attribute__((weak, visibility("default"))) void
__proteus_clear_pass_plugins();
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace proteus {

/// Undoes disable(). It does not override PROTEUS_DISABLE.
inline void enable() {
  if (__proteus_set_enabled)
    __proteus_set_enabled(true);
}

/// From now on, calls and launches run ahead-of-time code.
inline void disable() {
  if (__proteus_set_enabled)
    __proteus_set_enabled(false);
}

/// Later compiles load the LLVM pass plugin at \p Path, and run the textual
/// \p Pipeline after their own. Variants that exist already stay as they are.
inline void registerJITPassPlugin(const std::string &Path,
                                  const std::string &Pipeline) {
  if (__proteus_add_pass_plugin)
    __proteus_add_pass_plugin(Path.c_str(), Pipeline.c_str());
}

/// Later compiles load no plugin.
inline void clearJITPassPlugins() {
  if (__proteus_clear_pass_plugins)
    __proteus_clear_pass_plugins();
}

/// The runtime starts and stops by itself, so these do nothing.
inline void init() {}
inline void finalize() {}

} // namespace proteus

#endif
