#include "program/SourceText.h"

#include <iomanip>
#include <sstream>

namespace proteus {

std::string plainText(std::string Text) {
  constexpr std::string_view Mark = "\xEF\xBB\xBF";
  if (Text.starts_with(Mark))
    Text.erase(0, Mark.size());
  Text.erase(Text.find_last_not_of('\0') + 1);
  return Text;
}

bool isBitcode(std::string_view Code) {
  return Code.starts_with("BC\xC0\xDE") || Code.starts_with("\xDE\xC0\x17\x0B");
}

std::string lineDirective(std::string_view File) {
  std::ostringstream Line;
  Line << "#line 1 " << std::quoted(File) << '\n';
  return Line.str();
}

} // namespace proteus
