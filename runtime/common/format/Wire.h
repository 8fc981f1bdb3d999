// The byte encoding of payloads, requests and results.
//
// Numbers are little-endian at their own width. Strings and vectors start with
// a 32-bit count. A struct takes part by listing its members once, for both
// directions:
//
//   static void fields(auto &S, auto &Visit) { Visit(S.Name, S.Size); }

#ifndef PROTEUS_FORMAT_WIRE_H
#define PROTEUS_FORMAT_WIRE_H

#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace proteus::wire {

template <typename T>
concept Number = std::is_arithmetic_v<T> || std::is_enum_v<T>;

class Writer {
public:
  using Sink = std::function<void(std::string_view)>;

  /// With a \p Drain, each long string goes there uncopied, after the bytes
  /// before it. `take` then gives only what follows the last.
  explicit Writer(Sink Drain = nullptr) : Drain(std::move(Drain)) {}
  void operator()(const auto &...Values) { (put(Values), ...); }
  std::string take() { return std::exchange(Bytes, {}); }

private:
  void append(std::string_view Text) {
    constexpr size_t Long = size_t{64} << 10;
    if (Text.size() >= Long && Drain) {
      Drain(take());
      return Drain(Text);
    }
    // Without room behind it, the next value would have it copied again.
    if (Text.size() >= Long)
      Bytes.reserve(Bytes.size() + Text.size() + Long);
    Bytes.append(Text);
  }
  template <typename T> void put(const T &Value) {
    if constexpr (Number<T>) {
      Bytes.append(reinterpret_cast<const char *>(&Value), sizeof Value);
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      put(static_cast<uint32_t>(Value.size()));
      append(Value);
    } else {
      T::fields(Value, *this);
    }
  }
  template <typename T> void put(const std::vector<T> &Values) {
    put(static_cast<uint32_t>(Values.size()));
    for (const T &Value : Values)
      put(Value);
  }
  template <typename T, size_t N> void put(const std::array<T, N> &Values) {
    for (const T &Value : Values)
      put(Value);
  }

  Sink Drain;
  std::string Bytes;
};

/// Safe on any input. String views that it fills point into the input.
class Reader {
public:
  explicit Reader(std::string_view Bytes) : Rest(Bytes) {}
  void operator()(auto &...Values) { (get(Values), ...); }
  bool ok() const { return Ok; }
  std::string_view rest() const { return Rest; }

private:
  std::string_view take(size_t Size) {
    Ok = Ok && Size <= Rest.size();
    if (!Ok)
      return {};
    std::string_view Taken = Rest.substr(0, Size);
    Rest.remove_prefix(Size);
    return Taken;
  }
  uint32_t count() {
    uint32_t Count = 0;
    get(Count);
    return Count;
  }

  template <typename T> void get(T &Value) {
    if constexpr (std::is_same_v<T, bool>) {
      std::string_view Byte = take(1);
      Value = Ok && Byte[0] != 0;
    } else if constexpr (Number<T>) {
      if (std::string_view Bytes = take(sizeof Value); Ok)
        std::memcpy(&Value, Bytes.data(), sizeof Value);
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      Value = take(count());
    } else {
      T::fields(Value, *this);
    }
  }
  template <typename T> void get(std::vector<T> &Values) {
    Values.clear();
    for (uint32_t Left = count(); Left != 0 && Ok; --Left)
      get(Values.emplace_back());
  }
  template <typename T, size_t N> void get(std::array<T, N> &Values) {
    for (T &Value : Values)
      get(Value);
  }

  std::string_view Rest;
  bool Ok = true;
};

std::string encode(const auto &...Values) {
  Writer Out;
  Out(Values...);
  return Out.take();
}

/// Fails unless \p Bytes hold exactly one T.
template <typename T> std::optional<T> decode(std::string_view Bytes) {
  T Value{};
  Reader In(Bytes);
  In(Value);
  if (!In.ok() || !In.rest().empty())
    return std::nullopt;
  return Value;
}

} // namespace proteus::wire

#endif
