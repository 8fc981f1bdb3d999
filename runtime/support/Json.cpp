#include "support/Json.h"

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>

namespace proteus::json {
namespace {

// The characters that have a short escape, and the letters that stand for them.
constexpr std::string_view Escaped = "\"\\\b\f\n\r\t/";
constexpr std::string_view EscapeLetters = "\"\\bfnrt/";

void appendUtf8(std::string &Out, uint32_t Point) {
  constexpr std::array<uint32_t, 4> Lead = {0, 0xc0, 0xe0, 0xf0};
  int Trailing = (Point >= 0x80) + (Point >= 0x800) + (Point >= 0x10000);
  Out += static_cast<char>(Lead[Trailing] | (Point >> (6 * Trailing)));
  while (Trailing-- > 0)
    Out += static_cast<char>(0x80 | ((Point >> (6 * Trailing)) & 0x3f));
}

/// Recursive descent. After the first error it sees no more input.
class Parser {
public:
  explicit Parser(std::string_view Text) : Rest(Text) {
    take("\xef\xbb\xbf");
    LineStart = Rest.begin();
  }

  Expected<Value> document() {
    Value Root = value(0);
    skipSpaces();
    if (!Rest.empty())
      fail("unexpected text after the value");
    if (Error)
      return *Error;
    return Root;
  }

private:
  static constexpr unsigned MaxDepth = 100;

  unsigned column() const { return Rest.begin() - LineStart + 1; }

  void fail(const std::string &What) {
    if (!Error)
      Error = Failure{std::to_string(Line) + ":" + std::to_string(column()) +
                      ": " + What};
    Rest.remove_prefix(Rest.size());
  }

  bool take(std::string_view Word) {
    if (!Rest.starts_with(Word))
      return false;
    Rest.remove_prefix(Word.size());
    return true;
  }

  void skipSpaces() {
    while (true) {
      if (take("\r\n") || take("\n") || take("\r")) {
        ++Line;
        LineStart = Rest.begin();
      } else if (!take(" ") && !take("\t")) {
        return;
      }
    }
  }

  bool takeToken(std::string_view Word) {
    skipSpaces();
    return take(Word);
  }

  Value value(unsigned Depth) {
    skipSpaces();
    const unsigned StartLine = Line, StartColumn = column();
    Value Parsed;
    if (Depth > MaxDepth)
      fail("the value is nested too deeply");
    else if (take("{"))
      Parsed = object(Depth + 1);
    else if (take("["))
      Parsed = array(Depth + 1);
    else if (take("\""))
      Parsed = string();
    else if (take("true"))
      Parsed = true;
    else if (take("false"))
      Parsed = false;
    else if (!take("null"))
      Parsed = number();
    Parsed.Line = StartLine;
    Parsed.Column = StartColumn;
    return Parsed;
  }

  Object object(unsigned Depth) {
    Object Members;
    if (takeToken("}"))
      return Members;
    do {
      if (!takeToken("\""))
        fail("expected a name in double quotes");
      std::string Name = string();
      if (!takeToken(":"))
        fail("expected ':'");
      Members.emplace_back(std::move(Name), value(Depth));
    } while (takeToken(","));
    if (!take("}"))
      fail("expected ',' or '}'");
    return Members;
  }

  Array array(unsigned Depth) {
    Array Items;
    if (takeToken("]"))
      return Items;
    do
      Items.push_back(value(Depth));
    while (takeToken(","));
    if (!take("]"))
      fail("expected ',' or ']'");
    return Items;
  }

  double number() {
    std::string_view Digits =
        Rest.substr(0, Rest.find_first_not_of("+-.0123456789eE"));
    double Number = 0;
    auto [End, Problem] = std::from_chars(Digits.begin(), Digits.end(), Number);
    if (Problem == std::errc::result_out_of_range)
      fail("the number is out of range");
    else if (Problem != std::errc())
      fail("expected a value");
    else
      Rest.remove_prefix(End - Digits.begin());
    return Number;
  }

