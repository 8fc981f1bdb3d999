// Each kind of source to each target, and what Program refuses. No GPU is used.
// REQUIRES: cuda
// RUN: %plain_cxx -std=c++17 %s -o program %link
// RUN: opt %S/Inputs/fill.ll -o fill.bc
// RUN: grep -v ^target %S/Inputs/fill.ll | opt -o no-layout.bc
// RUN: ./program 2>&1 | FileCheck %s
// RUN: env -u CUDA_HOME ./program "set PROTEUS_CUDA_HOME, CUDA_HOME or CUDA_PATH"

// CHECK: proteus: warning: nvJitLink ignores these options here: Ftz
// CHECK-NEXT: proteus: warning: nvJitLink ignores these options here: UseFastMath, Std
// CHECK-NEXT: proteus: warning: libNVVM ignores these options here: NoCache
// CHECK-NEXT: proteus: warning: NVRTC ignores these options here: UseLibdevice, GenOptLto

// A toolkit that lacks its libraries:
// RUN: mkdir -p bare/lib64 && ln -s %cuda_home/include %cuda_home/nvvm bare
// RUN: touch bare/lib64/libnvrtc.so
// RUN: env CUDA_HOME=bare ./program "cannot open NVRTC"

#include "Inputs/Programs.h"

#include <thread>

using namespace proteus;
using Strings = std::vector<std::string>;

static ObjectCode compile(const std::string &Code, SourceKind Kind,
                          ObjectKind Target,
                          const ProgramOptions &Options = forArch()) {
  return Program(Code, Kind, Options).compile(Target);
}

static void compilesEveryPair() {
  ProgramOptions Lto = forArch();
  Lto.LinkTimeOptimization = true;
  ObjectCode Ptx = compile(FillCpp, SourceKind::Cpp, ObjectKind::Ptx);
  EXPECT(has(Ptx.code(), ".entry fill") && has(Ptx.code(), ".target sm_90"));
  EXPECT(Ptx.code().back() != '\0' && Ptx.name() == "default_program");
  EXPECT(isCubin(compile(FillCpp, SourceKind::Cpp, ObjectKind::Cubin)));
  EXPECT(isCubin(compile(Ptx.code(), SourceKind::Ptx, ObjectKind::Cubin)));
  EXPECT(has(compile(FillNvvm, SourceKind::Nvvm, ObjectKind::Ptx).code(),
             ".entry fill"));

  LinkerOptions Link;
  Link.Arch = "sm_90";
  Link.LinkTimeOptimization = true;
  for (const ObjectCode &LtoIr :
       {compile(FillCpp, SourceKind::Cpp, ObjectKind::LtoIr, Lto),
        compile(FillNvvm, SourceKind::Nvvm, ObjectKind::LtoIr)})
    EXPECT(
        has(Linker({LtoIr}, Link).link(ObjectKind::Ptx).code(), ".entry fill"));
}

static void refusesEveryOtherPair() {
  for (ObjectKind Target :
       {ObjectKind::Fatbin, ObjectKind::Object, ObjectKind::Library})
    EXPECT_THROWS(InvalidArgument, "only to PTX or a cubin or LTO-IR",
                  compile(FillCpp, SourceKind::Cpp, Target));
  for (ObjectKind Target : {ObjectKind::Ptx, ObjectKind::LtoIr})
    EXPECT_THROWS(InvalidArgument, "only to a cubin",
                  compile(FillPtx, SourceKind::Ptx, Target));
  EXPECT_THROWS(InvalidArgument, "NVVM IR cannot be compiled to a cubin",
                compile(FillNvvm, SourceKind::Nvvm, ObjectKind::Cubin));
  EXPECT_THROWS(Runtime, "unknown",
                Program("", static_cast<SourceKind>(9), forArch()));
}

