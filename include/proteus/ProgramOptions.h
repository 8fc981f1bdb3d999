// The options of Program and Linker. A field left as it is emits no flag.

#ifndef PROTEUS_PROGRAMOPTIONS_H
#define PROTEUS_PROGRAMOPTIONS_H

#include <proteus/Error.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace proteus {

enum class Backend { Nvrtc, NvJitLink, Nvvm, Driver };

/// `"NAME"` or `{"NAME", "VALUE"}`.
struct Macro {
  std::string Name;
  std::optional<std::string> Value;

  Macro(const char *Name) : Name(Name) {}
  Macro(std::string Name) : Name(std::move(Name)) {}
  Macro(std::string Name, std::string Value)
      : Name(std::move(Name)), Value(std::move(Value)) {}
};

/// A module of NVVM IR, as text or bitcode.
struct NamedSource {
  std::string Name;
  std::string Code;
};

struct PROTEUS_EXPORT ProgramOptions {
  // For every kind of source.
  std::string Name = "default_program";
  std::string Arch; ///< "sm_90" or "compute_90"; else the current device's.
  bool Debug = false;
  std::optional<bool> Ftz, PrecSqrt, PrecDiv, Fma;
  std::vector<std::string> ExtraFlags; ///< Reach the back end as they are.

  // For C++ and NVVM IR.
  std::optional<bool> DeviceCodeOptimize;
  bool NumbaDebug = false;

  // For C++ and PTX.
  bool LineInfo = false;
  std::optional<int> MaxRegisterCount;
  std::vector<std::string> PtxasOptions;
  std::string Time; ///< A file for C++. For PTX the times go to the log.
  std::optional<int> SplitCompile;
  bool LinkTimeOptimization = false;
  bool NoCache = false; ///< Concerns the back end's own cache only.

  // For C++.
  std::optional<bool> RelocatableDeviceCode;
  bool ExtensibleWholeProgram = false;
  bool UseFastMath = false;
  bool ExtraDeviceVectorization = false;
  bool GenOptLto = false;
  std::vector<Macro> DefineMacro;
  std::vector<std::string> UndefineMacro, IncludePath, PreInclude;
  bool NoSourceInclude = false;
  std::string Std; ///< "c++17"
  std::optional<bool> BuiltinMoveForward, BuiltinInitializerList;
  bool DisableWarnings = false;
  bool Restrict = false;
  bool DeviceAsDefaultExecutionSpace = false;
  bool DeviceInt128 = false;
  bool DeviceFloat128 = false;
  std::string OptimizationInfo; ///< "inline"
  bool NoDisplayErrorNumber = false;
  std::vector<int> DiagError, DiagSuppress, DiagWarn;
  std::optional<bool> BriefDiagnostics;
  bool DeviceSyntaxOnly = false;
  bool Minimal = false;
  std::string RandomSeed;
  std::string FastCompile;       ///< "0", "min", "mid" or "max"
  std::string DeviceTimeTrace;   ///< A file, to which NVRTC adds ".json".
  std::string UseBundledHeaders; ///< The folder for NVRTC's own headers.

  // Precompiled headers, for C++.
  bool Pch = false;
  std::string CreatePch, UsePch, PchDir;
  std::optional<bool> PchVerbose, PchMessages, InstantiateTemplatesInPch;

  // For NVVM IR.
  std::vector<NamedSource> ExtraSources;
  bool UseLibdevice = false;

  /// The flags for NVRTC, libNVVM or nvJitLink. Throws on options that \p For
  /// refuses.
  std::vector<std::string> flags(Backend For) const;
};

struct PROTEUS_EXPORT LinkerOptions {
  std::string Name = "default_program";
  std::string Arch; ///< "sm_90"; else the current device's.
  std::optional<int> MaxRegisterCount;
  bool Verbose = false;
  bool LinkTimeOptimization = false;
  std::optional<int> OptimizationLevel; ///< 0 or 3.
  bool Debug = false;
  bool LineInfo = false;
  bool NoCache = false;

  // The driver's linker drops these, with a warning.
  std::optional<bool> Ftz, PrecDiv, PrecSqrt, Fma;
  std::vector<std::string> KernelsUsed, VariablesUsed;
  bool OptimizeUnusedVariables = false;

  // The driver's linker refuses these.
  bool Time = false;
  std::vector<std::string> PtxasOptions;
  std::optional<int> SplitCompile, SplitCompileExtended;
  bool Relocatable = false;
  std::vector<std::string> ExtraFlags; ///< Reach nvJitLink as they are.

  /// The flags for nvJitLink.
  std::vector<std::string> flags() const;
};

} // namespace proteus

#endif
