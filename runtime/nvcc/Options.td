// nvcc's options, as far as they decide which files are inputs and what is made
// of them. What the others mean is learned from `nvcc --dryrun`, so of those
// only the ones that take a value are here: the value is no input file.

include "llvm/Option/OptParser.td"

// Each option has a long and a short name.
multiclass Switch<string long, string short> {
  def "" : Flag<["--"], long>;
  def _short : Flag<["-"], short>, Alias<!cast<Option>(NAME)>;
}
multiclass Value<string long, string short> {
  def "" : Separate<["--"], long>;
  def _eq : Joined<["--"], long # "=">, Alias<!cast<Option>(NAME)>;
  def _short : Separate<["-"], short>, Alias<!cast<Option>(NAME)>;
  def _short_eq : Joined<["-"], short # "=">, Alias<!cast<Option>(NAME)>;
}
multiclass Other<string long, string short> {
  def "" : Separate<["--"], long>;
  def _short : Separate<["-"], short>;
}

// Phases that make objects.
defm compile : Switch<"compile", "c">;
defm device_c : Switch<"device-c", "dc">;
defm device_w : Switch<"device-w", "dw">;

// Phases that use objects.
defm device_link : Switch<"device-link", "dlink">;
defm lib : Switch<"lib", "lib">;
defm link : Switch<"link", "link">;
defm relocatable_link : Switch<"relocatable-link", "r">;
defm run : Switch<"run", "run">;

defm preprocess : Switch<"preprocess", "E">;

// Phases whose result has no host code that could launch a variant.
def NoObject : OptionGroup<"no object">;
let Group = NoObject in {
  defm clean : Switch<"clean-targets", "clean">;
  defm cubin : Switch<"cubin", "cubin">;
  defm cuda : Switch<"cuda", "cuda">;
  defm fatbin : Switch<"fatbin", "fatbin">;
  defm help : Switch<"help", "h">;
  defm list_arch : Switch<"list-gpu-arch", "arch-ls">;
  defm list_code : Switch<"list-gpu-code", "code-ls">;
  defm ltoir : Switch<"ltoir", "ltoir">;
  defm only_dependencies : Switch<"generate-dependencies", "M">;
  defm only_user_dependencies
      : Switch<"generate-nonsystem-dependencies", "MM">;
  defm optix_ir : Switch<"optix-ir", "optix-ir">;
  defm ptx : Switch<"ptx", "ptx">;
  defm syntax_only : Switch<"fdevice-syntax-only", "fdevice-syntax-only">;
  defm version : Switch<"version", "V">;
}

defm dependencies : Switch<"generate-dependencies-with-compile", "MD">;
defm user_dependencies
    : Switch<"generate-nonsystem-dependencies-with-compile", "MMD">;
defm phony_targets : Switch<"generate-dependency-targets", "MP">;
defm dependency_target : Value<"dependency-target-name", "MT">;

defm dryrun : Switch<"dryrun", "dryrun">;
defm keep : Switch<"keep", "keep">;
defm keep_dir : Value<"keep-dir", "keep-dir">;
defm language : Value<"x", "x">;
defm options_file : Value<"options-file", "optf">;
defm output : Value<"output-file", "o">;
defm save_temps : Switch<"save-temps", "save-temps">;
defm verbose : Switch<"verbose", "v">;

// As GCC and Clang spell them.
def output_joined : Joined<["-"], "o">, Alias<output>;
def save_temps_eq : Joined<["-", "--"], "save-temps=">;
def gnu_standard : Joined<["-", "--"], "std=gnu++">;
def for_host : OptionGroup<"for the host compiler">;
foreach level = ["s", "g", "z", "fast"] in
  def : Flag<["-"], "O" # level>, Group<for_host>;

// These start with -o, but name no output.
defm objdir_as_tempdir : Switch<"objdir-as-tempdir", "objtemp">;
defm optimization_info : Value<"optimization-info", "opt-info">;
defm output_directory : Value<"output-directory", "odir">;

defm define : Value<"define-macro", "D">;
def define_joined : Joined<["-"], "D">, Alias<define>;

defm : Other<"archive-options", "Xarchive">;
defm : Other<"archiver-binary", "arbin">;
defm : Other<"brief-diagnostics", "brief-diag">;
defm : Other<"compiler-bindir", "ccbin">;
defm : Other<"compiler-options", "Xcompiler">;
defm : Other<"compress-mode", "compress-mode">;
defm : Other<"cudadevrt", "cudadevrt">;
defm : Other<"cudafe-options", "Xcudafe">;
defm : Other<"cudart", "cudart">;
defm : Other<"default-stream", "default-stream">;
defm : Other<"dependency-drive-prefix", "ddp">;
defm : Other<"dependency-output", "MF">;
defm : Other<"device-entity-has-hidden-visibility",
             "device-entity-has-hidden-visibility">;
defm : Other<"device-stack-protector", "device-stack-protector">;
defm : Other<"diag-error", "diag-error">;
defm : Other<"diag-suppress", "diag-suppress">;
defm : Other<"diag-warn", "diag-warn">;
defm : Other<"dopt", "dopt">;
defm : Other<"drive-prefix", "dp">;
defm : Other<"entries", "e">;
defm : Other<"fatbin-options", "Xfatbin">;
defm : Other<"fdevice-time-trace", "fdevice-time-trace">;
defm : Other<"fmad", "fmad">;
defm : Other<"frandom-seed", "frandom-seed">;
defm : Other<"ftemplate-backtrace-limit", "ftemplate-backtrace-limit">;
defm : Other<"ftemplate-depth", "ftemplate-depth">;
defm : Other<"ftz", "ftz">;
defm : Other<"generate-code", "gencode">;
defm : Other<"gpu-architecture", "arch">;
defm : Other<"gpu-code", "code">;
defm : Other<"host-linker-script", "hls">;
defm : Other<"include-path", "I">;
defm : Other<"input-drive-prefix", "idp">;
defm : Other<"jump-table-density", "jtd">;
defm : Other<"libdevice-directory", "ldir">;
defm : Other<"library", "l">;
defm : Other<"library-path", "L">;
defm : Other<"linker-options", "Xlinker">;
defm : Other<"machine", "m">;
defm : Other<"maxrregcount", "maxrregcount">;
defm : Other<"nvlink-options", "Xnvlink">;
defm : Other<"cicc-options", "Xcicc">;
defm : Other<"Ofast-compile", "Ofc">;
defm : Other<"optimize", "O">;
defm : Other<"pre-include", "include">;
defm : Other<"prec-div", "prec-div">;
defm : Other<"prec-sqrt", "prec-sqrt">;
defm : Other<"ptxas-options", "Xptxas">;
defm : Other<"qpp-config", "qpp-config">;
defm : Other<"relocatable-device-code", "rdc">;
defm : Other<"run-args", "run-args">;
defm : Other<"sanitize", "sanitize">;
defm : Other<"split-compile", "split-compile">;
defm : Other<"split-compile-extended", "split-compile-extended">;
defm : Other<"static-global-template-stub", "static-global-template-stub">;
defm : Other<"std", "std">;
defm : Other<"system-include", "isystem">;
defm : Other<"target-directory", "target-dir">;
defm : Other<"threads", "t">;
defm : Other<"time", "time">;
defm : Other<"undefine-macro", "U">;
defm : Other<"Werror", "Werror">;
