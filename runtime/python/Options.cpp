#include "python/Options.h"

namespace proteus::python {
namespace {

template <typename T> bool convert(nb::handle Value, T &Field) {
  return nb::try_cast(Value, Field);
}

bool convert(nb::handle Value, std::vector<Macro> &Field) {
  std::vector<std::vector<std::string>> Macros;
  if (!nb::try_cast(Value, Macros))
    return false;
  for (const std::vector<std::string> &Parts : Macros)
    Field.push_back(Parts.size() == 1 ? Macro(Parts[0])
                                      : Macro(Parts[0], Parts[1]));
  return true;
}

bool convert(nb::handle Value, std::vector<NamedSource> &Field) {
  for (nb::handle Pair : Value)
    Field.push_back({nb::cast<std::string>(Pair[0]),
                     toString(nb::cast<nb::bytes>(Pair[1]))});
  return true;
}

class FieldReader {
public:
  explicit FieldReader(const nb::dict &Fields) : Fields(Fields) {}

  template <typename T> void operator()(const char *Name, T &Field) const {
    nb::handle Value = PyDict_GetItemString(Fields.ptr(), Name);
    if (Value && !convert(Value, Field))
      nb::raise_type_error("the option %s cannot be %s", Name,
                           nb::repr(Value).c_str());
  }

private:
  const nb::dict &Fields;
};

} // namespace

ProgramOptions toProgramOptions(const nb::dict &Fields) {
  const FieldReader Read(Fields);
  ProgramOptions Made;
  Read("name", Made.Name);
  Read("arch", Made.Arch);
  Read("debug", Made.Debug);
  Read("ftz", Made.Ftz);
  Read("prec_sqrt", Made.PrecSqrt);
  Read("prec_div", Made.PrecDiv);
  Read("fma", Made.Fma);
  Read("extra_flags", Made.ExtraFlags);
  Read("device_code_optimize", Made.DeviceCodeOptimize);
  Read("numba_debug", Made.NumbaDebug);
  Read("lineinfo", Made.LineInfo);
  Read("max_register_count", Made.MaxRegisterCount);
  Read("ptxas_options", Made.PtxasOptions);
  Read("time", Made.Time);
  Read("split_compile", Made.SplitCompile);
  Read("link_time_optimization", Made.LinkTimeOptimization);
  Read("no_cache", Made.NoCache);
  Read("relocatable_device_code", Made.RelocatableDeviceCode);
  Read("extensible_whole_program", Made.ExtensibleWholeProgram);
  Read("use_fast_math", Made.UseFastMath);
  Read("extra_device_vectorization", Made.ExtraDeviceVectorization);
  Read("gen_opt_lto", Made.GenOptLto);
  Read("define_macro", Made.DefineMacro);
  Read("undefine_macro", Made.UndefineMacro);
  Read("include_path", Made.IncludePath);
  Read("pre_include", Made.PreInclude);
  Read("no_source_include", Made.NoSourceInclude);
  Read("std", Made.Std);
  Read("builtin_move_forward", Made.BuiltinMoveForward);
  Read("builtin_initializer_list", Made.BuiltinInitializerList);
  Read("disable_warnings", Made.DisableWarnings);
  Read("restrict", Made.Restrict);
  Read("device_as_default_execution_space", Made.DeviceAsDefaultExecutionSpace);
  Read("device_int128", Made.DeviceInt128);
  Read("device_float128", Made.DeviceFloat128);
  Read("optimization_info", Made.OptimizationInfo);
  Read("no_display_error_number", Made.NoDisplayErrorNumber);
  Read("diag_error", Made.DiagError);
  Read("diag_suppress", Made.DiagSuppress);
  Read("diag_warn", Made.DiagWarn);
  Read("brief_diagnostics", Made.BriefDiagnostics);
  Read("fdevice_syntax_only", Made.DeviceSyntaxOnly);
  Read("minimal", Made.Minimal);
  Read("frandom_seed", Made.RandomSeed);
  Read("ofast_compile", Made.FastCompile);
  Read("fdevice_time_trace", Made.DeviceTimeTrace);
  Read("use_bundled_headers", Made.UseBundledHeaders);
  Read("pch", Made.Pch);
  Read("create_pch", Made.CreatePch);
  Read("use_pch", Made.UsePch);
  Read("pch_dir", Made.PchDir);
  Read("pch_verbose", Made.PchVerbose);
  Read("pch_messages", Made.PchMessages);
  Read("instantiate_templates_in_pch", Made.InstantiateTemplatesInPch);
  Read("extra_sources", Made.ExtraSources);
  Read("use_libdevice", Made.UseLibdevice);
  return Made;
}

LinkerOptions toLinkerOptions(const nb::dict &Fields) {
  const FieldReader Read(Fields);
  LinkerOptions Made;
  Read("name", Made.Name);
  Read("arch", Made.Arch);
  Read("max_register_count", Made.MaxRegisterCount);
  Read("verbose", Made.Verbose);
  Read("link_time_optimization", Made.LinkTimeOptimization);
  Read("optimization_level", Made.OptimizationLevel);
  Read("debug", Made.Debug);
  Read("lineinfo", Made.LineInfo);
  Read("no_cache", Made.NoCache);
  Read("ftz", Made.Ftz);
  Read("prec_div", Made.PrecDiv);
  Read("prec_sqrt", Made.PrecSqrt);
  Read("fma", Made.Fma);
  Read("kernels_used", Made.KernelsUsed);
  Read("variables_used", Made.VariablesUsed);
  Read("optimize_unused_variables", Made.OptimizeUnusedVariables);
  Read("time", Made.Time);
  Read("ptxas_options", Made.PtxasOptions);
  Read("split_compile", Made.SplitCompile);
  Read("split_compile_extended", Made.SplitCompileExtended);
  Read("relocatable", Made.Relocatable);
  Read("extra_flags", Made.ExtraFlags);
  return Made;
}

} // namespace proteus::python
