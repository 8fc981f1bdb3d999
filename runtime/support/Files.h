#ifndef PROTEUS_SUPPORT_FILES_H
#define PROTEUS_SUPPORT_FILES_H

#include "support/Expected.h"

#include <string>
#include <string_view>

namespace proteus {

/// Owns a file descriptor.
class Descriptor {
public:
  explicit Descriptor(int Fd = -1) : Fd(Fd) {}
  Descriptor(Descriptor &&Other) noexcept : Fd(std::exchange(Other.Fd, -1)) {}
  Descriptor &operator=(Descriptor &&Other) noexcept {
    std::swap(Fd, Other.Fd);
    return *this;
  }
  ~Descriptor();

  int get() const { return Fd; }
  explicit operator bool() const { return Fd >= 0; }

private:
  int Fd;
};

Expected<std::string> readFile(const std::string &Path);

/// Makes missing folders, and replaces \p Path in one step.
Status writeFile(const std::string &Path, std::string_view Bytes);

/// \p Path against the working directory, if it is relative.
std::string absolutePath(const std::string &Path);

/// \p Pattern with the process id for each "%p".
std::string expandProcessId(std::string Pattern);

} // namespace proteus

#endif
