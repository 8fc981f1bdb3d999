#include "compiler/CommandLine.h"

#include "compiler/Job.h"
#include "format/Names.h"
#include "format/Wire.h"
#include "support/Files.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/raw_ostream.h"

#include <map>

using namespace llvm;

namespace proteus {
namespace {

constexpr StringLiteral Usage =
    R"(The compiler that libproteus.so runs. By hand:

  proteus-compiler --print-ir FILE [--function NAME]
      Prints the IR that is embedded in an object file or program.
  proteus-compiler --replay FILE [--emit WHAT]
      Repeats a compile that failed.
  proteus-compiler --variant FILE --function NAME [OPTION...]
      Compiles a variant, with the toolkit in CUDA_HOME and without a GPU.

  --set NAME=VALUE[,VALUE...]  A fixed value, or the elements of a fixed array
  --block X[,Y[,Z]]            The block dimensions
  --grid X[,Y[,Z]]             The grid dimensions
  --arch TARGET                Such as sm_90 or x86-64-v3
  --pointers FACTS             none (default), same (aligned, but may overlap),
                               or apart (aligned and disjoint)
  --occupancy KIND             full (default), or sparse for a small grid
  --registers N                How many the ahead-of-time kernel has
  --copied-constants N         How many __constant__ variables to copy
  --opt LEVEL                  0, 1, 2, 3 (default), s or z
  --unroll AMOUNT              less or more
  --min-blocks N               Blocks that must fit a multiprocessor
  --emit WHAT                  ir (default), ptx, object, summary or survey
)";

using Flags = std::multimap<StringRef, StringRef>;

StringRef flag(const Flags &Given, StringRef Name, StringRef Default = "") {
  auto Found = Given.find(Name);
  return Found == Given.end() ? Default : Found->second;
}

uint32_t number(StringRef Text) {
  uint32_t Value = 0;
  return Text.getAsInteger(10, Value) ? 0 : Value;
}

Extent extent(StringRef Text) {
  Extent Sizes{};
  if (!Text.empty())
    for (uint32_t &Size : Sizes) {
      Size = std::max(number(Text.split(',').first), 1U);
      Text = Text.split(',').second;
    }
  return Sizes;
}

bool isNamed(const Payload &P, std::string_view Name) {
  return Name.empty() || is_contained(namesOf(P), Name);
}

std::optional<std::string> parseValue(const Slot &S, StringRef Text) {
  APInt Bits;
  if (S.Type == SlotType::Float && (S.Size == 4 || S.Size == 8)) {
    APFloat Value(S.Size == 4 ? APFloat::IEEEsingle() : APFloat::IEEEdouble());
    if (!expectedToOptional(
            Value.convertFromString(Text, APFloat::rmNearestTiesToEven)))
      return std::nullopt;
    Bits = Value.bitcastToAPInt();
  } else if (int64_t Value = 0; !Text.getAsInteger(0, Value)) {
    Bits = APInt(64, Value, true).sextOrTrunc(8 * S.Size);
  } else {
    return std::nullopt;
  }
  return std::string(reinterpret_cast<const char *>(Bits.getRawData()), S.Size);
}

Status setValue(const Selection &Selected, StringRef Setting,
                std::vector<KnownBytes> &Known) {
  auto [Name, Values] = Setting.split('=');
  auto Add = [&](const Slot &S, bool Indirect, uint32_t Stride) -> Status {
    uint32_t Offset = S.Offset;
    for (StringRef Text : split(Values, ',')) {
      std::optional<std::string> Bytes = parseValue(S, Text);
      if (!Bytes)
        return Failure{("'" + Text + "' is no value for " + Name).str()};
      Known.push_back({S.Param, Indirect, S.Immutable, Offset, *Bytes});
      Offset += Stride;
    }
    return {};
  };
  for (const auto *Slots : {&Selected.Fixed, &Selected.Scalars})
    for (const Slot &S : *Slots)
      if (S.Name == Name)
        return Add(S, false, S.Size);
  for (const Region &R : Selected.Regions)
    for (const Slot &S : R.Slots)
      if (S.Name == Name)
        return Add(S, true, R.Stride);
  return Failure{("the function has no value named " + Name).str()};
}

void describeLaunch(const Payload &P, const Flags &Given, CompileJob &Job) {
  LaunchShape &Shape = Job.Request.Shape;
  Shape.Block = extent(flag(Given, "--block"));
  Shape.Grid = extent(flag(Given, "--grid"));
  Shape.MaxThreads = Shape.Block[0] * Shape.Block[1] * Shape.Block[2];
  Shape.FoldBlock = Shape.IndexRanges = Shape.MaxThreads != 0;
  Shape.MostThreadsInX = GridClasses.front();
  Shape.Sparse = flag(Given, "--occupancy") == "sparse";
  Shape.CopiedConstants = number(flag(Given, "--copied-constants"));
  Shape.OriginalRegisters = number(flag(Given, "--registers"));
  StringRef Facts = flag(Given, "--pointers", "none");
  if (Facts != "none")
    for (auto [Index, S] : enumerate(P.Selected.Pointers))
      Job.Request.Pointers.push_back(
          {S.Param, S.Offset, true, uint8_t(Facts == "apart" ? Index : 0)});

  std::string Root = sys::Process::GetEnv("CUDA_HOME").value_or("");
  Job.Context.Libdevice = Root + "/nvvm/libdevice/libdevice.10.bc";
  if (sys::fs::can_execute(Root + "/bin/ptxas"))
    Job.Context.Ptxas = Root + "/bin/ptxas";
}

Expected<CompileJob> makeJob(StringRef File, const Flags &Given) {
  std::vector<std::string_view> All = findPayloads(File);
  auto Root = find_if(All, [&](std::string_view Bytes) {
    std::optional<Payload> P = decodePayload(Bytes);
    return P && P->Kind != PayloadKind::DeviceFunction &&
           isNamed(*P, flag(Given, "--function"));
  });
  if (Root == All.end())
    return Failure{"no annotated function has that name"};
  Payload P = *decodePayload(*Root);
  Gathered Needed =
      gatherImports(*Root, File, [](const Payload &) { return true; });
  if (!Needed.Declined.empty())
    return Failure{P.Name + " is not specialized: " + Needed.Declined};

  CompileJob Job;
  CompileRequest &Request = Job.Request;
  Request.Payloads = Needed.Payloads;
  for (auto [Name, Setting] : make_range(Given.equal_range("--set")))
    if (Status Set = setValue(P.Selected, Setting, Request.Known); !Set)
      return Set.failure();

  bool IsHost = P.Kind == PayloadKind::Host;
  Request.Kind = flag(Given, "--emit") == "survey" ? RequestKind::Survey
                 : IsHost                          ? RequestKind::HostVariant
                                                   : RequestKind::KernelVariant;
  Request.Target =
      flag(Given, "--arch", IsHost ? StringRef("x86-64") : P.Target);
  Request.Options.OptLevel = flag(Given, "--opt", "3").front();
  Request.Options.MinBlocksPerSM = number(flag(Given, "--min-blocks"));
  Request.Options.Unroll = StringSwitch<Unrolling>(flag(Given, "--unroll"))
                               .Case("less", Unrolling::Less)
                               .Case("more", Unrolling::More)
                               .Default(Unrolling::Default);
  if (!IsHost)
    describeLaunch(P, Given, Job);
  return Job;
}

void printSummary(const Payload &P, const CompileResult &Result) {
  outs() << "registers: " << Result.Built.Registers
         << "\nspill bytes: " << Result.Built.SpillBytes << "\n";
  auto Bound = [](int64_t Offset) {
    return Offset == INT64_MIN || Offset == INT64_MAX ? "?" : itostr(Offset);
  };
  for (auto [S, Print] : zip(P.Selected.Pointers, Result.Built.Footprints))
    if (Print.Read || Print.Written)
      outs() << S.Name << (Print.Written ? ": written [" : ": read [")
             << Bound(Print.Begin) << ", " << Bound(Print.End) << ")\n";
  for (uint32_t Loads : Result.Built.ConstantLoads)
    outs() << "loads of a constant: " << Loads << "\n";
  for (const StageTime &Stage : Result.Stages)
    outs() << Stage.Name << ": " << Stage.Microseconds << " us\n";
}

Status compileAndPrint(CompileJob Job, StringRef What) {
  Job.Context.WantListings = What == "ir" || What == "ptx";
  CompileResult Result = compile(Job);
  if (!Result.Error.empty())
    return Failure{Result.Error};
  if (!Result.Built.Declined.empty())
    return Failure{"not specialized: " + Result.Built.Declined};
  Payload P = Job.Request.Payloads.empty()
                  ? Payload()
                  : *decodePayload(Job.Request.Payloads.front());
  if (What == "summary")
    printSummary(P, Result);
  else if (What == "object")
    outs() << Result.Built.Object;
  else
    outs() << (What == "ptx" ? Result.Ptx : Result.IRAfter);
  for (uint32_t Index : Result.Built.Influential)
    outs() << P.Selected.Scalars[Index].Name << "\n";
  return {};
}

Status printIR(StringRef File, StringRef Name) {
  std::vector<std::string_view> Seen;
  for (std::string_view Bytes : findPayloads(File)) {
    std::optional<Payload> P = decodePayload(Bytes);
    // A kernel's payload is in the GPU binary too.
    if (!P || !isNamed(*P, Name) || is_contained(Seen, Bytes))
      continue;
    Seen.push_back(Bytes);
    outs() << "; " << P->Name << " for " << P->Target << "\n";
    if (!P->Declined.empty()) {
      outs() << "; not specialized: " << P->Declined << "\n";
      continue;
    }
    LLVMContext Context;
    Expected<std::unique_ptr<Module>> IR = readIR(*P, Context);
    if (!IR)
      return IR.failure();
    outs() << **IR;
  }
  return {};
}

Status run(StringRef Mode, const std::string &Path, const Flags &Given) {
  Expected<std::string> File = readFile(Path);
  if (!File)
    return File.failure();
  if (Mode == "--print-ir")
    return printIR(*File, flag(Given, "--function"));
  Expected<CompileJob> Job = Failure{Path + " is no job of this build"};
  if (Mode == "--variant")
    Job = makeJob(*File, Given);
  else if (std::optional<CompileJob> Kept = wire::decode<CompileJob>(*File))
    Job = *Kept;
  if (!Job)
    return Job.failure();
  return compileAndPrint(*Job, flag(Given, "--emit", "ir"));
}

} // namespace

int runCommandLine(ArrayRef<StringRef> Arguments) {
  bool Valid =
      !Arguments.empty() && Arguments.size() % 2 == 0 &&
      is_contained({"--print-ir", "--replay", "--variant"}, Arguments[0]);
  Flags Given;
  for (size_t At = 2; Valid && At != Arguments.size(); At += 2) {
    Valid = Arguments[At].starts_with("--") && !Arguments[At + 1].empty() &&
            Usage.contains((Arguments[At] + " ").str());
    Given.emplace(Arguments[At], Arguments[At + 1]);
  }
  if (!Valid) {
    bool Asked = Arguments.size() == 1 && Arguments[0] == "--help";
    (Asked ? outs() : errs()) << Usage;
    return Asked ? 0 : 2;
  }
  Status Done = run(Arguments[0], Arguments[1].str(), Given);
  if (!Done)
    errs() << "proteus-compiler: error: " << Done.message() << "\n";
  return Done ? 0 : 1;
}

} // namespace proteus
