#include "tool/Table.h"

#include <algorithm>

namespace proteus::tool {
namespace {

/// One long template name must not push every other row off the screen.
constexpr size_t MaxPadding = 60;

} // namespace

std::string formatTable(const Table &Rows, std::string_view Alignment) {
  std::vector<size_t> Widths;
  for (const auto &Row : Rows) {
    Widths.resize(std::max(Widths.size(), Row.size()));
    for (size_t I = 0; I < Row.size(); ++I)
      if (Row[I].size() <= MaxPadding)
        Widths[I] = std::max(Widths[I], Row[I].size());
  }

  std::string Text;
  for (const auto &Row : Rows) {
    std::string Line;
    for (size_t I = 0; I < Row.size(); ++I) {
      std::string Padding(Widths[I] - std::min(Widths[I], Row[I].size()), ' ');
      bool ToRight = I < Alignment.size() && Alignment[I] == 'r';
      Line += (ToRight ? Padding + Row[I] : Row[I] + Padding) + "  ";
    }
    Text += Line.substr(0, Line.find_last_not_of(' ') + 1) + "\n";
  }
  return Text;
}

std::string countOf(size_t Count, std::string_view One, std::string_view Many) {
  return std::to_string(Count) + " " + std::string(Count == 1 ? One : Many);
}

} // namespace proteus::tool
