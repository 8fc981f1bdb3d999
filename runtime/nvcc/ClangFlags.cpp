#include "nvcc/ClangFlags.h"

#include "support/Digest.h"
#include "support/Files.h"
#include "support/Install.h"
#include "support/Subprocess.h"
#include "support/Text.h"

#include <algorithm>
#include <filesystem>

namespace proteus::nvcc {
namespace {

namespace fs = std::filesystem;

using Prefixes = std::initializer_list<std::string_view>;

bool startsWithAny(std::string_view Word, Prefixes Candidates) {
  return std::ranges::any_of(Candidates, [&](std::string_view Prefix) {
    return Word.starts_with(Prefix);
  });
}

/// Groups each of the host compiler's flags with its value.
std::vector<Words> groupFlags(const Words &Flags) {
  const Words TakeValues{"-D",         "-U",       "-I",        "-x",
                         "-include",   "-imacros", "-isystem",  "-iquote",
                         "-idirafter", "--param",  "-isysroot", "--sysroot",
                         "-MF",        "-MT",      "-MQ",       "-Xlinker"};
  std::vector<Words> Groups;
  for (size_t At = 0; At != Flags.size(); ++At) {
    Groups.push_back({Flags[At]});
    if (has(TakeValues, Flags[At]) && At + 1 != Flags.size())
      Groups.back().push_back(Flags[++At]);
  }
  return Groups;
}

/// Whether a flag is left out because it belongs to nvcc's own preprocessing,
/// or only tunes GCC and is unknown to Clang.
bool isDropped(const Words &Flag) {
  return has({"-E", "-x", "-D__CUDACC__"}, Flag[0]) ||
         Flag == Words{"-include", "cuda_runtime.h"} ||
         startsWithAny(Flag[0], {"-D__CUDA_ARCH__=",
                                 "-D__NVCC_DIAG_PRAGMA",
                                 "-Werror",
                                 "-pedantic-errors",
                                 "-flto",
                                 "-fno-fat-lto",
                                 "-ffat-lto",
                                 "-fuse-linker-plugin",
                                 "-save-temps",
                                 "--param",
                                 "-fopt-info",
                                 "-fdump-",
                                 "-ftree-",
                                 "-fno-tree-",
                                 "-fipa-",
                                 "-fno-ipa-",
                                 "-floop-",
                                 "-fgraphite",
                                 "-fvect-cost-model",
                                 "-fno-gnu-unique",
                                 "-fno-var-tracking",
                                 "-fconcepts",
                                 "-fext-numeric-literals",
                                 "-fdiagnostics-",
                                 "-fmax-errors"});
}

/// Whether a flag for the host compiler changes what the source means. nvcc
/// preprocesses device code with those too, but generates it without the rest.
bool affectsSource(const Words &Flag) {
  return startsWithAny(Flag[0], {"-D",
                                 "-U",
                                 "-I",
                                 "-i",
                                 "-std",
                                 "-nostd",
                                 "--sysroot",
                                 "-m",
                                 "-pthread",
                                 "-fopenmp",
                                 "-fno-exceptions",
                                 "-fno-rtti",
                                 "-fsigned-char",
                                 "-funsigned-char",
                                 "-fshort-",
                                 "-fpack-struct",
                                 "-fchar8_t",
                                 "-fno-char8_t",
                                 "-fms-extensions",
                                 "-fconstexpr-",
                                 "-ftemplate-",
                                 "-ffile-prefix-map",
                                 "-fmacro-prefix-map",
                                 "-fno-operator-names",
                                 "-Wp,"});
}

Words translate(const Words &Flags, bool ForDevice) {
  Words Kept;
  for (const Words &Flag : groupFlags(Flags))
    if (!isDropped(Flag) && (!ForDevice || affectsSource(Flag)))
      Kept += Flag;
  return Kept;
}

Words forPlugin(const std::string &Option) {
  return {"-mllvm", "-proteus-" + Option};
}

/// The path that the host compiler prints for \p Question, if it exists.
fs::path ask(const Plan &Steps, const std::string &Question) {
  Expected<ProgramOutput> Answer = runProgram({Steps.HostCompiler, Question});
  fs::path Path = Answer && Answer->Status == 0 ? trim(Answer->Output) : "";
  std::error_code Ignored;
  return Path.is_absolute() ? fs::canonical(Path, Ignored) : "";
}

/// The objects will be linked with the host compiler's libraries, so they are
/// compiled with its headers.
Words hostLibraryFlags(const Plan &Steps) {
  Words Flags;
  if (fs::path File = ask(Steps, "-print-libgcc-file-name");
      File.filename() == "libgcc.a")
    Flags.push_back("--gcc-install-dir=" + File.parent_path().string());
  // Since release 18, Clang mangles some templates otherwise than GCC.
  if (!has(Steps.Cudafe, "--clang"))
    Flags.emplace_back("-fclang-abi-compat=17");
  if (fs::path Root = ask(Steps, "-print-sysroot"); !Root.empty())
    Flags.push_back("--sysroot=" + Root.string());
  if (fs::path File = ask(Steps, "-print-file-name=include/omp.h");
      !File.empty())
    Flags.push_back("-D__PROTEUS_OMP_H=\"" + File.string() + '"');
  return Flags;
}

/// The newest PTX that both the toolkit and Clang know.
std::string ptxFeature(const Plan &Steps) {
  if (Steps.Major >= 13)
    return "+ptx90";
  // 12.6 brought no new PTX, so from there on the numbers are one apart.
  return "+ptx8" + std::to_string(Steps.Minor - (Steps.Minor > 5 ? 1 : 0));
}

std::string architecture(const DevicePlan &Device) {
  std::string Virtual = valueOf(Device.Cicc, "-arch");
  // Clang knows no families, and code for their first member suits them all.
  if (Virtual.ends_with('f'))
    Virtual.pop_back();
  return "--offload-arch=sm" + Virtual.substr(Virtual.find('_'));
}

Words mathFlags(const Words &Cicc) {
  Words Flags{has(Cicc, "-fmad=0") ? "-ffp-contract=off"
                                   : "-ffp-contract=fast"};
  if (has(Cicc, "-ftz=1"))
    Flags.emplace_back("-fgpu-flush-denormals-to-zero");
  if (has(Cicc, "-prec_sqrt=1"))
    Flags.emplace_back("-D__PROTEUS_PRECISE_SQRT");
  if (has(Cicc, "-fast-math"))
    Flags.emplace_back("-D__PROTEUS_FAST_MATH");
  if (has(Cicc, "-prec_div=0"))
    Flags += forPlugin(has(Cicc, "--gen_div_approx_ftz") ? "division=approx"
                                                         : "division=full");
  return Flags;
}

/// Silences what Clang alone warns about, and what it alone takes for errors.
Words leniencyFlags() {
  Words Flags;
  for (const char *Name : {"unknown-cuda-version",
                           "unknown-warning-option",
                           "unknown-pragmas",
                           "unknown-attributes",
                           "ignored-optimization-argument",
                           "pass-failed",
                           "macro-redefined",
                           "c++11-narrowing",
                           "register",
                           "vla-cxx-extension",
                           "reserved-user-defined-literal",
                           "dynamic-exception-spec",
                           "non-pod-varargs",
                           "invalid-constexpr",
                           "address-of-temporary",
                           "missing-template-arg-list-after-template-kw",
                           "return-mismatch",
                           "elaborated-enum-base",
                           "cuda-compat",
                           "nvcc-compat",
                           "invalid-specialization",
                           "deprecated-attributes",
                           "nontrivial-memcall",
                           "format-security",
                           "implicit-const-int-float-conversion",
                           "unused-private-field"})
    Flags.push_back(std::string("-Wno-") + Name);
  return Flags;
}

} // namespace

Status checkFlags(const Plan &Steps) {
  if (Steps.Major != PROTEUS_CUDA_MAJOR)
    return Failure{"this nvcc is of CUDA " + std::to_string(Steps.Major) +
                   ", and Proteus was built with CUDA " +
                   std::to_string(PROTEUS_CUDA_MAJOR)};
  // Clang knows these, but its code would need run-time libraries of its own.
  for (const std::string &Flag : Steps.Preprocessor)
    if (startsWithAny(Flag, {"--coverage", "-coverage", "-fprofile-",
                             "-ftest-coverage", "-fsanitize=", "-fopenacc"}))
      return Failure{Flag + " needs the host compiler's own instrumentation"};
  for (const std::string &Flag : Steps.Devices.front().Cicc)
    if (Flag.find("sanitize") < Flag.find('/') ||
        startsWithAny(Flag, {"--device-stack-protector", "-stack-protector"}))
      return Failure{"only nvcc instruments device code"};
  return {};
}

Words commonFlags(const Plan &Steps) {
  const std::string Dialect = installedPath("lib/proteus/dialect");
  Words Flags{"-fpass-plugin=" + installedPath("lib/libProteusPass.so"),
              "-D__PROTEUS_RUNTIME=\"" + installedPath("lib/libproteus.so") +
                  '"',
              "--no-offload-new-driver",
              "-fno-crash-diagnostics",
              "-Qunused-arguments",
              "-fpermissive",
              "-fno-strict-return"};
  Flags += forPlugin("auto") + forPlugin("nvcc") + hostLibraryFlags(Steps);

  // Clang finds few of the layouts in which toolkits are installed, so it is
  // told each part. The version only selects how kernels are launched.
  Flags += {"-nogpuinc", "-nogpulib", "-Xclang", "-target-sdk-version=12.0"};
  Flags += {"-isystem", Dialect, "-idirafter", Dialect + "/absent"};
  Flags += {"-include", Dialect + "/Nvcc.h"};
  for (const std::string &Folder : Steps.ToolkitHeaders)
    Flags += Words{"-isystem", Folder} + forPlugin("toolkit-headers=" + Folder);

  for (const std::string &Flag : Steps.Cudafe)
    if (Flag.starts_with("--c++"))
      Flags.push_back("-std=gnu" + Flag.substr(3));
  if (std::string Depth = valueOf(Steps.Cudafe, "--pending_instantiations=");
      !Depth.empty())
    Flags.push_back("-ftemplate-depth=" + Depth);
  if (std::ranges::any_of(Steps.Preprocessor, [](std::string_view Flag) {
        return startsWithAny(Flag, {"-DCUDA_API_PER_THREAD_DEFAULT_STREAM",
                                    "CUDA_API_PER_THREAD_DEFAULT_STREAM"});
      }))
    Flags += {"-Xclang", "-fgpu-default-stream=per-thread"};
  if (has(Steps.Cudafe, "--device-c"))
    Flags.emplace_back("-fgpu-rdc");
  else
    Flags += forPlugin("whole-program");
  // It tells the static kernels and variables of this file from any other's.
  Flags.push_back("-cuid=" + toHex(sha256(absolutePath(Steps.Source) +
                                          join(Steps.Preprocessor, " "))));
  return Flags += {"-x", "cuda", Steps.Source};
}

Words deviceFlags(const Plan &Steps, const DevicePlan &Device) {
  Words Flags = translate(Device.Preprocessor, true);
  Flags += {"--cuda-device-only",
            architecture(Device),
            "--cuda-feature=" + ptxFeature(Steps),
            "-Xclang",
            "-mlink-builtin-bitcode",
            "-Xclang",
            Steps.Libdevice};
  // Programs that read floats through float4 pointers work under nvcc, which
  // draws no conclusions from types. The host side gives the warnings.
  Flags += {"-fno-strict-aliasing", "-Wno-everything"};
  // It is usual to shuffle a variable that only one lane has initialized.
  Flags += {"-Xclang", "-no-enable-noundef-analysis"};
  if (has(Device.Cicc, "-g"))
    Flags += {"-g", "--cuda-noopt-device-debug"};
  else if (has(Device.Cicc, "-generate-line-info"))
    Flags.emplace_back("-gline-directives-only");
  Flags.emplace_back(has(Device.Cicc, "-O0") ? "-O0" : "-O3");
  if (has(Device.Cicc, "-w") || has(Device.Preprocessor, "-w"))
    Flags.emplace_back("-w");
  return Flags + mathFlags(Device.Cicc);
}

Words hostFlags(const Plan &Steps) {
  Words Flags = translate(Steps.Preprocessor, false) + leniencyFlags();
  Flags += {"--cuda-host-only", architecture(Steps.Devices.back())};
  // A cubin tells the flags with which variants are to be assembled.
  std::string Cubin;
  for (const DevicePlan &Device : Steps.Devices)
    for (const Words &Ptxas : Device.Ptxas)
      if (has(Ptxas, "-o"))
        Cubin = valueOf(Ptxas, "-o");
  Flags += forPlugin("cubin=" + Cubin);
  if (has(Steps.Cudafe, "--device-hidden-visibility"))
    Flags += forPlugin("hidden-kernels");
  if (has(Steps.Cudafe, "--static-host-stub"))
    Flags += forPlugin("static-template-stubs");
  return Flags;
}

bool forbidsWarnings(const Plan &Steps) {
  return std::ranges::any_of(Steps.Preprocessor, [](const std::string &Flag) {
    return startsWithAny(Flag, {"-Werror", "-pedantic-errors"});
  });
}

} // namespace proteus::nvcc
