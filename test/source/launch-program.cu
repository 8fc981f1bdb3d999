// Launches what Program and Linker made, from a program that nvcc builds.
// REQUIRES: gpu
// RUN: nvcc -std=c++17 -Werror all-warnings -I%prefix/include -I%S/../harness %s -o launch \
// RUN:   %if cuda-12 %{ -DUNTRACKED_HEADERS %} \
// RUN:   -L%prefix/lib -Xlinker -rpath=%prefix/lib -lproteus
// RUN: echo 'extern "C" __global__ void fill(int *P, int V) { *P = V; }' > fill.cu
// RUN: nvcc -arch=%arch -fatbin fill.cu
// RUN: %run ./launch | FileCheck %s
// CHECK: report: counted: calls=2 specialized=2 variants=1 compiled=1

// With no nvJitLink in the toolkit, the driver links.
// RUN: mkdir -p bare/lib64 && ln -s %cuda_home/include %cuda_home/nvvm bare
// RUN: ln -s %cuda_home/lib64/libnvrtc* bare/lib64 && touch bare/lib64/libnvJitLink.so
// RUN: env CUDA_HOME=bare %run ./launch driver

#include "Inputs/Gpu.h"
#include "Inputs/Programs.h"

#include <thread>

using namespace proteus;

static ObjectCode compile(const std::string &Code, SourceKind Kind,
                          ObjectKind Target, const ProgramOptions &Options = {},
                          const std::vector<std::string> &Names = {}) {
  return Program(Code, Kind, Options).compile(Target, Names);
}

static void fills(const Kernel &Fill) {
  Cell<int> Out;
  EXPECT(Fill.launch(1, 1, 0, nullptr, Out.address(), 7) == cudaSuccess);
  EXPECT(Out.read() == 7);
}

static void launchesEveryKind() {
  fills(compile(FillCpp, SourceKind::Cpp, ObjectKind::Cubin).getKernel("fill"));
  fills(compile(FillCpp, SourceKind::Cpp, ObjectKind::Ptx).getKernel("fill"));
  fills(compile(FillPtx, SourceKind::Ptx, ObjectKind::Cubin).getKernel("fill"));
  fills(compile(FillNvvm, SourceKind::Nvvm, ObjectKind::Ptx,
                forArch("compute_75"))
            .getKernel("fill"));
  fills(ObjectCode::fromFile(ObjectKind::Fatbin, "fill.fatbin")
            .getKernel("fill"));
}

static void links(bool Lto, Backend By) {
  ProgramOptions Options;
  Options.RelocatableDeviceCode = true;
  Options.LinkTimeOptimization = Lto;
  LinkerOptions Link;
  Link.LinkTimeOptimization = Lto;
  ObjectKind Kind = Lto ? ObjectKind::LtoIr : ObjectKind::Ptx;
  ObjectCode Caller =
      compile(CallerCpp, SourceKind::Cpp, Kind, Options, {"call<5>"});
  Linker Both({Caller, compile(CalleeCpp, SourceKind::Cpp, Kind, Options)},
              Link);
  Cell<int> Out;
  EXPECT(Both.link().getKernel("call<5>").launch(1, 1, 0, nullptr,
                                                 Out.address()) == 0);
  EXPECT(Out.read() == 15 && Both.backend() == By && Both.handle());
  EXPECT_THROWS(Compiler, "_Z6triplei", Linker({Caller}, Link).link());
}

static void fallsBackOnTheDriver() {
  links(false, Backend::Driver);
  fills(compile(FillPtx, SourceKind::Ptx, ObjectKind::Cubin).getKernel("fill"));
  ObjectCode Ptx(ObjectKind::Ptx, FillPtx);
  LinkerOptions Options;
  Options.Ftz = Options.Verbose = Options.NoCache = Options.LineInfo = true;
  Options.MaxRegisterCount = 32;
  Options.OptimizationLevel = 3;
  std::string Log = Linker({Ptx}, Options).link().log();
  EXPECT(has(Log, "ignores these options here: Ftz") && has(Log, "registers"));
  Options.Time = true;
  EXPECT_THROWS(InvalidArgument, "does not support these options: Time",
                Linker({Ptx}, Options).link());
}

