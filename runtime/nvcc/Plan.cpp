// `nvcc --dryrun` prints the shell commands that nvcc would run:
//
//   #$ PATH=...
//   #$ gcc -E ... a.cu -o a.cpp4.ii       for the host
//   #$ cudafe++ ... a.cpp4.ii
//   #$ gcc -E ... a.cu -o a.cpp1.ii       for each virtual architecture
//   #$ cicc ... a.cpp1.ii -o a.ptx
//   #$ ptxas ... a.ptx -o a.cubin         for each real architecture
//   #$ fatbinary --create=a.fatbin ...
//   #$ gcc -c ... a.cudafe1.cpp -o a.o
//
// In them every spelling of every flag, nvcc.profile and the defaults of that
// release of nvcc have had their effect, so none of those is copied here.

#include "nvcc/Plan.h"

#include "support/Text.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <unistd.h>
#include <wordexp.h>

namespace proteus::nvcc {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view StepPrefix = "#$ ";
constexpr std::string_view DependencyStep = "-- Filter Dependencies -- > ";

/// nvcc hands its steps to a shell, so quotes and variables count as they do
/// there.
std::optional<Words> splitLikeShell(std::string_view Line) {
  wordexp_t Found;
  if (wordexp(std::string(Line).c_str(), &Found, 0) != 0)
    return std::nullopt;
  Words Result(Found.we_wordv, Found.we_wordv + Found.we_wordc);
  wordfree(&Found);
  return Result;
}

class PlanReader {
public:
  explicit PlanReader(const std::string &Source) { Result.Source = Source; }

  Status readLine(std::string_view Line) {
    if (!Line.starts_with(StepPrefix)) {
      if (!Line.empty())
        Result.Warnings += std::string(Line) + '\n';
      return {};
    }
    Line.remove_prefix(StepPrefix.size());
    if (Line.starts_with(DependencyStep)) {
      Result.DependencyFile = trim(Line.substr(DependencyStep.size()));
    } else if (size_t Equals = Line.find('='); Equals < Line.find(' ')) {
      Settings[std::string(Line.substr(0, Equals))] =
          trim(Line.substr(Equals + 1));
    } else if (std::optional<Words> Step = splitLikeShell(Line);
               Step && !Step->empty()) {
      return readStep(std::move(*Step));
    } else {
      return Failure{"a flag has characters that only a shell can read"};
    }
    return {};
  }

  Expected<Plan> finish() {
    if (Result.Devices.empty() || Result.Cudafe.empty() ||
        Result.Fatbin.empty() || Result.Object.empty())
      return Failure{"nvcc's steps for these flags are not the usual ones"};
    Result.Libdevice = Settings["NVVMIR_LIBRARY_DIR"] + "/libdevice.10.bc";
    for (const char *Name : {"INCLUDES", "SYSTEM_INCLUDES"})
      for (const std::string &Word :
           splitLikeShell(Settings[Name]).value_or(Words{}))
        if (Word != "-isystem" && Word != "-I")
          Result.ToolkitHeaders.push_back(
              Word.substr(Word.starts_with("-I") ? 2 : 0));
    Result.Major = number("-D__CUDACC_VER_MAJOR__=");
    Result.Minor = number("-D__CUDACC_VER_MINOR__=");
    return std::move(Result);
  }

private:
  Status readStep(Words Step) {
    const std::string Tool = fs::path(Step[0]).filename();
    if (Tool == "cudafe++") {
      Result.Preprocessor = flagsThatMade(Step);
      Result.Cudafe = std::move(Step);
    } else if (Tool == "cicc") {
      if (has(Step, "-lto") || has(Step, "-olto"))
        return Failure{"only nvcc makes code for link-time optimization"};
      Result.Devices.push_back(
          {flagsThatMade(Step), Step, valueOf(Step, "-o"), {}});
    } else if (Tool == "ptxas") {
      Step[0] = locate(Step[0]);
      for (DevicePlan &Device : Result.Devices)
        if (has(Step, Device.Ptx))
          Device.Ptxas.push_back(Step);
    } else if (Tool == "fatbinary") {
      Step[0] = locate(Step[0]);
      std::erase_if(Step, [](const std::string &Word) {
        return Word.starts_with("--embedded-fatbin=");
      });
      Result.Fatbin = valueOf(Step, "--create=");
      Result.Fatbinary = std::move(Step);
    } else if (has(Step, "-E")) {
      Preprocessed[valueOf(Step, "-o")] = Step;
    } else if (has(Step, "-c")) {
      Result.HostCompiler = locate(Step[0]);
      Result.Object = valueOf(Step, "-o");
    } else if (Tool != "rm") {
      return Failure{"these flags make nvcc run " + Tool};
    }
    return {};
  }

  /// The flags with which the input of \p Step was preprocessed.
  Words flagsThatMade(const Words &Step) const {
    // The command ends in "SOURCE -o OUTPUT".
    for (const auto &[Output, Command] : Preprocessed)
      if (has(Step, Output) && Command.size() > 4)
        return {Command.begin() + 1, Command.end() - 3};
    return {};
  }

  /// Searches the PATH that nvcc sets for its steps.
  std::string locate(const std::string &Tool) {
    for (std::string_view Folder : split(Settings["PATH"], ':'))
      if (fs::path Path = fs::path(Folder) / Tool;
          !Folder.empty() && access(Path.c_str(), X_OK) == 0)
        return Path;
    return Tool;
  }

  unsigned number(std::string_view Macro) const {
    return parseUnsigned(valueOf(Result.Preprocessor, Macro)).value_or(0);
  }

  Plan Result;
  std::map<std::string, std::string> Settings;
  std::map<std::string, Words> Preprocessed; ///< Commands by their output.
};

} // namespace

Expected<Plan> readPlan(std::string_view DryRun, const std::string &Source) {
  PlanReader Reader(Source);
  for (std::string_view Line : split(DryRun, '\n'))
    if (Status Read = Reader.readLine(Line); !Read)
      return Read.failure();
  return Reader.finish();
}

} // namespace proteus::nvcc
