"""Compiles C++, CUDA and LLVM IR from strings, and specializes kernels at launch."""

from ._errors import CompileError, Error, InvalidArgumentError, LaunchError
from ._modules import Module, active_backend, available_backends, compile
from ._native import Function, Kernel, has_cuda
from ._native import version as __version__
from ._types import Signature, Type, f32, f64, i8, i32, i64, ptr, u32, u64, void

has_hip = False
has_mlir = False

# The Program API needs dataclasses, whose import takes longer than all of the above.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._caches import FileStreamProgramCache, InMemoryProgramCache, ProgramCacheResource
    from ._launch import LaunchConfig, launch
    from ._object_code import ObjectCode
    from ._options import LinkerOptions, ProgramOptions
    from ._programs import Linker, Program, make_program_cache_key
else:
    _IMPORTED_ON_USE = {
        "FileStreamProgramCache": "_caches",
        "InMemoryProgramCache": "_caches",
        "ProgramCacheResource": "_caches",
        "LaunchConfig": "_launch",
        "launch": "_launch",
        "ObjectCode": "_object_code",
        "LinkerOptions": "_options",
        "ProgramOptions": "_options",
        "Linker": "_programs",
        "Program": "_programs",
        "make_program_cache_key": "_programs",
    }

    def __getattr__(name):
        if name not in _IMPORTED_ON_USE:
            raise AttributeError(f"module 'proteus' has no attribute {name!r}")
        from importlib import import_module

        globals()[name] = getattr(import_module(f"proteus.{_IMPORTED_ON_USE[name]}"), name)
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *__all__})


__all__ = [
    "CompileError",
    "Error",
    "FileStreamProgramCache",
    "Function",
    "InMemoryProgramCache",
    "InvalidArgumentError",
    "Kernel",
    "LaunchConfig",
    "LaunchError",
    "Linker",
    "LinkerOptions",
    "Module",
    "ObjectCode",
    "Program",
    "ProgramCacheResource",
    "ProgramOptions",
    "Signature",
    "Type",
    "__version__",
    "active_backend",
    "available_backends",
    "compile",
    "f32",
    "f64",
    "has_cuda",
    "has_hip",
    "has_mlir",
    "i8",
    "i32",
    "i64",
    "launch",
    "make_program_cache_key",
    "ptr",
    "u32",
    "u64",
    "void",
]
