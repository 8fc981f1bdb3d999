// Libraries opened at run time.
//
// The compilers' functions are declared where they are used rather than taken
// from their headers, since the toolkit in use may be newer than the one that
// Proteus was built with, and have more of them.

#ifndef PROTEUS_PROGRAM_SHAREDLIBRARY_H
#define PROTEUS_PROGRAM_SHAREDLIBRARY_H

#include "proteus/Error.h"
#include "support/Expected.h"

#include <compare>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace proteus {

struct LibraryVersion {
  int Major = 0, Minor = 0;

  auto operator<=>(const LibraryVersion &) const = default;
  std::string text() const {
    return std::to_string(Major) + '.' + std::to_string(Minor);
  }
  /// Throws if this version of \p Library is before \p First.
  void require(LibraryVersion First, const std::string &Library,
               const std::string &Feature) const;
};

/// Open while a copy lives. Its symbols stay out of the global scope.
class SharedLibrary {
public:
  /// Opens a library that stays until the process ends.
  static Expected<SharedLibrary> openForGood(const std::string &Path);
  /// Whether the process has the library \p Name, which then stays likewise.
  static bool keepIfOpen(const std::string &Name);
  /// Opens a private copy of the library whose bytes are \p Image.
  static Expected<SharedLibrary> openImage(std::string_view Image);

  /// Searches it and the libraries that it needs. Null if there is none.
  void *find(const char *Symbol) const;
  /// Searches it alone.
  void *findOwn(const char *Symbol) const;

private:
  explicit SharedLibrary(void *Opened);

  std::shared_ptr<void> Handle;
};

/// Opens the toolkit's library \p Name, at \p Path, or throws.
SharedLibrary openToolkitLibrary(const std::string &Name,
                                 const std::string &Path);

/// That of the CUDA driver, if there is one. It does not start the driver.
std::optional<LibraryVersion> driverVersion();

/// A function that returns a status. Calling one that the library lacks throws.
template <typename... ArgTs> class Imported {
public:
  Imported(const SharedLibrary &Library, const char *Name)
      : Name(Name),
        Address(reinterpret_cast<int (*)(ArgTs...)>(Library.find(Name))) {}

  explicit operator bool() const { return Address != nullptr; }
  int operator()(ArgTs... Args) const {
    if (!Address)
      throw Error(ErrorKind::Runtime, std::string("the CUDA toolkit lacks ") +
                                          Name + "; use a newer one");
    return Address(Args...);
  }

private:
  const char *Name;
  int (*Address)(ArgTs...);
};

/// The pair of functions by which a CUDA compiler hands out a result or a log.
class ImportedBuffer {
public:
  ImportedBuffer(const SharedLibrary &Library, const char *SizeName,
                 const char *ReadName)
      : Size(Library, SizeName), Read(Library, ReadName) {}

  /// Empty if \p Handle has nothing.
  std::string bytes(void *Handle) const;
  /// The same, up to the first NUL.
  std::string text(void *Handle) const;

private:
  Imported<void *, size_t *> Size;
  Imported<void *, char *> Read;
};

} // namespace proteus

#endif
