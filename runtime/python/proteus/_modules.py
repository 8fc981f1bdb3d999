"""Source modules: C++, CUDA and LLVM IR, compiled through the disk cache."""

from __future__ import annotations

import os

from . import _native
from ._types import Signature, Type, void

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

active_backend = "cuda" if _native.has_cuda else "host"

_SOURCE_ENDINGS = (".c", ".cc", ".cpp", ".cxx", ".cu", ".ll", ".bc")


def available_backends() -> list[str]:
    """The kinds of code that this build can compile."""
    return ["cuda", "host"] if _native.has_cuda else ["host"]


class Module:
    """Compiled code, from `compile`. Its functions and kernels keep it loaded."""

    def __init__(self, compiled: _native.Module) -> None:
        self._compiled = compiled

    def get_function(
        self,
        name: str,
        restype: Type | None = None,
        argtypes: Iterable[Type] | None = None,
        *,
        signature: Signature | None = None,
    ) -> _native.Function:
        """The `extern "C"` host function `name`. Its signature cannot be checked."""
        chosen = _choose_signature(signature, restype, argtypes)
        if chosen is None:
            raise TypeError("get_function needs a signature, such as signature=i32(ptr, i32)")
        return self._compiled.function(_text(name), chosen.restype.name, _type_names(chosen))

    def get_function_address(self, name: str) -> int:
        """The address of the host function `name`, which is valid while the module lives."""
        return self.get_function(name, signature=void()).address

    def get_kernel(
        self,
        name: str,
        argtypes: Iterable[Type] | None = None,
        *,
        signature: Signature | None = None,
        specialize: str | Sequence[str] | None = None,
    ) -> _native.Kernel:
        """The kernel `name`. One that is written in C++ needs no signature.

        `specialize` lists the parameters whose values are fixed at each launch, or is "auto".
        """
        chosen = _choose_signature(signature, None, argtypes)
        if chosen is not None and chosen.restype != void:
            raise TypeError(f"a kernel returns void, not {chosen.restype}")
        if isinstance(specialize, str) and specialize != "auto":
            raise ValueError(f'specialize is "auto" or a list of names, such as [{specialize!r}]')
        automatic = specialize == "auto"
        fixed = None if specialize is None or automatic else [_text(n) for n in specialize]
        types = None if chosen is None else _type_names(chosen)
        return self._compiled.kernel(_text(name), types, fixed, automatic)


def compile(
    source: str | bytes | os.PathLike[str],
    frontend: str,
    target: str = "host",
    extra_args: Sequence[str | os.PathLike[str]] = (),
    compiler: str = "clang",
    verify: bool = False,
) -> Module:
    """Compiles `source`, which is code or the path of a file. IR is always verified."""
    _check_choice("frontend", frontend, ("cpp", "llvmir"))
    _check_choice("target", target, ("host", "native", "cuda", "host_cuda"))
    _check_choice("compiler", compiler, ("clang", "nvcc"))
    if "cuda" in target and not _native.has_cuda:
        raise ValueError(f"this build of Proteus is host-only, and has no target {target!r}")
    if isinstance(extra_args, str):
        raise TypeError(f"extra_args is a list, such as [{extra_args!r}]")
    arguments = [os.fsdecode(argument) for argument in extra_args or ()]
    code, path = _read(source)
    if frontend == "llvmir":
        if arguments or compiler != "clang":
            raise ValueError("extra_args and compiler are for the frontend 'cpp' only")
        return Module(_native.compile_ir(target, code))
    if path:
        # The file's own headers lie beside it.
        folder = os.path.dirname(os.path.abspath(path))
        arguments += ["-I" if compiler == "nvcc" else "-iquote", folder]
    return Module(_native.compile_cpp(target, code, arguments, compiler == "nvcc"))


def _read(source: str | bytes | os.PathLike[str]) -> tuple[bytes, str | None]:
    """The code, and the file that it is from."""
    if isinstance(source, (bytes, bytearray)):
        return bytes(source), None
    if isinstance(source, str) and not _names_file(source):
        return source.encode(errors="surrogateescape"), None
    if not isinstance(source, (str, os.PathLike)):
        raise TypeError(f"the source is code or a path, not {type(source).__name__}")
    with open(source, "rb") as file:
        return file.read(), os.fspath(source)


def _names_file(source: str) -> bool:
    """A path that does not exist counts too, lest the compiler be given it as code."""
    if any(mark in source for mark in "\n\0"):
        return False
    looks_like_code = any(mark in source for mark in ";{#") or source.startswith("// ")
    return os.path.isfile(source) or (
        source.lower().endswith(_SOURCE_ENDINGS) and not looks_like_code
    )


def _check_choice(what: str, given: str, choices: Sequence[str]) -> None:
    if given not in choices:
        raise ValueError(f"there is no {what} {given!r}; use one of {', '.join(choices)}")


def _choose_signature(
    signature: Signature | None, restype: Type | None, argtypes: Iterable[Type] | None
) -> Signature | None:
    if signature is None:
        if isinstance(restype, Signature) or isinstance(argtypes, Signature):
            raise TypeError("pass a signature by keyword, as signature=...")
        return None if argtypes is None else Signature(restype, argtypes)
    if restype is not None or argtypes is not None:
        raise TypeError("pass either a signature, or restype and argtypes")
    if not isinstance(signature, Signature):
        raise TypeError(f"a signature is made as in i32(ptr, i32), and is not {signature!r}")
    return signature


def _type_names(signature: Signature) -> list[str]:
    return [parameter.name for parameter in signature.argtypes]


def _text(name: object) -> str:
    if not isinstance(name, str):
        raise TypeError(f"a name is a str, not {type(name).__name__}")
    return name
