// Linker and ObjectCode, with no GPU.
// REQUIRES: cuda
// RUN: %plain_cxx -std=c++17 %s -o linker %link
// RUN: echo '__device__ int triple(int X) { return 3 * X; }' > callee.cu
// RUN: nvcc -arch=sm_90 -rdc=true -c callee.cu --keep && ar rc callee.a callee.o
// RUN: ./linker 2>&1 | tee errors && not grep "error " errors

#include "Inputs/Programs.h"

using namespace proteus;

static ObjectCode part(const std::string &Code, ObjectKind Kind,
                       const std::vector<std::string> &Names = {}) {
  ProgramOptions Options = forArch();
  Options.RelocatableDeviceCode = true;
  Options.LinkTimeOptimization = Kind == ObjectKind::LtoIr;
  return Program(Code, SourceKind::Cpp, Options).compile(Kind, Names);
}

static LinkerOptions options(bool Lto = false) {
  LinkerOptions Options;
  Options.Arch = "sm_90";
  Options.LinkTimeOptimization = Lto;
  return Options;
}

static void linksEveryKind(const ObjectCode &Caller) {
  writeText("callee.ptx", part(CalleeCpp, ObjectKind::Ptx).code());
  for (const ObjectCode &Callee :
       {part(CalleeCpp, ObjectKind::Cubin),
        ObjectCode::fromFile(ObjectKind::Ptx, "callee.ptx"),
        ObjectCode::fromFile(ObjectKind::Fatbin, "callee.fatbin"),
        ObjectCode::fromFile(ObjectKind::Object, "callee.o"),
        ObjectCode::fromFile(ObjectKind::Library, "callee.a")}) {
    ObjectCode Linked = Linker({Caller, Callee}, options()).link();
    EXPECT(isCubin(Linked) && Linked.symbols() == Caller.symbols());
  }
}

static void optimizesAcrossInputs() {
  std::vector<ObjectCode> Inputs{
      part(CallerCpp, ObjectKind::LtoIr, {"call<1111>"}),
      part(CalleeCpp, ObjectKind::LtoIr)};
  LinkerOptions Options = options(true);
  Options.Ftz = Options.Fma = Options.PrecDiv = Options.PrecSqrt = true;
  Options.OptimizeUnusedVariables = Options.LineInfo = Options.Time =
      Options.NoCache = true;
  Options.OptimizationLevel = 3;
  Options.MaxRegisterCount = 32;
  Options.KernelsUsed = {"call"};
  Options.PtxasOptions = {"-v"};
  Linker Both(Inputs, Options);
  EXPECT(has(Both.link(ObjectKind::Ptx).code(), "3333"));
  EXPECT(isCubin(Both.link()) && has(Both.infoLog(), "registers") &&
         !has(Both.infoLog(), "ignores"));
  EXPECT_THROWS(InvalidArgument, "needs LinkTimeOptimization",
                Linker(Inputs, options()).link());
  try {
    EXPECT(!Both.link(ObjectKind::LtoIr).code().empty());
  } catch (const Error &Thrown) {
    EXPECT(has(Thrown.what(), "needs nvJitLink 13.3 or later"));
  }
}

static void reportsFailures(const ObjectCode &Caller) {
  Linker Alone({Caller}, options());
  EXPECT(Alone.backend() == Backend::NvJitLink && Alone.handle());
  EXPECT_THROWS(Compiler, "_Z6triplei", Alone.link());
  EXPECT_THROWS(InvalidArgument, "not a fat binary",
                Linker({Caller}, options()).link(ObjectKind::Fatbin));
  Alone.close();
  EXPECT(has(Alone.errorLog(), "_Z6triplei"));
  EXPECT_THROWS(Runtime, "closed", Alone.link());

  ObjectCode Callee = part(CalleeCpp, ObjectKind::Ptx);
  EXPECT_THROWS(Compiler, "Multiple definition",
                Linker({Caller, Callee, Callee}, options()).link());
  EXPECT_THROWS(InvalidArgument, "all hold LTO-IR",
                Linker({Callee}, options(true)).link(ObjectKind::Ptx));
  EXPECT_THROWS(InvalidArgument, "at least one", Linker({}, options()));
  EXPECT_THROWS(
      Compiler, "cannot",
      Linker({ObjectCode(ObjectKind::LtoIr, "nonsense")}, options(true))
          .link());

  LinkerOptions Options = options();
  Options.ExtraFlags = {"-nonsense"};
  EXPECT_THROWS(Compiler, "-nonsense", Linker({Callee}, Options).link());
  Options.OptimizationLevel = 2;
  EXPECT_THROWS(InvalidArgument, "0 or 3", Linker({Callee}, Options));
}

