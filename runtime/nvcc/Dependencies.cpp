#include "nvcc/Dependencies.h"

namespace proteus::nvcc {
namespace {

std::string escapeForMake(const std::string &Path) {
  std::string Escaped;
  for (char C : Path) {
    if (C == ' ' || C == '#' || C == '$')
      Escaped += C == '$' ? '$' : '\\';
    Escaped += C;
  }
  return Escaped;
}

} // namespace

void addPrerequisites(std::string_view Rule, Words &Files) {
  std::string Path;
  for (size_t At = Rule.find(':') + 1; At < Rule.size(); ++At) {
    std::string_view Pair = Rule.substr(At, 2);
    if (Pair == "\\ " || Pair == "\\#" || Pair == "$$") {
      Path += Rule[++At];
    } else if (Pair != "\\\n" && Pair[0] != ' ' && Pair[0] != '\n') {
      Path += Pair[0];
    } else {
      if (!Path.empty() && !has(Files, Path))
        Files.push_back(Path);
      Path.clear();
    }
  }
}

std::string formatRule(const std::string &Target, const Words &Files,
                       bool PhonyTargets) {
  std::string Rule = escapeForMake(Target) + " :";
  for (size_t At = 0; At != Files.size(); ++At)
    Rule += (At == 0 ? " " : " \\\n    ") + escapeForMake(Files[At]);
  Rule += '\n';
  for (size_t At = 1; PhonyTargets && At < Files.size(); ++At)
    Rule += '\n' + escapeForMake(Files[At]) + ":\n";
  return Rule;
}

} // namespace proteus::nvcc
