// The environment names the toolkit, and nothing is guessed: a toolkit that
// merely lies on PATH is only suggested.

#include "toolkit/Toolkit.h"

#include "support/Files.h"
#include "support/Json.h"
#include "support/Options.h"
#include "support/Subprocess.h"
#include "support/Text.h"

#include <charconv>
#include <filesystem>
#include <unistd.h>

namespace proteus {
namespace {

namespace fs = std::filesystem;

constexpr const char *LibdeviceVariable = "PROTEUS_CUDA_LIBDEVICE_PATH";
constexpr const char *LibdeviceFile = "nvvm/libdevice/libdevice.10.bc";
/// Where Conda keeps the toolkit's own headers and libraries.
constexpr const char *CondaTarget = "targets/x86_64-linux";

/// The same in CUDA 12 and 13.
constexpr unsigned NvvmAbiVersion = 4;

struct Version {
  unsigned Major = 0, Minor = 0;
};

bool isFolder(const fs::path &Path) {
  std::error_code Ignored;
  return fs::is_directory(Path, Ignored);
}

bool isFile(const fs::path &Path) {
  std::error_code Ignored;
  return fs::is_regular_file(Path, Ignored) && access(Path.c_str(), R_OK) == 0;
}

bool isProgram(const fs::path &Path) {
  return isFile(Path) && access(Path.c_str(), X_OK) == 0;
}

/// The folders that together make up one toolkit.
class Layout {
public:
  explicit Layout(const fs::path &Root) : Bases{Root, Root / CondaTarget} {
    // Conda's activation scripts may name the inner folder.
    if (Root.string().ends_with(std::string("/") + CondaTarget))
      Bases.back() = Root.parent_path().parent_path();
  }

  /// The first of \p Names that \p Fits, or nothing.
  std::string find(const std::vector<std::string> &Names,
                   bool (*Fits)(const fs::path &) = isFile) const {
    for (const fs::path &Base : Bases)
      for (const std::string &Name : Names)
        if (fs::path Path = Base / Name; Fits(Path))
          return Path;
    return {};
  }

