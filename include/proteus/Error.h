// What the source modules and the Program API throw.

#ifndef PROTEUS_ERROR_H
#define PROTEUS_ERROR_H

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>

#define PROTEUS_EXPORT __attribute__((visibility("default")))

namespace proteus {

enum class ErrorKind {
  InvalidArgument, ///< The call cannot work as it was made.
  Runtime,         ///< Something is missing or closed, or the driver failed.
  Compiler,        ///< A compiler or a linker refused the code.
  MissingKey,      ///< A cache lacks the entry.
};

class PROTEUS_EXPORT Error : public std::runtime_error {
public:
  /// what() is \p Message, then \p Log from the next line on.
  Error(ErrorKind Kind, const std::string &Message, std::string_view Log = {});
  ~Error() override;

  ErrorKind kind() const noexcept { return Kind; }
  /// The compiler's output, or nothing.
  std::string log() const { return what() + LogStart; }

private:
  ErrorKind Kind;
  std::size_t LogStart;
};

/// Prints \p Message and aborts. Proteus itself never calls it.
[[noreturn]] inline void reportFatalError(std::string_view Message) {
  std::fprintf(stderr, "proteus: fatal error: %.*s\n",
               static_cast<int>(Message.size()), Message.data());
  std::abort();
}

} // namespace proteus

#endif
