// Times the Program API beside NVRTC and the driver, called directly. The ways
// of doing one thing take turns, so that drift in the machine hits them alike.

#include <proteus/Program.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cuda.h>
#include <functional>
#include <nvrtc.h>
#include <stdexcept>

using namespace proteus;

namespace {

const std::string Axpy = R"(
extern "C" __global__ void axpy(float A, const float *X, float *Y, int N) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < N)
    Y[I] += A * X[I];
})";

void check(int Result) {
  if (Result != 0)
    throw std::runtime_error("CUDA error " + std::to_string(Result));
}

/// The median seconds of each action, after a round that warms up.
std::vector<double> medians(int Rounds,
                            const std::vector<std::function<void()>> &Actions) {
  std::vector<std::vector<double>> Times(Actions.size());
  for (int Round = 0; Round <= Rounds; ++Round)
    for (size_t Turn = 0; Turn != Actions.size(); ++Turn) {
      size_t Which = (Turn + Round) % Actions.size();
      auto Start = std::chrono::steady_clock::now();
      Actions[Which]();
      std::chrono::duration<double> Time =
          std::chrono::steady_clock::now() - Start;
      if (Round != 0)
        Times[Which].push_back(Time.count());
    }
  std::vector<double> Middle;
  for (std::vector<double> &Series : Times) {
    std::sort(Series.begin(), Series.end());
    Middle.push_back(Series[Series.size() / 2]);
  }
  return Middle;
}

std::string compileDirectly(const std::string &Code, const std::string &Arch) {
  const std::string Include =
      std::string("-I") + std::getenv("CUDA_HOME") + "/include";
  const std::string ArchFlag = "-arch=" + Arch, Cccl = Include + "/cccl";
  const char *Flags[] = {ArchFlag.c_str(), Include.c_str(), Cccl.c_str()};
  nvrtcProgram Handle = nullptr;
  check(nvrtcCreateProgram(&Handle, Code.c_str(), "default_program", 0, nullptr,
                           nullptr));
  check(nvrtcCompileProgram(Handle, 3, Flags));
  size_t Size = 0;
  check(nvrtcGetCUBINSize(Handle, &Size));
  std::string Cubin(Size, '\0');
  check(nvrtcGetCUBIN(Handle, Cubin.data()));
  check(nvrtcDestroyProgram(&Handle));
  return Cubin;
}

void timeCompiles(const char *Name, const std::string &Code,
                  const std::string &Arch, int Rounds) {
  ProgramOptions Options;
  Options.Arch = Arch;
  auto Through = [&](ProgramCache &Cache) {
    Program(Code, SourceKind::Cpp, Options)
        .compile(ObjectKind::Cubin, {}, Cache);
  };
  std::vector<double> Cold = medians(
      Rounds,
      {[&] { compileDirectly(Code, Arch); },
       [&] {
         Program(Code, SourceKind::Cpp, Options).compile(ObjectKind::Cubin);
       },
       [&] {
         MemoryProgramCache Empty;
         Through(Empty);
       }});
  MemoryProgramCache Memory;
  FileProgramCache Files;
  std::vector<double> Warm =
      medians(101, {[&] { Through(Memory); }, [&] { Through(Files); }});
  std::printf(
      "| %s | %.1f ms | %.3f | %.3f | %.3f ms (%.0fx) | %.3f ms (%.0fx) |\n",
      Name, 1e3 * Cold[0], Cold[1] / Cold[0], Cold[2] / Cold[0], 1e3 * Warm[0],
      Cold[1] / Warm[0], 1e3 * Warm[1], Cold[1] / Warm[1]);
}

void timeLaunches(const std::string &Arch) {
  constexpr int Batch = 200;
  ObjectCode Cubin(ObjectKind::Cubin, compileDirectly(Axpy, Arch));
  Kernel Handle = Cubin.getKernel("axpy");
  CUmodule Module = nullptr;
  CUfunction Function = nullptr;
  check(cuModuleLoadData(&Module, Cubin.code().data()));
  check(cuModuleGetFunction(&Function, Module, "axpy"));

  float A = 2, *Data = nullptr;
  int N = 0;
  void *Args[] = {&A, &Data, &Data, &N};
  auto Batched = [](auto Launch) {
    return [Launch] {
      for (int I = 0; I != Batch; ++I)
        check(Launch());
      check(cuStreamSynchronize(nullptr));
    };
  };
  std::vector<double> Times = medians(
      1001, {Batched([&] {
               return cuLaunchKernel(Function, 1, 1, 1, 32, 1, 1, 0, nullptr,
                                     Args, nullptr);
             }),
             Batched([&] {
               return Handle.launch(1, 32, 0, nullptr, A, Data, Data, N);
             })});
  std::printf("\nA launch takes %.3f us by cuLaunchKernel and %.3f us by a "
              "handle: %.3f times.\n",
              1e6 * Times[0] / Batch, 1e6 * Times[1] / Batch,
              Times[1] / Times[0]);
}

} // namespace

/// usage: program [ARCH], where ARCH is that of the GPU, if there is one.
int main(int Count, char **Words) try {
  const std::string Arch = Count > 1 ? Words[1] : "sm_90";
  std::puts("| Source | NVRTC | Program | Cached, cold | Memory hit | File hit "
            "|\n|---|---|---|---|---|---|");
  timeCompiles("No header", Axpy, Arch, 41);
  timeCompiles("`<cuda_fp16.h>`", "#include <cuda_fp16.h>" + Axpy, Arch, 41);
  timeCompiles("`<cuda/std/array>`", "#include <cuda/std/array>" + Axpy, Arch,
               7);
  if (Count > 1)
    timeLaunches(Arch);
} catch (const std::exception &Failure) {
  std::fprintf(stderr, "%s\n", Failure.what());
  return 1;
}