static void refusesEmptyOutput() {
  EXPECT_THROWS(InvalidArgument, "use sm_90",
                compile(FillCpp, SourceKind::Cpp, ObjectKind::Cubin,
                        forArch("compute_90")));
  EXPECT_THROWS(InvalidArgument, "only with LinkTimeOptimization",
                compile(FillCpp, SourceKind::Cpp, ObjectKind::LtoIr));
  ProgramOptions Options = forArch();
  Options.ExtraFlags = {"-dlto"};
  EXPECT_THROWS(Compiler, "compiled to nothing",
                compile(FillCpp, SourceKind::Cpp, ObjectKind::Ptx, Options));
  Options.LinkTimeOptimization = true;
  EXPECT_THROWS(InvalidArgument, "gives LTO-IR and not a cubin",
                compile(FillCpp, SourceKind::Cpp, ObjectKind::Cubin, Options));
}

static void givesTheLog() {
  try {
    compile("__global__ void k() { missing(); }", SourceKind::Cpp,
            ObjectKind::Ptx);
    EXPECT(false);
  } catch (const Error &Thrown) {
    EXPECT(Thrown.log().rfind("default_program(1): error", 0) == 0);
    EXPECT(has(Thrown.what(), Thrown.log()));
  }
  EXPECT_THROWS(
      Compiler, "nonsense",
      compile(FillPtx + "nonsense;", SourceKind::Ptx, ObjectKind::Cubin));
  EXPECT_THROWS(
      Compiler, "parse",
      compile(FillNvvm + "nonsense", SourceKind::Nvvm, ObjectKind::Ptx));
  EXPECT(has(compile("__global__ void k() { int Unused; }", SourceKind::Cpp,
                     ObjectKind::Ptx)
                 .log(),
             "Unused"));
}

static void takesAnyText() {
  auto AsOnWindows = [](const std::string &Text) {
    std::string Changed = "\xEF\xBB\xBF";
    for (char C : Text)
      Changed += C == '\n' ? "\r\n" : std::string(1, C);
    return Changed;
  };
  EXPECT(isCubin(
      compile(AsOnWindows(FillCpp), SourceKind::Cpp, ObjectKind::Cubin)));
  EXPECT(isCubin(compile(AsOnWindows(FillPtx) + '\0', SourceKind::Ptx,
                         ObjectKind::Cubin)));
  EXPECT(has(
      compile(AsOnWindows(FillNvvm), SourceKind::Nvvm, ObjectKind::Ptx).code(),
      "fill"));
  EXPECT_THROWS(InvalidArgument, "NUL",
                Program('\0' + FillCpp, SourceKind::Cpp, forArch()));
}

static void lowersNames() {
  Program Source(FillCpp, SourceKind::Cpp, forArch());
  EXPECT(Source.compile(ObjectKind::Ptx).symbols().empty());
  ObjectCode Ptx =
      Source.compile(ObjectKind::Ptx, {"twice<int>", "twice<double>"});
  EXPECT(Ptx.symbols().at("twice<double>") == "_Z5twiceIdEvPT_");
  EXPECT(has(Ptx.code(), Ptx.symbols().at("twice<int>")));
  EXPECT_THROWS(Compiler, "thrice",
                Source.compile(ObjectKind::Ptx, {"thrice<int>"}));
  EXPECT_THROWS(InvalidArgument, "C++ only",
                Program(FillPtx, SourceKind::Ptx, forArch())
                    .compile(ObjectKind::Cubin, {"fill"}));
}

