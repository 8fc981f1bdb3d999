#include "program/Dependencies.h"

#include "format/Wire.h"
#include "support/Files.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <sys/stat.h>

namespace proteus {
namespace {

using Clock = std::chrono::system_clock;

/// File systems keep times this coarsely, so a file changed more recently could
/// change again and keep its stamp.
constexpr std::chrono::seconds TimeGrain{2};

struct FileState {
  std::string Stamp;
  Clock::time_point Changed;
};

std::optional<FileState> examine(const std::string &Path) {
  struct stat Info{};
  if (stat(Path.c_str(), &Info) != 0 || S_ISDIR(Info.st_mode))
    return std::nullopt;
  return FileState{wire::encode(Info.st_ino, Info.st_size, Info.st_mtim.tv_sec,
                                Info.st_mtim.tv_nsec, Info.st_ctim.tv_sec,
                                Info.st_ctim.tv_nsec),
                   Clock::from_time_t(Info.st_ctim.tv_sec) +
                       std::chrono::nanoseconds(Info.st_ctim.tv_nsec)};
}

/// Adds each place where the headers that \p Text names could be. It does not
/// preprocess: a name in a comment costs a needless probe and nothing else.
void addPlaces(std::string_view Text, const std::filesystem::path &OwnFolder,
               const std::vector<std::string> &SearchPath,
               std::set<std::string> &Places) {
  constexpr std::string_view Word = "include";
  for (size_t At = Text.find(Word); At != std::string_view::npos;
       At = Text.find(Word, At + 1)) {
    std::string_view Rest = Text.substr(At + Word.size());
    if (Rest.starts_with("_next"))
      Rest.remove_prefix(5);
    Rest.remove_prefix(std::min(Rest.find_first_not_of(" \t("), Rest.size()));
    bool Quoted = Rest.starts_with('"');
    if (!Quoted && !Rest.starts_with('<'))
      continue;
    std::string_view Name =
        Rest.substr(1, Rest.find_first_of(Quoted ? "\"\n" : ">\n", 1) - 1);
    if (Quoted)
      Places.insert(OwnFolder / Name);
    for (const std::string &Folder : SearchPath)
      Places.insert(std::filesystem::path(Folder) / Name);
  }
}

} // namespace

std::optional<Dependencies> Dependencies::record(const CompileInputs &Inputs) {
  Dependencies Recorded;
  std::set<std::string> Places;
  addPlaces(Inputs.Source, Inputs.SourceFolder, Inputs.SearchPath, Places);

  std::set<std::string> Read(Inputs.Read.begin(), Inputs.Read.end());
  for (const std::string &Path : Read) {
    // In this order, so that an edit during the read shows in the state.
    Expected<std::string> Text = readFile(Path);
    std::optional<FileState> State = examine(Path);
    if (!Text || !State ||
        (State->Changed > Inputs.Start && State->Changed <= Clock::now()))
      return std::nullopt;
    bool Settled = State->Changed + TimeGrain < Inputs.Start;
    Recorded.Files.push_back(
        {Path, sha256(*Text), Settled ? State->Stamp : ""});
    if (!Inputs.Source.empty())
      addPlaces(*Text, std::filesystem::path(Path).parent_path(),
                Inputs.SearchPath, Places);
  }
  for (const std::string &Path : Places)
    if (!Read.contains(Path))
      Recorded.Probes.push_back({Path, examine(Path).has_value()});
  return Recorded;
}

bool Dependencies::unchanged() const {
  auto SameFile = [](const File &Known) {
    std::optional<FileState> State = examine(Known.Path);
    if (State && State->Stamp == Known.Stamp)
      return true;
    Expected<std::string> Text = readFile(Known.Path);
    return Text && sha256(*Text) == Known.Contents;
  };
  auto SameProbe = [](const Probe &Known) {
    return examine(Known.Path).has_value() == Known.Found;
  };
  return std::ranges::all_of(Files, SameFile) &&
         std::ranges::all_of(Probes, SameProbe);
}

} // namespace proteus
