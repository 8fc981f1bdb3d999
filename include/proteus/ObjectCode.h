// Compiled device code.

#ifndef PROTEUS_OBJECTCODE_H
#define PROTEUS_OBJECTCODE_H

#include <proteus/Kernel.h>

#include <map>
#include <memory>
#include <string>

namespace proteus {

enum class ObjectKind { Cubin, Ptx, LtoIr, Fatbin, Object, Library };

/// From name expressions, such as "scale<float>", to mangled names.
using SymbolMap = std::map<std::string, std::string>;

namespace detail {
struct ObjectState;
} // namespace detail

/// Immutable, cheap to copy, and safe on any thread.
class PROTEUS_EXPORT ObjectCode {
public:
  ObjectCode(ObjectKind Kind, std::string Code, std::string Name = {},
             SymbolMap Symbols = {}, std::string Log = {});
  /// The file is read when its bytes are first needed.
  static ObjectCode fromFile(ObjectKind Kind, const std::string &Path,
                             std::string Name = {}, SymbolMap Symbols = {});

  ObjectCode(const ObjectCode &) = default;
  ObjectCode &operator=(const ObjectCode &) = default;

  ObjectKind kind() const;
  /// PTX has no NUL at its end.
  const std::string &code() const;
  /// Empty unless it came from fromFile().
  const std::string &path() const;
  const std::string &name() const;
  const SymbolMap &symbols() const;
  /// What the compiler said when it made this code.
  const std::string &log() const;

  /// Loads a cubin, PTX or a fat binary, once. \p Name is a key of symbols(),
  /// or else the kernel's own symbol.
  Kernel getKernel(const std::string &Name) const;
  /// Loads the code likewise, and gives its CUlibrary.
  void *handle() const;

private:
  std::shared_ptr<detail::ObjectState> State;
};

} // namespace proteus

#endif
