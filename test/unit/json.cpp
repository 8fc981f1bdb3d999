#include "support/Json.h"
#include "Expect.h"

using namespace proteus;

static std::string errorOf(std::string_view Text) {
  Expected<json::Value> Parsed = json::parse(Text);
  return Parsed ? "" : Parsed.message();
}

int main() {
  Expected<json::Value> Root =
      json::parse("\xef\xbb\xbf{\r\n \"a\": [1, -2.5e1, true, null],\r"
                  R"( "b": "\u00e9\ud83d\ude00\n\/\u0001"})");
  EXPECT(Root);
  const json::Value &B = (*Root)["b"];
  EXPECT(*B.as<std::string>() == "\xc3\xa9\xf0\x9f\x98\x80\n/\x01");
  EXPECT(B.Line == 3 && B.Column == 7);
  EXPECT((*Root)["c"]["d"].isNull());
  EXPECT(json::print((*Root)["a"]) == "[\n  1,\n  -25,\n  true,\n  null\n]\n");
  EXPECT(json::print(*json::parse(json::print(*Root))) == json::print(*Root));
  EXPECT(json::print(uint64_t{1} << 40) == "1099511627776\n");
  EXPECT(json::print(0.1) == "0.1\n");

  EXPECT(errorOf("") == "1:1: expected a value");
  EXPECT(errorOf("{\n\"a\" 1}") == "2:5: expected ':'");
  EXPECT(errorOf("[1,]") == "1:4: expected a value");
  EXPECT(errorOf("{\"a\":1,}") == "1:8: expected a name in double quotes");
  EXPECT(errorOf("\"a") == "1:3: the string has no closing quote");
  EXPECT(errorOf("1 2") == "1:3: unexpected text after the value");
  EXPECT(errorOf("1e999") == "1:1: the number is out of range");
  EXPECT(errorOf(R"("\ud83d")").ends_with("surrogate pair is missing"));
  EXPECT(errorOf(std::string(100000, '[')).ends_with("nested too deeply"));
}