  std::string string() {
    std::string Text;
    while (!take("\"")) {
      if (Rest.empty() || static_cast<unsigned char>(Rest[0]) < ' ') {
        fail("the string has no closing quote");
        break;
      }
      if (take("\\u")) {
        appendUtf8(Text, codePoint());
      } else if (take("\\")) {
        Text += shortEscape();
      } else {
        Text += Rest[0];
        Rest.remove_prefix(1);
      }
    }
    return Text;
  }

  char shortEscape() {
    for (size_t I = 0; I < Escaped.size(); ++I)
      if (take(EscapeLetters.substr(I, 1)))
        return Escaped[I];
    fail("unknown escape");
    return '\0';
  }

  uint32_t codeUnit() {
    std::string_view Digits = Rest.substr(0, 4);
    uint32_t Unit = 0;
    if (std::from_chars(Digits.begin(), Digits.end(), Unit, 16).ptr -
            Digits.begin() ==
        4)
      Rest.remove_prefix(4);
    else
      fail("expected four hexadecimal digits");
    return Unit;
  }

  uint32_t codePoint() {
    uint32_t High = codeUnit();
    if (High < 0xd800 || High > 0xdfff)
      return High;
    uint32_t Low = High < 0xdc00 && take("\\u") ? codeUnit() : 0;
    if (Low < 0xdc00 || Low > 0xdfff)
      fail("half of a surrogate pair is missing");
    return 0x10000 + ((High & 0x3ff) << 10) + (Low & 0x3ff);
  }

  std::string_view Rest;
  const char *LineStart;
  unsigned Line = 1;
  std::optional<Failure> Error;
};

void printString(std::string &Out, std::string_view Text) {
  Out += '"';
  for (char C : Text) {
    if (size_t Short = Escaped.find(C);
        Short != std::string_view::npos && C != '/') {
      Out += {'\\', EscapeLetters[Short]};
    } else if (static_cast<unsigned char>(C) < ' ') {
      Out += C < 16 ? "\\u000" : "\\u001";
      Out += "0123456789abcdef"[C % 16];
    } else {
      Out += C;
    }
  }
  Out += '"';
}

void printNumber(std::string &Out, double Number) {
  if (!std::isfinite(Number)) {
    Out += "null";
  } else if (Number == std::trunc(Number) && std::abs(Number) < 0x1p63) {
    Out += std::to_string(static_cast<int64_t>(Number));
  } else {
    std::array<char, 32> Text{};
    Out.append(Text.begin(),
               std::to_chars(Text.begin(), Text.end(), Number).ptr);
  }
}

void printValue(std::string &Out, const Value &V, size_t Indent);

void printValue(std::string &Out, const Object::value_type &Member,
                size_t Indent) {
  printString(Out, Member.first);
  Out += ": ";
  printValue(Out, Member.second, Indent);
}

void printList(std::string &Out, const auto &Items, std::string_view Brackets,
               size_t Indent) {
  Out += Brackets[0];
  for (const auto &Item : Items) {
    Out.append(&Item == Items.data() ? "\n" : ",\n").append(Indent + 2, ' ');
    printValue(Out, Item, Indent + 2);
  }
  if (!Items.empty())
    Out.append("\n").append(Indent, ' ');
  Out += Brackets[1];
}

void printValue(std::string &Out, const Value &V, size_t Indent) {
  if (const auto *Truth = V.as<bool>())
    Out += *Truth ? "true" : "false";
  else if (const auto *Number = V.as<double>())
    printNumber(Out, *Number);
  else if (const auto *Text = V.as<std::string>())
    printString(Out, *Text);
  else if (const auto *Items = V.as<Array>())
    printList(Out, *Items, "[]", Indent);
  else if (const auto *Members = V.as<Object>())
    printList(Out, *Members, "{}", Indent);
  else
    Out += "null";
}

} // namespace

const Value &Value::operator[](std::string_view Name) const {
  if (const auto *Members = as<Object>())
    for (const auto &[Key, Member] : *Members)
      if (Key == Name)
        return Member;
  static const Value *const Null = new Value;
  return *Null;
}

Expected<Value> parse(std::string_view Text) { return Parser(Text).document(); }

std::string print(const Value &Root) {
  std::string Out;
  printValue(Out, Root, 0);
  return Out + "\n";
}

} // namespace proteus::json
