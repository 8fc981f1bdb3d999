// Compiling through a cache, keys, and precompiled headers.
// REQUIRES: cuda
// RUN: %plain_cxx -std=c++17 %if cuda-12 %{ -DUNTRACKED_HEADERS %} %s -o cached %link
// RUN: mkdir early late && cp %cuda_home/nvvm/libdevice/libdevice.10.bc .
// RUN: env PROTEUS_CUDA_LIBDEVICE_PATH=libdevice.10.bc ./cached

// NVRTC 12 does not tell which headers it reads, so there they prevent caching.
// RUN: %run ./cached once | FileCheck %s --check-prefix=COLD
// RUN: %run ./cached once | FileCheck %s --check-prefix=%if cuda-12 %{COLD%} %else %{WARM%}
// COLD: report: kept.cu: {{.*}} compiled=1 disk_hits=0
// WARM: report: kept.cu: {{.*}} compiled=0 disk_hits=1

// A driver that is older than NVRTC is warned of, on a hit too.
// RUN: echo 'int cuDriverGetVersion(int *V) { *V = 11040; return 0; }' \
// RUN:   | %plain_cc -shared -x c - -o libcuda.so.1
// RUN: env LD_LIBRARY_PATH=. ./cached once 2>&1 | FileCheck %s --check-prefix=OLD
// OLD: warning: the driver is for CUDA 11.4 and may not load PTX from NVRTC

#include "Inputs/Programs.h"

#include <dlfcn.h>
#include <set>

using namespace proteus;

namespace {

/// Each miss stores, so counting stores counts compiles.
struct CountingCache : ProgramCache {
  std::map<std::string, std::string, std::less<>> Entries;
  int Compiles = 0;

