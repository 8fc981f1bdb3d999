// The NVRTC way. At its first launch a kernel's file is compiled with an entry
// point that inlines the kernel and passes it the fixed values as constants.

#include "Harness.h"
#include "Launch.h"
#include "Status.h"

#include <fstream>
#include <map>
#include <nvrtc.h>
#include <regex>
#include <set>
#include <sstream>

namespace bench {
namespace {

constexpr const char *Prelude = R"(
template <int I, typename F> struct Parameter;
template <int I, typename T, typename... Rest>
struct Parameter<I, void(T, Rest...)> : Parameter<I - 1, void(Rest...)> {};
template <typename T, typename... Rest> struct Parameter<0, void(T, Rest...)> {
  using Type = T;
};
template <typename T> __device__ T constant(const char *Bytes) {
  T Value;
  memcpy(&Value, Bytes, sizeof(T));
  return Value;
}
)";

/// Reads the numbers of "KERNEL(1, 2) void Name(", and makes them 0-based.
std::set<size_t> fixedParameters(const char *File, const std::string &Name) {
  std::stringstream Text;
  Text << std::ifstream(File).rdbuf();
  std::string Source = Text.str();
  std::smatch Match;
  std::regex Head(R"(\(([\d,\s]+)\)\s+void\s+)" + Name + R"(\()");
  if (!std::regex_search(Source, Match, Head))
    throw std::runtime_error("no KERNEL(...) void " + Name + " in " + File);
  std::set<size_t> Fixed;
  std::istringstream List(Match[1]);
  for (std::string Number; std::getline(List, Number, ',');)
    Fixed.insert(std::stoul(Number) - 1);
  return Fixed;
}

std::string entryPoint(const char *File, const std::string &Name,
                       const std::vector<Argument> &Arguments) {
  std::set<size_t> Fixed = fixedParameters(File, Name);
  std::ostringstream Parameters, Values;
  for (size_t I = 0; I < Arguments.size(); ++I) {
    std::string Type =
        "Parameter<" + std::to_string(I) + ", decltype(" + Name + ")>::Type";
    std::string Variable = "Value" + std::to_string(I);
    Parameters << (I ? ", " : "") << Type << ' ' << Variable;
    Values << (I ? ", " : "");
    if (!Fixed.count(I)) {
      Values << Variable;
      continue;
    }
    Values << "constant<" << Type << ">(\"" << std::hex;
    for (size_t Byte = 0; Byte < Arguments[I].Size; ++Byte)
      Values << "\\x" << +static_cast<uint8_t *>(Arguments[I].Bytes)[Byte];
    Values << "\")";
  }
  return "#include \"" + std::string(File) + "\"\n" + Prelude +
         "extern \"C\" __global__ void entry(" + Parameters.str() + ") {\n  " +
         Name + "(" + Values.str() + ");\n}\n";
}

std::string compile(const std::string &Source, bool FastMath) {
  nvrtcProgram Program = nullptr;
  if (nvrtcCreateProgram(&Program, Source.c_str(), "entry.cu", 0, nullptr,
                         nullptr) != NVRTC_SUCCESS)
    throw std::runtime_error("NVRTC cannot create a program");
  std::shared_ptr<nvrtcProgram> Owner(&Program, nvrtcDestroyProgram);

  std::string Architecture = "-arch=" + option("arch", "sm_90");
  std::vector<const char *> Flags{Architecture.c_str(), "-std=c++17"};
  if (FastMath)
    Flags.push_back("--use_fast_math");
  size_t Size = 0;
  if (nvrtcResult Result =
          nvrtcCompileProgram(Program, Flags.size(), Flags.data())) {
    nvrtcGetProgramLogSize(Program, &Size);
    std::string Log(Size, '\0');
    nvrtcGetProgramLog(Program, Log.data());
    throw std::runtime_error(nvrtcGetErrorString(Result) + (": " + Log));
  }
  nvrtcGetCUBINSize(Program, &Size);
  std::string Binary(Size, '\0');
  nvrtcGetCUBIN(Program, Binary.data());
  return Binary;
}

/// Its library stays loaded for the life of the process.
struct LoadedKernel {
  std::string Binary;
  cudaLibrary_t Library = nullptr;
  cudaKernel_t Entry = nullptr;
};

void launch(const char *File, const char *Name, dim3 Grid, dim3 Block,
            const std::vector<Argument> &Arguments) {
  static std::map<std::string, LoadedKernel> Kernels;
  LoadedKernel &Kernel = Kernels[Name];
  if (!Kernel.Entry) {
    bool FastMath = option(std::string("fast_math_") + Name, "0") == "1";
    Kernel.Binary = compile(entryPoint(File, Name, Arguments), FastMath);
    require(cudaLibraryLoadData(&Kernel.Library, Kernel.Binary.data(), nullptr,
                                nullptr, 0, nullptr, nullptr, 0),
            "loading NVRTC's code");
    require(cudaLibraryGetKernel(&Kernel.Entry, Kernel.Library, "entry"),
            "finding NVRTC's kernel");
  }
  std::vector<void *> Values;
  Values.reserve(Arguments.size());
  for (const Argument &Next : Arguments)
    Values.push_back(Next.Bytes);
  require(cudaLaunchKernel(static_cast<const void *>(Kernel.Entry), Grid, Block,
                           Values.data(), 0, nullptr),
          "launching NVRTC's kernel");
}

[[maybe_unused]] const bool Installed = (LaunchFromSource = launch);

} // namespace
} // namespace bench