  /// The contents of the file \p Name, or nothing.
  std::string read(const std::string &Name) const {
    Expected<std::string> Text = readFile(find({Name}));
    return Text ? *Text : "";
  }

private:
  std::vector<fs::path> Bases;
};

/// Reads the start of "12.4.1".
std::optional<Version> parseVersion(std::string_view Text) {
  Text = trim(Text);
  Version Found;
  auto [End, Error] = std::from_chars(Text.begin(), Text.end(), Found.Major);
  if (Error != std::errc())
    return std::nullopt;
  if (End != Text.end() && *End == '.')
    std::from_chars(End + 1, Text.end(), Found.Minor);
  return Found;
}

std::optional<Version> versionInJson(std::string_view Text) {
  Expected<json::Value> Root = json::parse(Text);
  if (!Root)
    return std::nullopt;
  for (const char *Part : {"cuda", "cuda_cudart", "cuda_nvcc"})
    if (const auto *Number = json::member(json::member(*Root, Part), "version")
                                 .get_ptr<const std::string *>())
      return parseVersion(*Number);
  return std::nullopt;
}

/// Reads "CUDA Version 12.4.1".
std::optional<Version> versionInText(std::string_view Text) {
  size_t Digit = Text.find_first_of("0123456789");
  if (Digit == std::string_view::npos)
    return std::nullopt;
  return parseVersion(Text.substr(Digit));
}

/// Reads "#define CUDA_VERSION 12040".
std::optional<Version> versionInHeader(std::string_view Text) {
  for (std::string_view Line : split(Text, '\n')) {
    auto Take = [&Line](std::string_view Word) {
      Line = trim(Line);
      if (!Line.starts_with(Word))
        return false;
      Line.remove_prefix(Word.size());
      return true;
    };
    if (Take("#") && Take("define") && Take("CUDA_VERSION"))
      if (std::optional<Version> Packed = parseVersion(Line))
        return Version{Packed->Major / 1000, Packed->Major % 1000 / 10};
  }
  return std::nullopt;
}

std::optional<Version> findVersion(const Layout &Parts) {
  if (std::optional<Version> Found = versionInJson(Parts.read("version.json")))
    return Found;
  if (std::optional<Version> Found = versionInText(Parts.read("version.txt")))
    return Found;
  return versionInHeader(Parts.read("include/cuda.h"));
}

/// Conda's own lib folder may exist without holding any of CUDA.
std::string findLibraryFolder(const fs::path &Root, unsigned Major) {
  auto HasCudart = [Major](const fs::path &Folder) {
    return isFile(Folder / "libcudart.so") ||
           isFile(Folder / ("libcudart.so." + std::to_string(Major)));
  };
  std::string First = Layout(Root).find({"lib64", "lib"}, isFolder);
  fs::path Conda = Root / CondaTarget / "lib";
  return !HasCudart(First) && HasCudart(Conda) ? Conda.string() : First;
}

std::string findLibrary(const Layout &Parts, const std::string &Stem,
                        unsigned AbiVersion) {
  std::string Name = Stem + "." + std::to_string(AbiVersion);
  for (const std::string &File : {Name, Stem})
    if (std::string Path =
            Parts.find({"lib64/" + File, "lib/" + File, "nvvm/lib64/" + File});
        !Path.empty())
      return Path;
  return Name;
}

std::string quoteForShell(const std::string &Word) {
  if (Word.find_first_of(" \t'\"\\$`&;|<>()*?[]{}#!~") == std::string::npos)
    return Word;
  std::string Quoted = "'";
  for (char C : Word)
    Quoted += C == '\'' ? std::string("'\\''") : std::string(1, C);
  return Quoted + "'";
}

/// The line to export, if there is an nvcc to go by.
std::string suggestRoot(const std::string &Variable) {
  const fs::path Nvcc = findProgram("nvcc");
  if (Nvcc.empty())
    return {};
  fs::path Root = Nvcc.lexically_normal().parent_path().parent_path();
  // An nvcc in /usr/bin is often a link into the real toolkit.
  std::error_code Ignored;
  if (!isFile(Root / LibdeviceFile))
    Root = fs::canonical(Nvcc, Ignored).parent_path().parent_path();
  return " (for the nvcc on PATH: export " + Variable + "=" +
         quoteForShell(Root) + ")";
}

/// Fills in what lies under Kit.Root.
Status inspectRoot(Toolkit &Kit, unsigned RequiredMajor) {
  const std::string Named = Kit.RootVariable + "=" + Kit.Root;
  const std::string Required = "CUDA " + std::to_string(RequiredMajor);
  const std::string Cure = "; set " + Kit.RootVariable + " to the root of a " +
                           Required + " toolkit";
  if (!isFolder(Kit.Root))
    return Failure{Named + " is not a folder" + Cure +
                   suggestRoot(Kit.RootVariable)};

  const Layout Parts(Kit.Root);
  std::optional<Version> Found = findVersion(Parts);
  if (!Found)
    return Failure{Named +
                   " has no CUDA version in version.json, version.txt "
                   "or include/cuda.h" +
                   Cure};
  if (Found->Major != RequiredMajor)
    return Failure{Named + " is CUDA " + std::to_string(Found->Major) + "." +
                   std::to_string(Found->Minor) +
                   ", but Proteus was built with " + Required + Cure};
  Kit.Major = Found->Major;
  Kit.Minor = Found->Minor;

  if (Kit.Libdevice.empty())
    Kit.Libdevice = Parts.find({LibdeviceFile});
  if (Kit.Libdevice.empty())
    return Failure{Named + " has no readable " + LibdeviceFile + Cure +
                   ", or " + LibdeviceVariable + " to that file"};

  Kit.LibraryDir = findLibraryFolder(Kit.Root, Kit.Major);
  Kit.IncludeDir = fs::path(Parts.find({"include/cuda.h"})).parent_path();
  if (Kit.IncludeDir.empty())
    Kit.IncludeDir = Parts.find({"include"}, isFolder);
  Kit.Ptxas = Parts.find({"bin/ptxas"}, isProgram);
  Kit.Nvcc = Parts.find({"bin/nvcc"}, isProgram);
  Kit.NvJitLink = findLibrary(Parts, "libnvJitLink.so", Kit.Major);
  Kit.Nvrtc = findLibrary(Parts, "libnvrtc.so", Kit.Major);
  Kit.Nvvm = findLibrary(Parts, "libnvvm.so", NvvmAbiVersion);
  return {};
}

const char *rootVariable() {
  for (const char *Name : {"PROTEUS_CUDA_HOME", "CUDA_HOME", "CUDA_PATH"})
    if (!environmentValue(Name).empty())
      return Name;
  return nullptr;
}

} // namespace

bool isToolkitNamed() {
  return rootVariable() || !environmentValue(LibdeviceVariable).empty();
}

Expected<Toolkit> resolveToolkit(unsigned RequiredMajor) {
  if (RequiredMajor == 0)
    return Failure{"this build of Proteus is host-only; rebuild it with a "
                   "CUDA 12 or 13 toolkit to compile for the GPU"};
  if (!isToolkitNamed())
    return Failure{"no CUDA toolkit is named: set PROTEUS_CUDA_HOME, CUDA_HOME "
                   "or CUDA_PATH to its root" +
                   suggestRoot("CUDA_HOME")};

  Toolkit Kit;
  if (std::string Path = environmentValue(LibdeviceVariable); !Path.empty()) {
    if (!isFile(Path))
      return Failure{std::string(LibdeviceVariable) + "=" + Path +
                     " is not a readable file; set it to a toolkit's " +
                     LibdeviceFile + ", or unset it"};
    Kit.Libdevice = absolutePath(Path);
  }

  const char *Variable = rootVariable();
  if (!Variable) {
    Kit.NvJitLink = "libnvJitLink.so." + std::to_string(RequiredMajor);
    Kit.Nvrtc = "libnvrtc.so." + std::to_string(RequiredMajor);
    Kit.Nvvm = "libnvvm.so." + std::to_string(NvvmAbiVersion);
    return Kit;
  }

  Kit.RootVariable = Variable;
  Kit.Root = absolutePath(environmentValue(Variable));
  while (Kit.Root.size() > 1 && Kit.Root.ends_with('/'))
    Kit.Root.pop_back();
  if (Status Inspected = inspectRoot(Kit, RequiredMajor); !Inspected)
    return Inspected.failure();
  return Kit;
}

} // namespace proteus
