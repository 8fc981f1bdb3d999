// Switches for the whole process. They do nothing in a program that does not
// link libproteus.so.

#ifndef PROTEUS_INIT_H
#define PROTEUS_INIT_H

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" __attribute__((weak, visibility("default"))) void
__proteus_set_enabled(bool Enabled);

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

/// The runtime starts and stops by itself, so these do nothing.
inline void init() {}
inline void finalize() {}

} // namespace proteus

#endif