static void reportsMistakes() {
  ProgramOptions Options;
  Options.Name = "counted";
  ObjectCode Code =
      compile(FillCpp, SourceKind::Cpp, ObjectKind::Cubin, Options);
  Kernel Fill = Code.getKernel("fill");
  Cell<int> Out;
  EXPECT_THROWS(InvalidArgument, "no kernel 'twice'", Code.getKernel("twice"));
  EXPECT_THROWS(InvalidArgument, "(8, 4) bytes, but was given (8, 8)",
                Fill.launch(1, 1, 0, nullptr, Out.address(), 1.0));
  EXPECT_THROWS(InvalidArgument, "cannot have",
                Fill.setFuncAttribute(
                    JitFuncAttribute::MaxDynamicSharedMemorySize, 1 << 30));
  cudaError_t Result = Fill.launch(1, 4096, 0, nullptr, Out.address(), 1);
  EXPECT(Result != cudaSuccess);
  fills(Fill);
  EXPECT_THROWS(
      Runtime, "CUDA_ERROR_INVALID_PTX",
      ObjectCode(ObjectKind::Ptx, FillPtx + "nonsense;").getKernel("fill"));
}

static void worksInAnyContext() {
  Kernel Twice =
      compile(FillCpp, SourceKind::Cpp, ObjectKind::Cubin, {}, {"twice<int>"})
          .getKernel("twice<int>");
  {
    Cell<int> Value(1);
    int *Address = Value.address();
    std::thread([&] {
      EXPECT(Twice.launch(1, 1, 0, nullptr, Address) == 0);
    }).join();
    void *Args[] = {&Address};
    EXPECT(cudaLaunchKernel(Twice.handle(), 1, 1, Args, 0, nullptr) ==
           cudaSuccess);

    cudaStream_t Stream;
    cudaGraph_t Graph;
    cudaGraphExec_t Executable;
    cudaStreamCreate(&Stream);
    cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal);
    EXPECT(Twice.launch(dim3(1), {1, 1, 1}, 0, Stream, Address) == 0);
    cudaStreamEndCapture(Stream, &Graph);
    cudaGraphInstantiate(&Executable, Graph, 0);
    EXPECT(Value.read() == 4 &&
           cudaGraphLaunch(Executable, Stream) == cudaSuccess &&
           Value.read() == 8);
  }
  Kernel Empty = compile("extern \"C\" __global__ void k() {}", SourceKind::Cpp,
                         ObjectKind::Cubin)
                     .getKernel("k");
  EXPECT(cudaDeviceReset() == cudaSuccess &&
         Empty.launch(1, 1, 0, nullptr) == 0);
  Cell<int> Value(3);
  EXPECT(Twice.launch(1, 1, 0, nullptr, Value.address()) == 0 &&
         Value.read() == 6);
}

static void outlivesItsHandle() {
  Cell<int> Out;
  compile("extern \"C\" __global__ void slow(int *P) { for (int I = 0; I < "
          "100; ++I) __nanosleep(1000000); *P = 9; }",
          SourceKind::Cpp, ObjectKind::Cubin)
      .getKernel("slow")
      .launch(1, 1, 0, nullptr, Out.address());
  EXPECT(Out.read() == 9);
}

// With a driver, NVRTC has a cache of its own, which must not hide the headers.
static void tracksHeaders() {
  // NVRTC 12 does not tell which headers it reads, so they prevent caching.
#ifdef UNTRACKED_HEADERS
  constexpr size_t Entries = 0;
#else
  constexpr size_t Entries = 1;
#endif
  MemoryProgramCache Cache;
  Program Source("#include \"value.h\"\nextern \"C\" __global__ void k(int *P) "
                 "{ *P = VALUE; }",
                 SourceKind::Cpp);
  for (int Value : {1, 2, 1, 2}) {
    writeText("value.h", "#define VALUE " + std::to_string(Value));
    Cell<int> Out;
    Source.compile(ObjectKind::Cubin, {}, Cache)
        .getKernel("k")
        .launch(1, 1, 0, nullptr, Out.address());
    EXPECT(Out.read() == Value && Cache.size() == Entries);
  }
}

int main(int Count, char **) {
  if (Count > 1) {
    fallsBackOnTheDriver();
    return 0;
  }
  launchesEveryKind();
  links(false, Backend::NvJitLink);
  links(true, Backend::NvJitLink);
  outlivesItsHandle();
  tracksHeaders();
  worksInAnyContext();
  reportsMistakes();
}
