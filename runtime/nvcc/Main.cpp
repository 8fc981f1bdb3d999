// proteus-nvcc takes nvcc's command line. It compiles the CUDA files itself,
// and leaves everything else, linking included, to the real nvcc.

#include "nvcc/SourceCompiler.h"
#include "nvcc/Tools.h"
#include "support/Files.h"
#include "support/Install.h"
#include "support/Text.h"
#include "toolkit/Toolkit.h"

#include <fcntl.h>
#include <filesystem>
#include <unistd.h>

namespace proteus::nvcc {
namespace {

namespace fs = std::filesystem;

/// CMake learns which compiler it has, and how that links, from what nvcc makes
/// of two files of its own.
bool isCMakeProbe(const Invocation &Call) {
  Words Sources = Call.select({Argument::CudaSource});
  return Sources.size() == 1 && fs::path(Sources[0])
                                    .filename()
                                    .string()
                                    .starts_with("CMakeCUDACompiler");
}

/// The flags in the variable \p Name, which nvcc must then not add again.
Words takeFlags(const char *Name) {
  Words Flags = splitOptions(environmentValue(Name));
  unsetenv(Name);
  return Flags;
}

/// The compilers pass an object with a copy constructor to a device function in
/// different ways, so such a call cannot cross from one's files to the other's.
void explainMismatch(const Words &Link) {
  Words ByNvcc, ByClang;
  for (const std::string &Word : Link) {
    if (!Word.ends_with(".o") && !Word.ends_with(".a"))
      continue;
    if (Expected<std::string> Bytes = readFile(Word);
        Bytes && Bytes->find("__nv_relfatbin") != std::string::npos)
      (Bytes->find("__proteus_find_entry") == std::string::npos ? ByNvcc
                                                                : ByClang)
          .push_back(fs::path(Word).filename());
  }
  if (!ByNvcc.empty() && !ByClang.empty())
    say("error", "nvcc compiled " + join(ByNvcc, ", ") +
                     " and Clang compiled " + join(ByClang, ", ") +
                     ", and they pass that function's arguments differently; "
                     "pass its classes by reference, or compile its callers "
                     "and its definition with nvcc itself");
}

class Driver {
public:
  Driver(const Invocation &Call, const Options &Opts, const std::string &Path,
         const std::string &Scratch)
      : Call(Call), Opts(Opts), Scratch(Scratch),
        Nvcc{Path, "-isystem", installedPath("include")} {
    if (Call.IsCxxCompiler)
      Nvcc.emplace_back("--forward-unknown-to-host-compiler");
  }

  int run() {
    const Words Sources = Call.select({Argument::CudaSource});
    if (Call.Wanted == Goal::Preprocessed)
      return preprocess(Sources);
    if (Sources.empty())
      return Call.Wanted == Goal::Objects ? runAttached(Nvcc + Call.Whole)
                                          : link(Nvcc + Call.Whole);
    return Call.Wanted == Goal::Objects ? compile(Sources) : compileAndLink();
  }

private:
  /// Each file has a folder to itself, since two may have the same name.
  std::string newFolder() {
    std::string Folder = Scratch + '/' + std::to_string(Folders++);
    std::error_code Ignored;
    fs::create_directory(Folder, Ignored);
    return Folder;
  }

  Words linkFlags() const {
    Words Flags;
    // The nvcc of NVIDIA's pip wheels looks for its libraries in lib64.
    if (Expected<Toolkit> Kit = findToolkitOf(Nvcc[0], PROTEUS_CUDA_MAJOR);
        Kit && Kit->LibraryDir == Kit->Root + "/lib")
      Flags += {"-L", Kit->LibraryDir};
    // Objects load the runtime themselves. Only the source APIs need it linked.
    const std::string Folder = installedPath("lib");
    if (Call.Wanted == Goal::Program && !linksStatically())
      Flags += {"-Xlinker", "--push-state,--as-needed,\"" + Folder +
                                "/libproteus.so\",--pop-state,-rpath,\"" +
                                Folder + '"'};
    return Flags;
  }

  bool linksStatically() const {
    for (const std::string &Word : Call.select({Argument::Flag}))
      for (std::string_view Part : split(Word, ','))
        if (Part.ends_with("-static") || Part.ends_with("-static-pie") ||
            Part == "-Bstatic")
          return true;
    return false;
  }