static void findsDuplicates() {
  const std::string Common =
      "template <int N> __noinline__ __device__ int weak() { printf(\"%d\", "
      "N); return N; }\n"
      "static __device__ int Own; // .visible .func comment\n";
  for (ObjectKind Kind : {ObjectKind::Ptx, ObjectKind::Cubin}) {
    ObjectCode First = part(Common + "__device__ int Count[2]; __global__ void "
                                     "a() { Own += weak<1>(); }",
                            Kind);
    ObjectCode Second =
        part(Common + "__global__ void b() { Own += weak<1>(); }", Kind);
    EXPECT(has(Linker({First, Second}, options(true)).link().log(),
               "ignores these options here: LinkTimeOptimization"));
    EXPECT_THROWS(
        Compiler, "definition of 'Count'",
        Linker({First, part("__device__ int Count[2];", ObjectKind::Ptx)},
               options())
            .link());
  }
  // These cannot be looked into, and nvJitLink must survive them after LTO.
  ObjectCode Object = ObjectCode::fromFile(ObjectKind::Object, "callee.o");
  EXPECT_THROWS(Compiler, "Multiple definition",
                Linker({Object, Object}, options()).link());
}

/// nvJitLink prints these on stderr, and reports success.
static void findsMismatches() {
  for (ObjectKind Kind : {ObjectKind::Ptx, ObjectKind::Cubin}) {
    ObjectCode User = part("extern \"C\" __device__ int f(int);"
                           "extern __device__ int G;"
                           "__global__ void k() { G = f(1); }",
                           Kind);
    auto Definer = [&](const std::string &Result, const std::string &Variable) {
      return part("extern \"C\" __device__ " + Result + " f(" + Result +
                      " X) { return X; } __device__ " + Variable + " G;",
                  Kind);
    };
    Linker Calls({User, Definer("double", "int")}, options());
    EXPECT_THROWS(Compiler, "Prototype doesn't match for 'f'", Calls.link());
    EXPECT(Calls.errorLog().rfind("error", 0) == 0);
    EXPECT_THROWS(Compiler, "Size doesn't match for 'G'",
                  Linker({User, Definer("int", "double")}, options()).link());
    EXPECT(isCubin(Linker({User, Definer("int", "int")}, options()).link()));
  }
}

static void refusesBadObjects(const ObjectCode &Caller) {
  ObjectCode Half(ObjectKind::Cubin, Caller.code().substr(0, 500), "half");
  EXPECT_THROWS(InvalidArgument, "half is cut short",
                Linker({Half}, options()).link());
  EXPECT_THROWS(InvalidArgument, "half is cut short", Half.getKernel("call"));
  EXPECT_THROWS(
      InvalidArgument, "not a fat binary",
      ObjectCode(ObjectKind::Fatbin, Caller.code()).getKernel("call"));
  EXPECT_THROWS(Runtime, "link it first",
                ObjectCode(ObjectKind::LtoIr, "x").getKernel("call"));
  ObjectCode Absent = ObjectCode::fromFile(ObjectKind::Cubin, "absent.cubin");
  EXPECT_THROWS(Runtime, "absent.cubin", Absent.code());
}

int main() {
  ObjectCode Caller = part(CallerCpp, ObjectKind::Cubin, {"call<2>"});
  linksEveryKind(Caller);
  optimizesAcrossInputs();
  reportsFailures(Caller);
  findsDuplicates();
  findsMismatches();
  refusesBadObjects(Caller);
}
