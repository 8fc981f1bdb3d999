// JSON for reports and tuning files. The runtime links no LLVM, so it cannot
// use llvm::json.

#ifndef PROTEUS_SUPPORT_JSON_H
#define PROTEUS_SUPPORT_JSON_H

#include "support/Expected.h"

#include <concepts>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace proteus::json {

class Value;
using Array = std::vector<Value>;
/// Members keep their order.
using Object = std::vector<std::pair<std::string, Value>>;

class Value {
public:
  Value() = default;
  Value(bool Truth) : Data(Truth) {}
  Value(double Number) : Data(Number) {}
  Value(std::integral auto Number) : Data(static_cast<double>(Number)) {}
  Value(const char *Text) : Data(std::string(Text)) {}
  Value(std::string Text) : Data(std::move(Text)) {}
  Value(Array Items) : Data(std::move(Items)) {}
  Value(Object Members) : Data(std::move(Members)) {}

  /// Null unless this holds a T: bool, double, std::string, Array or Object.
  template <typename T> const T *as() const { return std::get_if<T>(&Data); }
  bool isNull() const { return Data.index() == 0; }
  /// The member \p Name, or a null value.
  const Value &operator[](std::string_view Name) const;

  /// Where a parsed value starts, from 1.
  unsigned Line = 0, Column = 0;

private:
  std::variant<std::monostate, bool, double, std::string, Array, Object> Data;
};

/// Takes a byte-order mark and any line ends. A failure starts "LINE:COLUMN: ".
Expected<Value> parse(std::string_view Text);

/// Indented, with a final newline.
std::string print(const Value &Root);

} // namespace proteus::json

#endif