  int link(const Words &Command) const {
    if (Call.Runs || Call.Verbose || Call.DryRun)
      return runAttached(Command + linkFlags());
    // nvlink's messages are read here. The linker's own output is left alone.
    const std::string Log = Scratch + "/link";
    const int Status = runAttached(Command + linkFlags(), Log);
    if (Expected<std::string> Messages = readFile(Log)) {
      show(*Messages);
      if (Messages->find("Prototype doesn't match") != std::string::npos)
        explainMismatch(Command);
    }
    return Status;
  }

  int compile(const Words &Sources) {
    const Words Others = Call.select({Argument::OtherInput});
    // nvcc has the message for one output of several inputs.
    if (!Call.Output.empty() && Sources.size() + Others.size() > 1)
      return runAttached(Nvcc + Call.Whole);
    for (const std::string &Source : Sources)
      if (int Status = SourceCompiler(Call, Opts, Nvcc, Source, newFolder())
                           .compile(Call.Output))
        return Status;
    if (Others.empty())
      return 0;
    return runAttached(
        Nvcc + Call.select({Argument::Flag, Argument::CompileOnly}) + Others);
  }

  int compileAndLink() {
    Words Link = Nvcc;
    for (const Argument &A : Call.Arguments) {
      if (A.Is == Argument::CudaSource) {
        const std::string &Source = A.Spelling.front();
        const std::string Folder = newFolder();
        const std::string Object =
            fs::path(Call.KeepFolder.empty() ? Folder : Call.KeepFolder) /
            fs::path(Source).filename().replace_extension(".o");
        if (int Status = SourceCompiler(Call, Opts, Nvcc, Source, Folder)
                             .compile(Object))
          return Status;
        Link.push_back(Object);
      } else if (A.Is != Argument::Language && A.Is != Argument::CompileOnly) {
        Link += A.Spelling;
      }
    }
    return link(Link);
  }

  int preprocess(const Words &Sources) {
    Words Command = Nvcc + Call.Whole;
    if (!Sources.empty() && Call.select({Argument::Language}).empty() &&
        Call.select({Argument::OtherInput}).empty())
      Command += {"-x", "cu"};
    if (int Status = runAttached(Command); Status != 0 || Call.DryRun)
      return Status;
    std::string Lines;
    for (const std::string &Source : Sources)
      Lines +=
          SourceCompiler(Call, Opts, Nvcc, Source, newFolder()).fingerprint();
    Descriptor Output(Call.Output.empty() || Call.Output == "-"
                          ? dup(STDOUT_FILENO)
                          : open(Call.Output.c_str(), O_WRONLY | O_APPEND));
    if (writeAndClose(std::move(Output), Lines))
      return 0;
    say("error", systemFailure("write", "the preprocessed source").Message);
    return 1;
  }

  const Invocation &Call;
  const Options &Opts;
  std::string Scratch;
  Words Nvcc;
  unsigned Folders = 0;
};

int drive(const Words &CommandLine) {
  // The program itself will warn about bad values.
  std::vector<std::string> Ignored;
  const Options Opts = readOptions(Ignored);
  const bool Nested = isNestedCall();
  Expected<std::string> Nvcc = findNvcc(Opts);
  if (!Nvcc) {
    say("error", Nvcc.message());
    return 1;
  }
  const Invocation Call =
      parseInvocation(takeFlags("NVCC_PREPEND_FLAGS") + CommandLine +
                      takeFlags("NVCC_APPEND_FLAGS"));
  if (Nested || isCMakeProbe(Call) || Call.Arguments.empty())
    return runAttached(Words{*Nvcc} + Call.Whole);
  if (Call.Wanted == Goal::Other)
    return runAttached(Words{*Nvcc, "-isystem", installedPath("include")} +
                       Call.Whole);
  Expected<TemporaryFolder> Scratch = TemporaryFolder::create();
  if (!Scratch) {
    say("error", Scratch.message());
    return 1;
  }
  return Driver(Call, Opts, *Nvcc, Scratch->path()).run();
}

} // namespace
} // namespace proteus::nvcc

int main(int Count, char **Arguments) {
  return proteus::nvcc::drive({Arguments + 1, Arguments + Count});
}
