"""The options of Program and Linker. A field that is None emits no flag."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from . import _kinds, _native
from ._errors import Error, InvalidArgumentError

Strings = str | Sequence[str]
Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
Numbers = int | Sequence[int]
Macros = str | tuple[str, str] | Sequence[str | tuple[str, str]]


@dataclass
class ProgramOptions:
    """The fields of cuda.core's class, and `extra_flags`. A list field takes one value too."""

    name: str | None = "default_program"
    arch: str | None = None
    relocatable_device_code: bool | None = None
    extensible_whole_program: bool | None = None
    debug: bool | None = None
    lineinfo: bool | None = None
    device_code_optimize: bool | None = None
    ptxas_options: Strings | None = None
    max_register_count: int | None = None
    ftz: bool | None = None
    prec_sqrt: bool | None = None
    prec_div: bool | None = None
    fma: bool | None = None
    use_fast_math: bool | None = None
    extra_device_vectorization: bool | None = None
    link_time_optimization: bool | None = None
    gen_opt_lto: bool | None = None
    define_macro: Macros | None = None
    undefine_macro: Strings | None = None
    include_path: Paths | None = None
    use_bundled_headers: bool | None = None
    pre_include: Paths | None = None
    no_source_include: bool | None = None
    std: str | None = None
    builtin_move_forward: bool | None = None
    builtin_initializer_list: bool | None = None
    disable_warnings: bool | None = None
    restrict: bool | None = None
    device_as_default_execution_space: bool | None = None
    device_int128: bool | None = None
    optimization_info: str | None = None
    no_display_error_number: bool | None = None
    diag_error: Numbers | None = None
    diag_suppress: Numbers | None = None
    diag_warn: Numbers | None = None
    brief_diagnostics: bool | None = None
    time: str | None = None
    split_compile: int | None = None
    fdevice_syntax_only: bool | None = None
    minimal: bool | None = None
    no_cache: bool | None = None
    fdevice_time_trace: str | None = None
    device_float128: bool | None = None
    frandom_seed: str | None = None
    ofast_compile: str | None = None
    pch: bool | None = None
    create_pch: str | None = None
    use_pch: str | None = None
    pch_dir: str | None = None
    pch_verbose: bool | None = None
    pch_messages: bool | None = None
    instantiate_templates_in_pch: bool | None = None
    extra_sources: Sequence[tuple[str, str | bytes | bytearray]] | None = None
    use_libdevice: bool | None = None
    numba_debug: bool | None = None
    extra_flags: Strings | None = None

    def as_bytes(self, backend: str, target_type: str | None = None) -> list[bytes]:
        """The flags for the back end "nvrtc", "nvjitlink" or "nvvm"."""
        which = _kinds.number("back end", backend, _kinds.BACKENDS)
        flags = _native.program_flags(program_fields(self), which)
        if backend.lower() == "nvvm" and target_type == "ltoir":
            flags.append("-gen-lto")
        return [flag.encode() for flag in flags]


@dataclass
class LinkerOptions:
    """The fields of cuda.core's class, and `extra_flags`. A list field takes one value too."""

    name: str | None = "<default linker>"
    arch: str | None = None
    max_register_count: int | None = None
    time: bool | None = None
    verbose: bool | None = None
    link_time_optimization: bool | None = None
    ptx: bool | None = None
    optimization_level: int | None = None
    debug: bool | None = None
    lineinfo: bool | None = None
    ftz: bool | None = None
    prec_div: bool | None = None
    prec_sqrt: bool | None = None
    fma: bool | None = None
    kernels_used: Strings | None = None
    variables_used: Strings | None = None
    optimize_unused_variables: bool | None = None
    ptxas_options: Strings | None = None
    split_compile: int | None = None
    split_compile_extended: int | None = None
    no_cache: bool | None = None
    relocatable: bool | None = None
    incremental: bool | None = None  # Another name for relocatable.
    extra_flags: Strings | None = None

    def as_bytes(self, backend: str = "nvjitlink", target_type: str | None = None) -> list[bytes]:
        """The flags for nvJitLink, since the driver's linker takes none."""
        _kinds.number("linker with flags", backend, ["nvjitlink"])
        flags = _native.linker_flags(linker_fields(self))
        if self.ptx or target_type == "ptx":
            flags.append("-ptx")
        return [flag.encode() for flag in flags]


def program_fields(options: ProgramOptions | dict[str, Any] | None) -> dict[str, Any]:
    """The options as Options.h reads them."""
    found = _set_fields(options, ProgramOptions)
    if "define_macro" in found:
        found["define_macro"] = _macros(found["define_macro"])
    if "frandom_seed" in found:
        found["frandom_seed"] = str(found["frandom_seed"])
    if "extra_sources" in found:
        found["extra_sources"] = [_named_source(pair) for pair in found["extra_sources"]]
    if found.pop("use_bundled_headers", False):
        home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        found["use_bundled_headers"] = os.path.join(home, "proteus", "nvrtc-headers")
    return found


def linker_fields(options: LinkerOptions | dict[str, Any] | None) -> dict[str, Any]:
    """The options as Options.h reads them."""
    found = _set_fields(options, LinkerOptions)
    if found.get("incremental"):
        found["relocatable"] = True
    return found


def _set_fields(options: Any, kind: type[ProgramOptions | LinkerOptions]) -> dict[str, Any]:
    if options is None or isinstance(options, dict):
        options = kind(**(options or {}))
    if not isinstance(options, kind):
        raise TypeError(f"options is a {kind.__name__}, not {type(options).__name__}")
    found = {}
    for field in fields(options):
        value = getattr(options, field.name)
        if value is None:
            continue
        if str(field.type).startswith(("Strings", "Paths", "Numbers")):
            values = value if isinstance(value, (list, tuple)) else [value]
            value = [_plain(item) for item in values]
        elif str(field.type).startswith("bool") and value in (0, 1):
            value = bool(value)
        found[field.name] = _plain(value)
    return found


def _plain(value: object) -> object:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _macros(given: Any) -> list[list[str]]:
    """A tuple of two strings is one name and its value; a list of them is two names."""
    is_pair = (
        isinstance(given, tuple)
        and len(given) == 2
        and isinstance(given[0], str)
        and not isinstance(given[1], tuple)
    )
    macros = []
    for macro in given if isinstance(given, (list, tuple)) and not is_pair else [given]:
        if isinstance(macro, str):
            macros.append([macro])
        elif isinstance(macro, (list, tuple)) and len(macro) == 2:
            macros.append([str(part) for part in macro])
        else:
            raise Error(f"the macro {macro!r} is malformed; give a name, or a name and a value")
    return macros


def _named_source(pair: object) -> tuple[str, bytes]:
    if not isinstance(pair, (list, tuple)) or len(pair) != 2:
        raise InvalidArgumentError("extra_sources is a list of pairs, each a name and code")
    return _kinds.to_text(pair[0]), _kinds.to_bytes("a source", pair[1])
