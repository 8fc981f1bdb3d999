#ifndef PROTEUS_CORE_DETOUR_H
#define PROTEUS_CORE_DETOUR_H

namespace proteus {

/// Spans a slow path taken inside one of the application's calls, which must
/// not notice: errno and the floating-point state come back as they were, no
/// floating-point trap fires, and the thread is not cancelled on the way.
class Detour {
public:
  Detour();
  Detour(const Detour &) = delete;
  Detour &operator=(const Detour &) = delete;
  ~Detour();

  /// Whether the runtime itself made this call, through an annotated malloc,
  /// say, or a signal handler interrupted it.
  bool nested() const { return Nested; }

private:
  int Errno;
  unsigned FloatState;
  int CancelState = 0;
  bool Nested;
};

} // namespace proteus

#endif
