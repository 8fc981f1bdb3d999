#include "support/Options.h"

#include "support/Parallel.h"
#include "support/Text.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <sys/auxv.h>
#include <unistd.h>

namespace proteus {
namespace {

template <bool Options::*Member>
constexpr OptionParser Switch{"1/0, true/false, on/off or yes/no",
                              [](std::string_view Text, Options &Into) {
                                const std::string Word = lowercase(trim(Text));
                                bool On = Word == "1" || Word == "true" ||
                                          Word == "on" || Word == "yes";
                                if (!On && Word != "0" && Word != "false" &&
                                    Word != "off" && Word != "no")
                                  return false;
                                Into.*Member = On;
                                return true;
                              }};

template <uint32_t Options::*Member, uint32_t Min, uint32_t Max>
bool parseNumber(std::string_view Text, Options &Into) {
  std::optional<uint64_t> Number = parseUnsigned(Text);
  if (!Number || *Number < Min || *Number > Max)
    return false;
  Into.*Member = static_cast<uint32_t>(*Number);
  return true;
}

template <uint32_t Options::*Member>
constexpr OptionParser Count{"a whole number from 0 to 4294967295",
                             parseNumber<Member, 0, UINT32_MAX>};

template <std::string Options::*Member>
constexpr OptionParser Verbatim{"any text",
                                [](std::string_view Text, Options &Into) {
                                  Into.*Member = Text;
                                  return true;
                                }};

/// For variables that have no effect, or that are read when they are needed.
constexpr OptionParser Unparsed{
    "any text", [](std::string_view, Options &) { return true; }};

template <uint64_t Options::*Member>
bool parsePositiveSize(std::string_view Text, Options &Into) {
  uint64_t Size = parseSize(Text).value_or(0);
  if (Size == 0)
    return false;
  Into.*Member = Size;
  return true;
}

bool parseOptLevel(std::string_view Text, Options &Into) {
  const std::string Level = lowercase(trim(Text));
  if (Level.size() != 1 || Level.find_first_of("0123sz") != 0)
    return false;
  Into.OptLevel = Level[0];
  return true;
}

bool parseTrace(std::string_view Text, Options &Into) {
  TraceTopics Topics;
  for (std::string_view Part : split(Text, ';')) {
    const std::string Topic = lowercase(trim(Part));
    if (Topic == "specialization")
      Topics.Specialization = true;
    else if (Topic == "ir-dump")
      Topics.IRDump = true;
    else if (Topic == "kernel-trace")
      Topics.KernelTrace = true;
    else if (Topic == "cache-stats")
      Topics.CacheStats = true;
    else if (!Topic.empty())
      return false;
  }
  Into.Trace = Topics;
  return true;
}

/// Only the compiler knows the names, and it warns of one that is wrong.
bool parsePassNames(std::string_view Text, Options &Into) {
  Into.DisabledPasses.clear();
  for (std::string_view Part : split(Text, ','))
    if (!trim(Part).empty())
      Into.DisabledPasses.push_back(lowercase(trim(Part)));
  return true;
}

bool parseBatch(std::string_view Text, Options &Into) {
  Into.BatchAlways = lowercase(trim(Text)) == "always";
  return Switch<&Options::Batch>.Parse(Into.BatchAlways ? "1" : Text, Into);
}

constexpr const char *NoEffect = "Accepted, with no effect.";

constexpr OptionInfo Table[] = {
    {"PROTEUS_DISABLE", "0", Switch<&Options::Disable>,
     "Run ahead-of-time code only."},
    {"PROTEUS_STRICT", "0", Switch<&Options::Strict>,
     "End the process on a failure, instead of warning and falling back."},

    {"PROTEUS_CACHE_DIR", ".proteus", Verbatim<&Options::CacheDir>,
     "The folder of the disk cache."},
    {"PROTEUS_USE_STORED_CACHE", "1", Switch<&Options::UseStoredCache>,
     "Read and write the disk cache."},
    {"PROTEUS_CACHE_MAX_SIZE",
     "1G",
     {"a positive size in bytes, or with K, M, G or T, such as 500M",
      parsePositiveSize<&Options::CacheMaxSize>},
     "The most bytes that the disk cache holds."},
    {"PROTEUS_CACHE_MAX_ENTRIES",
     "100000",
     {"a whole number from 1 to 4294967295",
      parseNumber<&Options::CacheMaxEntries, 1, UINT32_MAX>},
     "The most entries that the disk cache holds."},
    {"PROTEUS_CACHE_SHARED", "0", Switch<&Options::CacheShared>,
     "Share the disk cache with its group, and run code that they put there."},

    {"PROTEUS_MAX_VARIANTS", "64", Count<&Options::MaxVariants>,
     "The most variants of one function in one process."},
    {"PROTEUS_SPECIALIZE_ARGS", "1", Switch<&Options::SpecializeArgs>,
     "Fold the selected arguments."},
    {"PROTEUS_SPECIALIZE_DIMS", "1", Switch<&Options::SpecializeDims>,
     "Fold block and grid dimensions."},
    {"PROTEUS_SPECIALIZE_DIMS_RANGE", "1",
     Switch<&Options::SpecializeDimsRange>,
     "Give thread and block indexes their ranges."},
    {"PROTEUS_SPECIALIZE_LAUNCH_BOUNDS", "1",
     Switch<&Options::SpecializeLaunchBounds>,
     "Set launch bounds from the block size."},
    {"PROTEUS_SPECIALIZE_POINTERS", "1", Switch<&Options::SpecializePointers>,
     "Use the alignment and disjointness of a kernel's pointers."},

    {"PROTEUS_OPT_LEVEL",
     "3",
     {"0, 1, 2, 3, s or z", parseOptLevel},
     "The level of IR optimization."},
    {"PROTEUS_CODEGEN_OPT_LEVEL",
     "3",
     {"0, 1, 2 or 3", parseNumber<&Options::CodeGenOptLevel, 0, 3>},
     "The level of code generation."},
    {"PROTEUS_OPT_PIPELINE", "", Verbatim<&Options::OptPipeline>,
     "A textual LLVM pipeline, run in place of the level's."},
    {"PROTEUS_DISABLE_PASSES",
     "",
     {"names of passes, separated by ','", parsePassNames},
     "The compiler's passes to leave out, separated by commas."},
    {"PROTEUS_TUNED_KERNELS", "", Verbatim<&Options::TunedKernels>,
     "A JSON file of settings by kernel."},

    {"PROTEUS_COMPILE_MAX_SECONDS",
     "30",
     {"a whole number from 1 to 86400",
      parseNumber<&Options::CompileMaxSeconds, 1, 86400>},
     "The CPU time after which the compile of a variant is given up."},
    {"PROTEUS_COMPILE_MAX_MEMORY",
     "2G",
     {"a positive size in bytes, or with K, M, G or T, such as 500M",
      parsePositiveSize<&Options::CompileMaxMemory>},
     "The memory past which the compile of a variant is given up."},
    {"PROTEUS_ASYNC_COMPILATION", "0", Switch<&Options::AsyncCompilation>,
     "Compile in the background while ahead-of-time code runs."},
    {"PROTEUS_ASYNC_THREADS",
     "",
     {"a whole number from 1 to 1024",
      parseNumber<&Options::AsyncThreads, 1, 1024>},
     "The background compiles at a time: by default one, and in automatic mode "
     "one for each idle core."},
    {"PROTEUS_ASYNC_TEST_BLOCKING", "0", Switch<&Options::AsyncTestBlocking>,
     "Wait for each background compile."},
    {"PROTEUS_AUTO", "0", Switch<&Options::Auto>,
     "Also fix unselected scalars that keep their value."},
    {"PROTEUS_TUNE", "0", Switch<&Options::Tune>,
     "Time candidate builds on real launches and keep the fastest."},
    {"PROTEUS_FROZEN", "0", Switch<&Options::Frozen>,
     "Use what is stored, learn nothing and wait for compiles, so that runs "
     "repeat."},
    {"PROTEUS_BATCH",
     PROTEUS_BATCH_DEFAULT,
     {"1/0, true/false, on/off, yes/no or always", parseBatch},
     "Send launches that repeat as graphs, where that measures faster."},

    {"PROTEUS_REPORT", "", Verbatim<&Options::Report>,
     "Write a JSON report to this file at exit; %p is the process id."},
    {"PROTEUS_REPORT_CALLS", "0", Switch<&Options::ReportCalls>,
     "Also time the waits, copies and allocations for that report."},
    {"PROTEUS_SUMMARY", "0", Switch<&Options::Summary>,
     "Print at exit what was specialized, and what held back the largest "
     "other kernels."},
    {"PROTEUS_TRACE_OUTPUT",
     "",
     {"any of specialization, ir-dump, kernel-trace and cache-stats, "
      "separated by ';'",
      parseTrace},
     "The topics to trace on stderr."},
    {"PROTEUS_DUMP_LLVM_IR", "0", Switch<&Options::DumpIR>,
     "Write the IR and PTX of each compile into .proteus-dump."},
    {"PROTEUS_ENABLE_TIMERS", "0", Switch<&Options::Timers>,
     "Print the time of each compile stage."},
    {"PROTEUS_DEBUG_OUTPUT", "0", Switch<&Options::Debug>,
     "Print a verbose log."},
    {"PROTEUS_ENABLE_TIME_TRACE", "0", Switch<&Options::TimeTrace>,
     "Write a Chrome trace at exit."},
    {"PROTEUS_TIME_TRACE_FILE", "proteus-trace-%p.json",
     Verbatim<&Options::TimeTraceFile>,
     "The file of the Chrome trace; %p is the process id."},
    {"PROTEUS_TIME_TRACE_GRAIN", "500", Count<&Options::TimeTraceGrain>,
     "The shortest span in the Chrome trace, in microseconds."},

    {"PROTEUS_CUDA_HOME", "", Unparsed,
     "The root of the CUDA toolkit; it comes before CUDA_HOME and CUDA_PATH."},
    {"CUDA_HOME", "", Unparsed,
     "The root of the CUDA toolkit; it comes before CUDA_PATH."},
    {"CUDA_PATH", "", Unparsed, "The root of the CUDA toolkit."},
    {"PROTEUS_CUDA_LIBDEVICE_PATH", "", Unparsed,
     "A libdevice file to use in place of the toolkit's."},
    {"PROTEUS_CLANGXX_BIN", "", Verbatim<&Options::ClangxxBin>,
     "The clang++ for source modules."},
    {"PROTEUS_NVCC_BIN", "", Verbatim<&Options::NvccBin>,
     "The nvcc for source modules and proteus-nvcc."},

    {"PROTEUS_CODEGEN", "", Unparsed, NoEffect},
    {"PROTEUS_KERNEL_CLONE", "", Unparsed, NoEffect},
    {"PROTEUS_RELINK_GLOBALS_BY_COPY", "", Unparsed, NoEffect},
    {"PROTEUS_OBJECT_CACHE_CHAIN", "", Unparsed, NoEffect},
    {"PROTEUS_COMM_THREAD_POLL_MS", "", Unparsed, NoEffect},
};

constexpr std::string_view Prefix = "PROTEUS_";

/// Counts insertions, deletions, replacements and swaps of neighbours.
size_t editDistance(std::string_view A, std::string_view B) {
  std::vector<size_t> Row(B.size() + 1), Above(Row), TwoAbove(Row);
  std::iota(Row.begin(), Row.end(), 0);
  for (size_t I = 1; I <= A.size(); ++I) {
    std::swap(TwoAbove, Above);
    std::swap(Above, Row);
    Row[0] = I;
    for (size_t J = 1; J <= B.size(); ++J) {
      Row[J] = std::min({Above[J] + 1, Row[J - 1] + 1,
                         Above[J - 1] + (A[I - 1] != B[J - 1])});
      if (I > 1 && J > 1 && A[I - 1] == B[J - 2] && A[I - 2] == B[J - 1])
        Row[J] = std::min(Row[J], TwoAbove[J - 2] + 1);
    }
  }
  return Row.back();
}

/// The variable that \p Name is a misspelling of, if any.
const char *intendedName(std::string_view Name) {
  if (std::ranges::any_of(
          Table, [&](const OptionInfo &Row) { return Name == Row.Name; }))
    return nullptr;

  const char *Nearest = nullptr;
  size_t Least = SIZE_MAX;
  for (const OptionInfo &Row : Table) {
    std::string_view Known = Row.Name;
    if (!Known.starts_with(Prefix))
      continue;
    // Short names get less room, or PROTEUS_HOME would be near PROTEUS_TUNE.
    size_t Room = std::min<size_t>(1 + (Known.size() - Prefix.size()) / 6, 3);
    size_t Distance = editDistance(lowercase(Name), lowercase(Known));
    if (Distance <= Room && Distance < Least) {
      Nearest = Row.Name;
      Least = Distance;
    }
  }
  return Nearest;
}

void findMisspellings(std::vector<std::string> &Warnings) {
  for (char **Setting = environ; Setting && *Setting; ++Setting) {
    std::string_view Text = *Setting;
    if (!Text.starts_with(Prefix))
      continue;
    const std::string Name(Text.substr(0, Text.find('=')));
    const char *Intended = intendedName(Name);
    if (Intended && !environmentValue(Name.c_str()).empty())
      Warnings.push_back(Name + " is not a Proteus variable; did you mean " +
                         Intended + "?");
  }
}

std::string describeBadValue(const OptionInfo &Row, std::string Value) {
  std::ranges::replace(Value, '\n', ' ');
  return std::string(Row.Name) + " cannot be '" + Value + "': it takes " +
         Row.Parser.Choices + "; " +
         (*Row.Default ? std::string("using ") + Row.Default : "ignoring it");
}

} // namespace

std::span<const OptionInfo> optionTable() { return Table; }

std::string environmentValue(const char *Name) {
  const char *Value = secure_getenv(Name);
  return Value && !trim(Value).empty() ? Value : "";
}

Modes modesFor(const Options &Opts, bool AutomaticBuild, bool Observed) {
  Modes Mode = AutomaticBuild
                   ? Opts.OfAutomaticBuild
                   : Modes{Opts.Auto, Opts.AsyncCompilation, Opts.Tune};
  if (Opts.Frozen || Observed)
    return {.Auto = Mode.Auto,
            .Learn = false,
            .Observed = Observed,
            .ShowsRivals = Mode.Tune && !Opts.Frozen};
  Mode.Background &= mayStartThreads();
  return Mode;
}

Options readOptions(std::vector<std::string> &Warnings) {
  Options Opts;
  for (const OptionInfo &Row : Table) {
    Row.Parser.Parse(Row.Default, Opts);
    std::string Value = environmentValue(Row.Name);
    if (!Value.empty() && !Row.Parser.Parse(Value, Opts))
      Warnings.push_back(describeBadValue(Row, std::move(Value)));
  }
  findMisspellings(Warnings);
  if (Opts.ReportCalls && Opts.Report.empty())
    Warnings.emplace_back(
        "PROTEUS_REPORT_CALLS has no effect without a report; "
        "set PROTEUS_REPORT to a file");
  auto Unset = [](const char *Name) { return environmentValue(Name).empty(); };
  Opts.OfAutomaticBuild = {.Auto = Opts.Auto || Unset("PROTEUS_AUTO"),
                           .Background = Opts.AsyncCompilation ||
                                         Unset("PROTEUS_ASYNC_COMPILATION"),
                           .Tune = Opts.Tune || Unset("PROTEUS_TUNE")};
  // The working directory of a setuid program is its caller's choice too.
  if (getauxval(AT_SECURE))
    Opts.UseStoredCache = false;
  return Opts;
}

} // namespace proteus
