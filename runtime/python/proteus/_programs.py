"""Compiles and links device code with NVRTC, nvJitLink and libNVVM."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Protocol

from . import _kinds, _native
from ._caches import ProgramCacheResource
from ._object_code import ObjectCode
from ._options import LinkerOptions, ProgramOptions, linker_fields, program_fields


class Writable(Protocol):
    def write(self, text: str, /) -> object: ...


class _Closable:
    _native: _native.Program | _native.Linker
    _closed = False

    @property
    def backend(self) -> str:
        """One of "NVRTC", "nvJitLink", "NVVM" and "driver"."""
        return _kinds.BACKENDS[self._native.backend()]

    @property
    def handle(self) -> int:
        """The back end's own handle, which is valid until the next compile or link."""
        return self._native.handle()

    @property
    def is_closed(self) -> bool:
        return self._closed

    def close(self) -> None:
        """Releases the inputs and the handle. Other calls raise from then on."""
        self._closed = True
        self._native.close()


class Program(_Closable):
    """Device code whose `code_type` is "c++", "ptx" or "nvvm"."""

    _native: _native.Program

    def __init__(
        self, code: str | bytes | bytearray, code_type: str, options: ProgramOptions | None = None
    ) -> None:
        kind = _kinds.number("code type", code_type, _kinds.SOURCES)
        self._is_ptx = _kinds.SOURCES[kind] == "ptx"
        self._native = _native.Program.create(
            _kinds.to_bytes("code", code), kind, program_fields(options)
        )

    def compile(
        self,
        target_type: str,
        name_expressions: Iterable[str] = (),
        logs: Writable | None = None,
        *,
        cache: ProgramCacheResource | None = None,
        extra_digest: bytes | None = None,
    ) -> ObjectCode:
        """Gives "ptx", a "cubin" or "ltoir". `logs` gets the warnings, unless `cache` has a hit."""
        target = _kinds.number("target type", target_type, _kinds.OBJECTS)
        if logs is not None and not hasattr(logs, "write"):
            raise TypeError(f"logs needs a write method, which {type(logs).__name__} lacks")
        if cache is not None and not (hasattr(cache, "get") and hasattr(cache, "__setitem__")):
            raise TypeError(f"cache is a ProgramCacheResource, not {type(cache).__name__}")
        made, compiled = self._native.compile(
            target, _names(name_expressions), cache, _digest(extra_digest)
        )
        if logs is not None and compiled and not self._is_ptx and made.log():
            logs.write(made.log())
        return ObjectCode(made, _kinds.OBJECTS[target])

    @property
    def pch_status(self) -> str | None:
        """That of the last compile, if `pch` or `create_pch` is set."""
        status = self._native.pch_status()
        return None if status is None else _kinds.PCH_STATUSES[status]


class Linker(_Closable):
    """Links object code. Compile its parts with `relocatable_device_code`."""

    _native: _native.Linker

    def __init__(self, *object_codes: ObjectCode, options: LinkerOptions | None = None) -> None:
        for given in object_codes:
            if not isinstance(given, ObjectCode):
                raise TypeError(f"a Linker takes ObjectCode, not {type(given).__name__}")
        inputs = [given._native for given in object_codes]
        self._native = _native.Linker.create(inputs, linker_fields(options))

    def link(self, target_type: str) -> ObjectCode:
        """Gives a "cubin"; or, from LTO-IR alone, "ptx" or "ltoir"."""
        target = _kinds.number("target type", target_type, _kinds.OBJECTS)
        return ObjectCode(self._native.link(target), _kinds.OBJECTS[target])

    def get_info_log(self) -> str:
        return self._native.log(False)

    def get_error_log(self) -> str:
        return self._native.log(True)


def make_program_cache_key(
    *,
    code: str | bytes | bytearray,
    code_type: str,
    options: ProgramOptions | None,
    target_type: str,
    name_expressions: Iterable[str] = (),
    extra_digest: bytes | None = None,
) -> bytes:
    """The 32 bytes that identify a compile. `extra_digest` stands for any files that it reads."""
    return _native.program_key(
        _kinds.to_bytes("code", code),
        _kinds.number("code type", code_type, _kinds.SOURCES),
        program_fields(options),
        _kinds.number("target type", target_type, _kinds.OBJECTS),
        _names(name_expressions),
        _digest(extra_digest),
    )


def _names(expressions: Iterable[str] | None) -> list[str]:
    if isinstance(expressions, (str, bytes)):
        raise TypeError(f"name_expressions is a list, such as [{expressions!r}]")
    return [_kinds.to_text(expression) for expression in expressions or ()]


def _digest(digest: bytes | None) -> bytes:
    return b"" if digest is None else _kinds.to_bytes("extra_digest", digest)