static void rendersFlags() {
  ProgramOptions Options = forArch();
  EXPECT(Options.flags(Backend::Nvrtc) == Strings{"-arch=sm_90"});
  Options.Ftz = false;
  Options.DeviceCodeOptimize = true;
  EXPECT(Options.flags(Backend::Nvvm) ==
         Strings{"-arch=compute_90", "-opt=3", "-ftz=0"});
  Options.MaxRegisterCount = 32;
  EXPECT(Options.flags(Backend::NvJitLink) ==
         Strings{"-arch=sm_90", "-maxrregcount=32", "-ftz=0"});
  Options.DefineMacro = {"A", {"B", "2"}};
  EXPECT(Options.flags(Backend::Nvrtc) ==
         Strings{"-arch=sm_90", "--ftz=false", "--maxrregcount=32",
                 "--define-macro=A", "--define-macro=B=2", "--dopt=on"});
  EXPECT_THROWS(Compiler, "MaxRegisterCount, DefineMacro",
                Program(FillNvvm, SourceKind::Nvvm, Options));
  Options.DefineMacro = {{"two words", "1"}};
  EXPECT_THROWS(Runtime, "malformed",
                Program(FillCpp, SourceKind::Cpp, Options));
  EXPECT_THROWS(InvalidArgument, "'hopper' is no architecture",
                Program(FillCpp, SourceKind::Cpp, forArch("hopper")));
  EXPECT_THROWS(
      Compiler, "refuses an option",
      compile(FillCpp, SourceKind::Cpp, ObjectKind::Ptx, forArch("sm_11")));
}

static void passesOptionsOn() {
  writeText("first.h", "constexpr float Half = 0.5f;");
  ProgramOptions O = forArch();
  O.Ftz = O.BriefDiagnostics = O.BuiltinMoveForward = O.BuiltinInitializerList =
      true;
  O.PrecDiv = O.PrecSqrt = O.Fma = O.RelocatableDeviceCode = false;
  O.LineInfo = O.ExtensibleWholeProgram = O.ExtraDeviceVectorization =
      O.Restrict = true;
  O.DeviceAsDefaultExecutionSpace = O.DeviceInt128 = O.NoDisplayErrorNumber =
      O.NoSourceInclude = true;
  O.MaxRegisterCount = 32;
  O.SplitCompile = 1;
  O.PtxasOptions = {"-v"};
  O.Time = "times.csv";
  O.DefineMacro = {{"NAME", "halve"}, "GONE"};
  O.UndefineMacro = {"GONE"};
  O.IncludePath = {"."};
  O.PreInclude = {"first.h"};
  O.Std = "c++20";
  O.OptimizationInfo = "inline";
  O.DiagSuppress = {177};
  O.DiagWarn = O.DiagError = {550};
  const std::string Code = "#include <cuda_fp16.h>\n"
                           "consteval float half_() { return Half; }\n"
                           "extern \"C\" __global__ void NAME(float *X) { int "
                           "Unused; *X += half_(); }\n"
                           "#ifdef GONE\n#error\n#endif\n";
  ObjectCode Ptx = compile(Code, SourceKind::Cpp, ObjectKind::Ptx, O);
  EXPECT(has(Ptx.code(), ".entry halve") && has(Ptx.code(), "add.rn.ftz.f32"));
  EXPECT(has(Ptx.log(), "registers") && !has(Ptx.log(), "Unused"));
  EXPECT(!readText("times.csv").empty());

  // The line table names a file that holds the source.
  size_t End = Ptx.code().find(".cu\""), Start = Ptx.code().rfind('"', End) + 1;
  EXPECT(readText(Ptx.code().substr(Start, End + 3 - Start)) == Code);
}

static void reportsIgnoredOptions() {
  ProgramOptions Options = forArch();
  Options.Ftz = Options.UseFastMath = true;
  Options.Std = "c++17";
  EXPECT(
      has(compile(FillPtx, SourceKind::Ptx, ObjectKind::Cubin, Options).log(),
          "UseFastMath, Std"));
  Options = forArch();
  Options.NoCache = true;
  EXPECT(
      has(compile(FillNvvm, SourceKind::Nvvm, ObjectKind::Ptx, Options).log(),
          "NoCache"));
  Options = forArch();
  Options.UseLibdevice = Options.GenOptLto = true;
  EXPECT(
      has(compile(FillCpp, SourceKind::Cpp, ObjectKind::Cubin, Options).log(),
          "UseLibdevice"));
}