  std::optional<std::string> get(std::string_view Key) override {
    auto Found = Entries.find(Key);
    return Found == Entries.end() ? std::nullopt : std::optional(Found->second);
  }
  void set(std::string_view Key, std::string_view Value) override {
    ++Compiles;
    Entries[std::string(Key)] = Value;
  }
  void erase(std::string_view Key) override { Entries.erase(std::string(Key)); }
  size_t size() override { return Entries.size(); }
  void clear() override { Entries.clear(); }
};

void keepsNamesAndLog() {
  CountingCache Cache;
  Program Source(FillCpp + "__global__ void k() { int Unused; }",
                 SourceKind::Cpp, forArch());
  ObjectCode Cold =
      Source.compile(ObjectKind::Cubin, {"twice<int>", "fill"}, Cache);
  ObjectCode Warm =
      Source.compile(ObjectKind::Cubin, {"fill", "twice<int>"}, Cache);
  EXPECT(Cache.Compiles == 1 && Warm.code() == Cold.code());
  EXPECT(Warm.symbols().size() == 2 && Warm.symbols() == Cold.symbols() &&
         has(Warm.log(), "Unused"));

  Cache.Entries.begin()->second[100] ^= 1;
  EXPECT(
      Source.compile(ObjectKind::Cubin, {"fill", "twice<int>"}, Cache).code() ==
      Cold.code());
  EXPECT(Cache.Compiles == 2);

  Program Ptx(FillPtx, SourceKind::Ptx, forArch());
  EXPECT(Ptx.compile(ObjectKind::Cubin, {}, Cache).code() ==
         Ptx.compile(ObjectKind::Cubin, {}, Cache).code());
  EXPECT(Cache.Compiles == 3);
}

void tracksHeaders() {
  CountingCache Cache;
  ProgramOptions Options = forArch();
  Options.IncludePath = {"early", "late"};
  Program Source(
      "#include \"outer.h\"\n"
      "#if __has_include(<optional.h>)\n#include <optional.h>\n#endif\n"
      "__global__ void k(int *X) { *X = VALUE; }",
      SourceKind::Cpp, Options);
  auto Gives = [&](const char *Value, int Compiles) {
    return has(Source.compile(ObjectKind::Ptx, {}, Cache).code(), Value) &&
           Cache.Compiles == Compiles;
  };
  writeText("late/outer.h", "#include \"inner.h\"");
  writeText("late/inner.h", "#define VALUE 1111");
  EXPECT(Gives("1111", 1) && Gives("1111", 1));
  writeText("late/inner.h", "#define VALUE 1111");
  EXPECT(Gives("1111", 1));
  writeText("late/inner.h", "#define VALUE 2222");
  EXPECT(Gives("2222", 2));
  writeText("early/outer.h", "#define VALUE 3333");
  EXPECT(Gives("3333", 3));
  writeText("outer.h", "#define VALUE 4444");
  EXPECT(Gives("4444", 4));
  writeText("late/optional.h", "#undef VALUE\n#define VALUE 5555");
  EXPECT(Gives("5555", 5) && Gives("5555", 5));
}

/// A header appears in front of the one that was read.
void noticesShadowing(const std::string &Name, const std::string &Directive,
                      const ProgramOptions &Options) {
  CountingCache Cache;
  Program Source(Directive + "\n__global__ void k(int *X) { *X = VALUE; }",
                 SourceKind::Cpp, Options);
  writeText("late/" + Name, "#define VALUE 1111");
  for (int Round = 0; Round != 2; ++Round)
    EXPECT(has(Source.compile(ObjectKind::Ptx, {}, Cache).code(), "1111"));
  writeText("early/" + Name, "#define VALUE 2222");
  EXPECT(has(Source.compile(ObjectKind::Ptx, {}, Cache).code(), "2222") &&
         Cache.Compiles == 2);
}

void tracksEverySpelling() {
  ProgramOptions Options = forArch();
  Options.ExtraFlags = {"-I", "early", "--include-path=late"};
  noticesShadowing("a.h", "#include <a.h>", Options);
  Options.ExtraFlags = {"-I=early", "-I late"};
  noticesShadowing("b.h", "#define S(X) #X\n#include S(b.h)", Options);
  Options.ExtraFlags = {"-Iearly", "-Ilate", "-include=c.h"};
  noticesShadowing("c.h", "", Options);
  Options.ExtraFlags = {"-Iearly", "-DNAME=<d.h>"};
  noticesShadowing("d.h",
                   "#if __has_include(NAME)\n#include NAME\n"
                   "#else\n#define VALUE 1111\n#endif",
                   Options);

  CountingCache Cache;
  Options.ExtraFlags = {"-pch"};
  EXPECT_THROWS(InvalidArgument, "pass an extra digest",
                Program(FillCpp, SourceKind::Cpp, Options)
                    .compile(ObjectKind::Ptx, {}, Cache));
}

void tracksLibdevice() {
  CountingCache Cache;
  ProgramOptions Options = forArch();
  Options.UseLibdevice = true;
  Program Source(AbsNvvm, SourceKind::Nvvm, Options);
  Source.compile(ObjectKind::Ptx, {}, Cache);
  EXPECT(has(Source.compile(ObjectKind::Ptx, {}, Cache).code(), "abs.s32") &&
         Cache.Compiles == 1);
  writeText("libdevice.10.bc", "damaged");
  EXPECT_THROWS(Compiler, "libNVVM cannot",
                Source.compile(ObjectKind::Ptx, {}, Cache));
}

void makesKeys() {
  auto Key = [](const ProgramOptions &Options,
                const std::string &Code = FillCpp, const char *Digest = "") {
    return makeProgramCacheKey(Code, SourceKind::Cpp, Options, ObjectKind::Ptx,
                               {}, Digest);
  };
  ProgramOptions Plain = forArch(), Named = Plain, Fast = Plain, Paths = Plain,
                 Timed = Plain;
  Named.Name = "other";
  Fast.UseFastMath = true;
  Paths.IncludePath = {"late"};
  Timed.Time = "times.csv";
  EXPECT(Key(Plain).size() == 32 && Key(Plain) == Key(forArch()));
  std::set<std::string> Keys{
      Key(Plain),
      Key(Named),
      Key(Fast),
      Key(forArch("sm_80")),
      Key(Plain, FillCpp + ' '),
      Key(Paths, FillCpp, "1"),
      Key(Paths, FillCpp, "2"),
      makeProgramCacheKey(FillCpp, SourceKind::Cpp, Plain, ObjectKind::Cubin),
      makeProgramCacheKey(FillCpp, SourceKind::Cpp, Plain, ObjectKind::Ptx,
                          {"fill"})};
  EXPECT(Keys.size() == 9);
  EXPECT_THROWS(InvalidArgument, "with IncludePath", Key(Paths));
  EXPECT_THROWS(InvalidArgument, "a quoted #include",
                Key(Plain, " # include \"outer.h\""));
  EXPECT_THROWS(InvalidArgument, "a hit would not write",
                Key(Timed, FillCpp, "1"));
}

void precompilesHeaders() {
  writeText("outer.h", "#define VALUE 4444");
  const std::string Code =
      "#include \"outer.h\"\n__global__ void k(int *X) { *X = VALUE; }";
  ProgramOptions Options = forArch();
  Options.Pch = true;
  Program Automatic(Code, SourceKind::Cpp, Options);
  try {
    Automatic.compile(ObjectKind::Ptx);
  } catch (const Error &Thrown) {
    EXPECT(has(Thrown.what(), "needs NVRTC 12.8 or later"));
    return;
  }
  EXPECT(Automatic.pchStatus() == PchStatus::Created);
  EXPECT(has(Automatic.compile(ObjectKind::Ptx).log(),
             "using precompiled header"));
  EXPECT(Automatic.pchStatus() == PchStatus::NotAttempted);

  CountingCache Cache;
  EXPECT_THROWS(InvalidArgument, "pass an extra digest",
                Automatic.compile(ObjectKind::Ptx, {}, Cache));
  for (const char *Digest : {"1", "1", "2"})
    Automatic.compile(ObjectKind::Ptx, {}, Cache, Digest);
  EXPECT(Cache.Compiles == 2);

  // With too small a heap, the first attempt fails and the second succeeds.
  void *Nvrtc = dlopen("libnvrtc.so.13", RTLD_LAZY | RTLD_NOLOAD);
  Nvrtc = Nvrtc ? Nvrtc : dlopen("libnvrtc.so.12", RTLD_LAZY | RTLD_NOLOAD);
  EXPECT(reinterpret_cast<int (*)(size_t)>(dlsym(Nvrtc, "nvrtcSetPCHHeapSize"))(
             4096) == 0);
  Options = forArch();
  Options.CreatePch = "outer.pch";
  Program Maker(Code, SourceKind::Cpp, Options);
  EXPECT(Maker.compile(ObjectKind::Ptx, {"k"}).symbols().size() == 1);
  EXPECT(Maker.pchStatus() == PchStatus::Created);
  std::swap(Options.CreatePch, Options.UsePch);
  Program User(Code, SourceKind::Cpp, Options);
  EXPECT(has(User.compile(ObjectKind::Ptx).log(), "using precompiled header") &&
         !User.pchStatus());
}

} // namespace

int main(int Count, char **) {
  if (Count > 1) {
    FileProgramCache Cache;
    ProgramOptions Options = forArch();
    Options.Name = "kept.cu";
    Program Source("#include <cuda_fp16.h>\n" + FillCpp, SourceKind::Cpp,
                   Options);
    EXPECT(Source.compile(ObjectKind::Ptx, {"twice<__half>"}, Cache)
               .symbols()
               .size() == 1);
    return 0;
  }
  keepsNamesAndLog();
#ifndef UNTRACKED_HEADERS
  tracksHeaders();
  tracksEverySpelling();
#endif
  tracksLibdevice();
  makesKeys();
  precompilesHeaders();
}
