#include "format/Names.h"

#include "support/Text.h"

#include <cxxabi.h>
#include <memory>

namespace proteus {
namespace {

/// The last place of one of \p Wanted that is inside no brackets, or npos.
size_t lastOutside(std::string_view Name, std::string_view Wanted) {
  int Depth = 0;
  for (size_t At = Name.size(); At-- != 0;) {
    Depth += (Name[At] == ')' || Name[At] == '>') -
             (Name[At] == '(' || Name[At] == '<');
    if (Depth == 0 && Wanted.find(Name[At]) != std::string_view::npos)
      return At;
  }
  return std::string_view::npos;
}

std::string_view withoutTemplateArguments(std::string_view Name) {
  return Name.ends_with('>') ? Name.substr(0, lastOutside(Name, "<")) : Name;
}

} // namespace

std::string_view withoutSignature(std::string_view Name) {
  Name = Name.substr(0, lastOutside(Name, "("));
  return Name.substr(lastOutside(Name, " ") + 1);
}

std::array<std::string_view, 5> namesOf(const Payload &P) {
  std::string_view Instance = withoutSignature(P.Name);
  return {P.Symbol, P.Name, Instance, withoutTemplateArguments(Instance),
          shortName(P.Name)};
}

std::string_view shortName(std::string_view Demangled) {
  std::string_view Name = withoutTemplateArguments(withoutSignature(Demangled));
  return Name.substr(lastOutside(Name, ":") + 1);
}

std::string shownName(const Payload &P) {
  constexpr size_t OneLine = 100;
  // A closure's type tells nothing of which lambda it is.
  bool IsObscure =
      P.Name.size() > OneLine ||
      (P.Kind == PayloadKind::Kernel && P.DisplayName.starts_with("lambda "));
  return escapeControls(IsObscure && !P.DisplayName.empty() ? P.DisplayName
                                                            : P.Name);
}

std::string demangleWithCxxLibrary(const std::string &Symbol) {
  std::unique_ptr<char, decltype(&std::free)> Name(
      __cxxabiv1::__cxa_demangle(Symbol.c_str(), nullptr, nullptr, nullptr),
      std::free);
  return Name ? Name.get() : Symbol;
}

} // namespace proteus
