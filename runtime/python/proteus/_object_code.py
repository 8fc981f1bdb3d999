"""Compiled device code."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from . import _kinds, _native

Code = bytes | bytearray | str | os.PathLike[str]
Symbols = Mapping[str, str] | None


class ObjectCode:
    """From a Program, a Linker or a `from_` method, where bytes are code and a str is a path."""

    def __init__(self, native: _native.ObjectCode, code_type: str, path: str | None = None) -> None:
        if not isinstance(native, _native.ObjectCode):
            raise TypeError("make an ObjectCode with from_cubin, from_ptx or their like")
        self._native = native
        self._code_type = code_type
        self._path = path

    @staticmethod
    def from_cubin(module: Code, *, name: str = "", symbol_mapping: Symbols = None) -> ObjectCode:
        return _make("cubin", module, name, symbol_mapping)

    @staticmethod
    def from_ptx(module: Code, *, name: str = "", symbol_mapping: Symbols = None) -> ObjectCode:
        return _make("ptx", module, name, symbol_mapping)

    @staticmethod
    def from_ltoir(module: Code, *, name: str = "", symbol_mapping: Symbols = None) -> ObjectCode:
        return _make("ltoir", module, name, symbol_mapping)

    @staticmethod
    def from_fatbin(module: Code, *, name: str = "", symbol_mapping: Symbols = None) -> ObjectCode:
        return _make("fatbin", module, name, symbol_mapping)

    @staticmethod
    def from_object(module: Code, *, name: str = "", symbol_mapping: Symbols = None) -> ObjectCode:
        return _make("object", module, name, symbol_mapping)

    @staticmethod
    def from_library(module: Code, *, name: str = "", symbol_mapping: Symbols = None) -> ObjectCode:
        return _make("library", module, name, symbol_mapping)

    def get_kernel(self, name: str | bytes) -> _native.Kernel:
        """Loads the code. `name` is a key of `symbol_mapping`, or a symbol."""
        return self._native.kernel(_kinds.to_text(name))

    @property
    def code(self) -> bytes | str:
        """The bytes, or the path that it was made from."""
        return self._native.code() if self._path is None else self._path

    @property
    def name(self) -> str:
        return self._native.name()

    @property
    def code_type(self) -> str:
        return self._code_type

    @property
    def symbol_mapping(self) -> dict[str, str]:
        """From name expressions to mangled names."""
        return self._native.symbols()

    @property
    def handle(self) -> int:
        """Loads the code, and gives its CUlibrary."""
        return self._native.handle()

    def __reduce__(self) -> tuple[Any, ...]:
        return _make, (self.code_type, self.code, self.name, self.symbol_mapping)

    def __repr__(self) -> str:
        return f"<proteus.ObjectCode {self.name} ({self.code_type})>"


def _make(code_type: str, module: Code, name: str, mapping: Symbols) -> ObjectCode:
    kind = _kinds.OBJECTS.index(code_type)
    symbols = {_kinds.to_text(key): _kinds.to_text(value) for key, value in (mapping or {}).items()}
    name = _kinds.to_text(name or "")
    if isinstance(module, (str, os.PathLike)):
        native = _native.ObjectCode.from_file(kind, os.fsencode(module), name, symbols)
        return ObjectCode(native, code_type, os.fspath(module))
    code = _kinds.to_bytes("object code", module)
    return ObjectCode(_native.ObjectCode.from_bytes(kind, code, name, symbols), code_type)
