"""The exceptions, and how the runtime's errors become them."""


class Error(RuntimeError):
    """Something is missing or closed, or was refused. `log` is the compiler's output, if any."""

    log = ""


class InvalidArgumentError(Error, ValueError):
    """The call cannot work as it was made."""


class CompileError(Error):
    """A compiler or a linker refused the code."""


class LaunchError(Error):
    """The driver refused a launch. `code` is its CUresult."""

    code = 0


# The runtime's messages use the names of its C++ interface.
_PYTHON_NAMES = {
    "use getKernel": "use get_kernel",
    "use getFunction": "use get_function",
    "CreatePch": "create_pch",
    "DeviceTimeTrace": "fdevice_time_trace",
    "ExtraFlags": "extra_flags",
    "ExtraSources": "extra_sources",
    "IncludePath": "include_path",
    "LineInfo": "lineinfo",
    "LinkTimeOptimization": "link_time_optimization",
    "MaxRegisterCount": "max_register_count",
    "OptimizationLevel": "optimization_level",
    "PreInclude": "pre_include",
    "UseFastMath": "use_fast_math",
    "UseLibdevice": "use_libdevice",
    "UsePch": "use_pch",
}


def from_runtime(kind: int, text: str, log: str) -> Exception:
    """`kind` is an ErrorKind, and `text` ends with the log."""
    message = text.removesuffix(log)
    for cpp_name, python_name in _PYTHON_NAMES.items():
        message = message.replace(cpp_name, python_name)
    error = (InvalidArgumentError, Error, CompileError, KeyError)[kind](message + log)
    if isinstance(error, Error):
        error.log = log
    return error


def from_launch(kernel: str, code: int, name: str) -> LaunchError:
    error = LaunchError(f"the launch of {kernel} failed with {name} (code {code})")
    error.code = code
    return error
