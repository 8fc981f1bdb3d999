// CppJitModule on the host, from a program that GCC builds with no RTTI.
// DEFINE: %{flags} = -std=c++17 -Wall -Wextra -Werror -fno-rtti -rdynamic
// RUN: g++ %{flags} -I%prefix/include -I%S/../harness %s -o module %link
// RUN: echo 'int tally() { static int N; return ++N; }' > tally.c
// RUN: %plain_cc -shared -fPIC tally.c -o libtally.so
// RUN: mkdir 'odd $(name); "dir"' && ./module

#include "Inputs/Cases.h"

#include <proteus/CppJitModule.h>

#include <filesystem>
#include <thread>
#include <vector>

using namespace proteus;

/// Modules define this too, and must call their own.
extern "C" int shared() { return -1; }

namespace {

struct Point {
  double X, Y;
};

void runsFunctions() {
  CppJitModule Module{"native",
                      "\xEF\xBB\xBF#define ADD(A, B) \\\r\n (A + B)\r\n"
                      R"(
    extern "C" double add(double A, int B) { return ADD(A, B); }
    extern "C" void bump(int &Count) { ++Count; }
    extern "C" int puts(const char *);
    int mangled() { return puts(""); })"};
  CppJitModule::FunctionHandle<double(double, int)> Add =
      Module.getFunction<double(double, int)>("add");
  EXPECT(Add.run(1.5F, 2) == 3.5);
  int Count = 0;
  Module.getFunction<void(int &)>("bump").run(Count);
  EXPECT(Count == 1);
  EXPECT_THROWS(InvalidArgument, "no function 'mangled'",
                Module.getFunction<int()>("mangled"));
  EXPECT_THROWS(InvalidArgument, "no function 'puts'",
                Module.getFunction<int()>("puts"));
  EXPECT_THROWS(InvalidArgument, "use getFunction",
                Module.getKernel<void()>("add"));
}

FunctionHandle<int()> counterFrom(int Start) {
  return CppJitModule{TargetModelType::HOST,
                      R"(
    inline int &count() { static int Count = START; return Count; }
    extern "C" __attribute__((noinline)) int shared() { return count()++; }
    extern "C" int next() { return shared(); })",
                      {"-DSTART=" + std::to_string(Start)}}
      .getFunction<int()>("next");
}

void keepsModulesApart() {
  auto First = counterFrom(10), Second = counterFrom(20),
       Third = counterFrom(10);
  EXPECT(First.run() == 10 && Second.run() == 20 && Third.run() == 10 &&
         First.run() == 11);

  auto Resources = [] {
    std::string Maps = readText("/proc/self/maps");
    size_t Count =
        std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
    for (size_t At = 0;
         (At = Maps.find("proteus-module", At + 1)) != std::string::npos;)
      ++Count;
    return Count;
  };
  size_t Before = Resources();
  for (int Round = 0; Round != 50; ++Round)
    EXPECT(counterFrom(10 + (Round % 2 * 10)).run() == 10 + (Round % 2 * 10));
  EXPECT(Resources() == Before);
}

void leavesLibrariesLoaded() {
  for (int Expected : {1, 2}) {
    CppJitModule Module{
        "host",
        "extern \"C\" { int tally(); int call() { return tally(); } }",
        {"./libtally.so"}};
    EXPECT(Module.getFunction<int()>("call").run() == Expected);
  }
}

void passesArgumentsAsTheyAre() {
  const std::string Folder = "odd $(name); \"dir\"";
  for (const char *Text : {"1", "2"}) {
    writeText(Folder + "/text.h",
              std::string("#define NUMBER \"") + Text + '"');
    CppJitModule Module{"host",
                        "#include <text.h>\nextern \"C\" const char *text() { "
                        "return TEXT NUMBER; }",
                        {"-I" + Folder, "-DTEXT=\"a  `b` $HOME '\""}};
    EXPECT(Module.getFunction<const char *()>("text").run() ==
           std::string("a  `b` $HOME '") + Text);
  }
}

void instantiates() {
  CppJitModule Module{"host", R"(
    struct Point { double X, Y; };
    namespace math {
    template <typename T, int N> T times(T X) { return N * X; }
    }
    template <int N, typename T> void scale(T &Out, const Point *By) { Out = N * By->Y; })"};
  auto &Times = Module.instantiate("math::times", "float", std::string("4"));
  EXPECT(&Times == &Module.instantiate("math::times", "float", "4"));
  EXPECT(Times.run<double>(2) == 8 && Times.run<int>(0.625) == 2);

  unsigned long Out = 0;
  Point By{1, 7};
  Module.instantiate("scale", "3").run<void>(Out, &By);
  EXPECT(Out == 21);
  EXPECT_THROWS(Compiler, "no matching function", Times.run<float>("text"));
  EXPECT_THROWS(InvalidArgument, "use run", Times.launch(1, 1, 0, nullptr));
}

void compilesOnceForAllThreads() {
  CppJitModule Module{"host", R"(
    static int Count;
    extern "C" int next() { return __atomic_add_fetch(&Count, 1, __ATOMIC_RELAXED); })"};
  std::vector<std::thread> Threads(4);
  for (std::thread &Thread : Threads)
    Thread = std::thread([&] { Module.getFunction<int()>("next").run(); });
  for (std::thread &Thread : Threads)
    Thread.join();
  EXPECT(Module.getFunction<int()>("next").run() == 5);
}

void letsExceptionsOut() {
  try {
    CppJitModule Module{"host", R"(
      #include <exception>
      struct Own : std::exception { const char *what() const noexcept { return "own"; } };
      extern "C" void fail() { throw Own(); })"};
    Module.getFunction<void()>("fail").run();
    EXPECT(false);
  } catch (const std::exception &Thrown) {
    EXPECT(Thrown.what() == std::string("own"));
  }
}

void reportsFailures() {
  EXPECT_THROWS(Compiler, "module.cpp:2:9: error",
                CppJitModule("host", "\nint X = missing;").compile());
  EXPECT_THROWS(Compiler, "--nonsense",
                CppJitModule("host", "", {"--nonsense"}).compile());
  EXPECT_THROWS(
      Runtime, "undefined symbol: absent",
      CppJitModule("host", "extern \"C\" int absent(); int X = absent();")
          .compile());
  EXPECT_THROWS(InvalidArgument, "'hip' is no target", CppJitModule("hip", ""));
  EXPECT_THROWS(InvalidArgument, "use Clang",
                CppJitModule("host", "", {}, CppJitCompilerBackend::Nvcc));
}

void worksWithoutTypes() {
  CppJitModule Module{"host", "extern \"C\" int seven() { return 7; }"};
  void *Address = Module.getFunctionAddress("seven");
  EXPECT(reinterpret_cast<int (*)()>(Address)() == 7);
  EXPECT(Module.getFunction<int()>("seven").FuncPtr == Address);
  EXPECT(Module.getTargetModel() == TargetModelType::HOST);
  EXPECT_THROWS(InvalidArgument, "no kernel", Module.getKernelAddress("seven"));
}

} // namespace

int main() {
  worksWithoutTypes();
  runsFunctions();
  keepsModulesApart();
  leavesLibrariesLoaded();
  passesArgumentsAsTheyAre();
  instantiates();
  compilesOnceForAllThreads();
  letsExceptionsOut();
  reportsFailures();
}