static void joinsNvvmModules() {
  ProgramOptions Options = forArch();
  EXPECT(has(compile(AbsNvvm, SourceKind::Nvvm, ObjectKind::Ptx).code(),
             ".extern"));
  Options.UseLibdevice = true;
  EXPECT(
      has(compile(AbsNvvm, SourceKind::Nvvm, ObjectKind::Ptx, Options).code(),
          "abs.s32"));
  Options.UseLibdevice = false;
  Options.ExtraSources = {
      {"abs", NvvmLayout + NvvmTail +
                  "define i32 @__nv_abs(i32 %x) { ret i32 4711 }"}};
  EXPECT(
      has(compile(AbsNvvm, SourceKind::Nvvm, ObjectKind::Ptx, Options).code(),
          "4711"));
  EXPECT_THROWS(InvalidArgument, "NVVM IR only",
                Program(FillCpp, SourceKind::Cpp, Options));
  Options.ExtraSources[0].Code.clear();
  EXPECT_THROWS(InvalidArgument, "a name and code",
                Program(AbsNvvm, SourceKind::Nvvm, Options));
}

// libNVVM would end the process on each of these.
static void checksDataLayouts() {
  const std::string Rest = FillNvvm.substr(NvvmLayout.size());
  for (const std::string &Code :
       {Rest, "; " + FillNvvm, "target datalayout = \"\"" + Rest,
        "target datalayout = \"zzz\"" + Rest,
        "target datalayout = \"e-i64:3\"" + Rest, readText("no-layout.bc")})
    EXPECT_THROWS(Compiler, "data layout",
                  compile(Code, SourceKind::Nvvm, ObjectKind::Ptx));
  // Bitcode that has one reaches libNVVM, whose reader for sm_90 is older.
  EXPECT_THROWS(
      Compiler, "Producer",
      compile(readText("fill.bc"), SourceKind::Nvvm, ObjectKind::Ptx));
}

static void closes() {
  for (const auto &[Code, Kind, By] :
       {std::tuple(FillCpp, SourceKind::Cpp, Backend::Nvrtc),
        std::tuple(FillPtx, SourceKind::Ptx, Backend::NvJitLink),
        std::tuple(FillNvvm, SourceKind::Nvvm, Backend::Nvvm)}) {
    Program Source(Code, Kind, forArch());
    EXPECT(Source.backend() == By && Source.handle() && !Source.pchStatus());
    Source.close();
    Source.close();
    EXPECT_THROWS(Runtime, "closed", Source.compile(ObjectKind::Ptx));
    EXPECT_THROWS(Runtime, "closed", Source.handle());
  }
}

static void compilesOnThreads() {
  Program Shared(FillCpp, SourceKind::Cpp, forArch());
  std::vector<std::thread> Threads;
  for (std::string Name : {"twice<int>", "twice<float>", "twice<char>"})
    Threads.emplace_back([&, Name] {
      EXPECT(Shared.compile(ObjectKind::Cubin, {Name}).symbols().count(Name));
      EXPECT(isCubin(compile(FillPtx, SourceKind::Ptx, ObjectKind::Cubin)));
    });
  for (std::thread &Thread : Threads)
    Thread.join();
}

int main(int Count, char **Words) {
  if (Count > 1) {
    EXPECT_THROWS(Runtime, Words[1],
                  compile(FillCpp, SourceKind::Cpp, ObjectKind::Ptx));
    return 0;
  }
  compilesEveryPair();
  refusesEveryOtherPair();
  refusesEmptyOutput();
  givesTheLog();
  takesAnyText();
  lowersNames();
  rendersFlags();
  passesOptionsOn();
  reportsIgnoredOptions();
  joinsNvvmModules();
  checksDataLayouts();
  closes();
  compilesOnThreads();
}
