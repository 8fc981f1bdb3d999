#include "nvcc/Invocation.h"

#include "support/Files.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Option/ArgList.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm::opt;

namespace proteus::nvcc {
namespace {

enum OptionId : uint16_t {
  OPT_INVALID, // NOLINT(readability-identifier-naming)
#define OPTION(...) LLVM_MAKE_OPT_ID(__VA_ARGS__),
#include "Options.inc"
#undef OPTION
};

#define OPTTABLE_STR_TABLE_CODE
#define OPTTABLE_PREFIXES_TABLE_CODE
#include "Options.inc"
#undef OPTTABLE_STR_TABLE_CODE
#undef OPTTABLE_PREFIXES_TABLE_CODE

constexpr OptTable::Info Infos[] = {
// NOLINT(modernize-avoid-c-arrays)
#define OPTION(...) LLVM_CONSTRUCT_OPT_INFO(__VA_ARGS__),
#include "Options.inc"
#undef OPTION
};

struct NvccOptions : GenericOptTable {
  NvccOptions() : GenericOptTable(OptionStrTable, OptionPrefixesTable, Infos) {}
};

/// Options files that name each other would never end.
constexpr unsigned MaxNesting = 15;

/// The result points into \p CommandLine.
InputArgList parse(const Words &CommandLine) {
  static const NvccOptions Table;
  std::vector<const char *> Pointers;
  for (const std::string &Word : CommandLine)
    Pointers.push_back(Word.c_str());
  unsigned MissingIndex = 0, MissingCount = 0;
  return Table.ParseArgs(Pointers, MissingIndex, MissingCount);
}

/// Calls \p Visit with each argument and the words that the user wrote for it.
/// An option at the end that lacks its value goes with the one before.
void forEachArgument(const Words &CommandLine, const InputArgList &Parsed,
                     llvm::function_ref<void(const Arg &, Words)> Visit) {
  for (auto At = Parsed.begin(); At != Parsed.end();) {
    const Arg &This = **At++;
    size_t End = At == Parsed.end() ? CommandLine.size() : (*At)->getIndex();
    Visit(This, {&CommandLine[This.getIndex()], CommandLine.data() + End});
  }
}

Words expandOptionsFiles(const Words &CommandLine, unsigned Depth = 0) {
  Words Expanded;
  auto Expand = [&](const Arg &A, const Words &Spelling) {
    if (!A.getOption().matches(OPT_options_file) || Depth == MaxNesting) {
      Expanded += Spelling;
      return;
    }
    for (std::string_view Name : split(A.getValue(), ',')) {
      Expected<std::string> Text = readFile(std::string(Name));
      Expanded += Text ? expandOptionsFiles(splitOptions(*Text), Depth + 1)
                       : Words{"--options-file", std::string(Name)};
    }
  };
  forEachArgument(CommandLine, parse(CommandLine), Expand);
  return Expanded;
}

Goal goalOf(const InputArgList &Parsed) {
  if (Parsed.hasArg(OPT_NoObject) || !Parsed.hasArg(OPT_INPUT))
    return Goal::Other;
  if (Parsed.hasArg(OPT_preprocess))
    return Goal::Preprocessed;
  if (Parsed.hasArg(OPT_compile, OPT_device_c, OPT_device_w))
    return Goal::Objects;
  if (Parsed.hasArg(OPT_device_link, OPT_lib, OPT_relocatable_link))
    return Goal::Bundle;
  return Goal::Program;
}

/// Kokkos compiles its users' C++ files as CUDA, and tells its own compiler
/// wrapper which ones by this macro.
bool dependsOnKokkos(const InputArgList &Parsed) {
  return has(Parsed.getAllArgValues(OPT_define), "KOKKOS_DEPENDENCE");
}

bool isCudaSource(llvm::StringRef File, const InputArgList &Parsed) {
  llvm::StringRef Ending = llvm::sys::path::extension(File);
  if (Parsed.hasArg(OPT_language))
    return Parsed.getLastArgValue(OPT_language) == "cu" &&
           !llvm::is_contained({".o", ".a", ".so"}, Ending);
  return Ending == ".cu" ||
         (dependsOnKokkos(Parsed) &&
          llvm::is_contained({".cpp", ".cc", ".cxx", ".C"}, Ending));
}

Argument::Role roleOf(const Arg &A, const InputArgList &Parsed) {
  switch (A.getOption().getID()) {
  case OPT_INPUT:
    return isCudaSource(A.getValue(), Parsed) ? Argument::CudaSource
                                              : Argument::OtherInput;
  case OPT_language:
    return Argument::Language;
  case OPT_output:
    return Argument::Output;
  case OPT_device_link:
  case OPT_lib:
  case OPT_link:
  case OPT_preprocess:
  case OPT_relocatable_link:
  case OPT_run:
    return Argument::Phase;
  case OPT_dependencies:
  case OPT_user_dependencies:
    return Argument::CompileOnly;
  default:
    return Argument::Flag;
  }
}

/// nvcc's spelling of the flags of a C++ compiler that it would misread.
Words respell(const Arg &A, const Words &Written) {
  if (A.getOption().matches(OPT_gnu_standard))
    return {std::string("-std=c++") + A.getValue()};
  if (A.getOption().matches(OPT_for_host))
    return {"-Xcompiler", Written.front()};
  // A library with a version, such as libz.so.1.
  if (A.getOption().matches(OPT_INPUT) &&
      llvm::sys::path::filename(A.getValue()).contains(".so.") &&
      llvm::isDigit(Written.front().back()))
    return {"-Xlinker", Written.front()};
  return Written;
}

/// nvcc's -Werror takes one of its own kinds. Any other is GCC's.
void forwardGccErrorFlags(Words &CommandLine) {
  auto IsKind = [](std::string_view Kinds) {
    return has({"all-warnings", "cross-execution-space-call", "reorder",
                "default-stream-launch", "missing-launch-bounds",
                "ext-lambda-captures-this", "deprecated-declarations"},
               split(Kinds, ',').front());
  };
  for (size_t At = 0; At != CommandLine.size(); ++At) {
    std::string &Word = CommandLine[At];
    if (Word.starts_with("-X") || Word.ends_with("-options"))
      At += Word.find('=') == std::string::npos && At + 1 != CommandLine.size();
    else if (Word == "-Werror"
                 ? At + 1 == CommandLine.size() || !IsKind(CommandLine[At + 1])
                 : Word.starts_with("-Werror=") &&
                       !IsKind(Word.substr(Word.find('=') + 1)))
      Word.insert(0, "-Xcompiler=");
  }
}

std::string keepFolder(const InputArgList &Parsed) {
  if (!Parsed.hasArg(OPT_keep, OPT_save_temps, OPT_save_temps_eq))
    return {};
  llvm::StringRef Folder = Parsed.getLastArgValue(OPT_keep_dir);
  if (Parsed.getLastArgValue(OPT_save_temps_eq) == "obj")
    Folder = llvm::sys::path::parent_path(Parsed.getLastArgValue(OPT_output));
  return Folder.empty() ? "." : Folder.str();
}

} // namespace

Words splitOptions(std::string_view Text) {
  llvm::StringRef Rest = Text;
  Rest.consume_front("\xef\xbb\xbf");
  llvm::BumpPtrAllocator Memory;
  llvm::StringSaver Saver(Memory);
  llvm::SmallVector<const char *> Found;
  llvm::cl::TokenizeGNUCommandLine(Rest, Saver, Found);
  return {Found.begin(), Found.end()};
}

Words Invocation::select(std::initializer_list<Argument::Role> Roles) const {
  Words Selected;
  for (const Argument &A : Arguments)
    if (llvm::is_contained(Roles, A.Is))
      Selected += A.Spelling;
  return Selected;
}

Invocation parseInvocation(Words CommandLine) {
  forwardGccErrorFlags(CommandLine);
  const Words Expanded = expandOptionsFiles(CommandLine);
  const InputArgList Parsed = parse(Expanded);
  Invocation Call;
  Call.Wanted = goalOf(Parsed);
  Call.Output = Parsed.getLastArgValue(OPT_output);
  Call.KeepFolder = keepFolder(Parsed);
  Call.DependencyTarget = Parsed.getLastArgValue(OPT_dependency_target);
  Call.SystemDependencies = Parsed.hasArg(OPT_dependencies);
  Call.PhonyTargets = Parsed.hasArg(OPT_phony_targets);
  Call.Runs = Parsed.hasArg(OPT_run);
  Call.Verbose = Parsed.hasArg(OPT_verbose);
  Call.DryRun = Parsed.hasArg(OPT_dryrun);

  Words Respelled;
  forEachArgument(Expanded, Parsed, [&](const Arg &A, const Words &Written) {
    Words Spelling = A.getOption().matches(OPT_save_temps_eq)
                         ? Words{"--keep", "--keep-dir", Call.KeepFolder}
                         : respell(A, Written);
    Respelled += Spelling;
    Call.Arguments.push_back({roleOf(A, Parsed), std::move(Spelling)});
  });
  Call.IsCxxCompiler =
      dependsOnKokkos(Parsed) || Call.select({Argument::CudaSource}).empty();
  Call.Whole = Respelled == Expanded ? std::move(CommandLine) : Respelled;
  return Call;
}

} // namespace proteus::nvcc
