"""Where Program.compile keeps its results."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import TypeVar

from . import _kinds, _native
from ._object_code import ObjectCode

Key = bytes | str
Value = bytes | bytearray | memoryview | ObjectCode
Self = TypeVar("Self", bound="ProgramCacheResource")


class ProgramCacheResource(ABC):
    """Maps bytes to bytes. There is no `in`, since an entry may go between a test and a read."""

    # Without this, `in` would try the keys 0, 1 and so on.
    __iter__ = None

    @abstractmethod
    def __getitem__(self, key: Key) -> bytes: ...

    @abstractmethod
    def __setitem__(self, key: Key, value: Value) -> None: ...

    @abstractmethod
    def __delitem__(self, key: Key) -> None: ...

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def clear(self) -> None: ...

    def get(self, key: Key, default: bytes | None = None) -> bytes | None:
        try:
            return self[key]
        except KeyError:
            return default

    def update(self, items: Mapping[Key, Value] | Iterable[tuple[Key, Value]], /) -> None:
        """Sets each entry in turn. It is no transaction."""
        for key, value in dict(items).items():
            self[key] = value

    def close(self) -> None:  # noqa: B027
        """Releases what the cache holds."""

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class _NativeCache(ProgramCacheResource):
    _native: _native.Cache

    def __getitem__(self, key: Key) -> bytes:
        return self._native.at(_kinds.to_bytes("a key", key))

    def __setitem__(self, key: Key, value: Value) -> None:
        if not isinstance(value, (bytes, bytearray, memoryview, ObjectCode)):
            raise TypeError(f"a value is bytes or an ObjectCode, not {type(value).__name__}")
        code = value._native.code() if isinstance(value, ObjectCode) else bytes(value)
        self._native.set(_kinds.to_bytes("a key", key), code)

    def __delitem__(self, key: Key) -> None:
        self._native.erase(_kinds.to_bytes("a key", key))

    def __len__(self) -> int:
        return self._native.size()

    def clear(self) -> None:
        self._native.clear()

    def close(self) -> None:
        self._native.close()


class InMemoryProgramCache(_NativeCache):
    """Keeps entries in the process. Past the limit, the least recently used go."""

    def __init__(self, *, max_size_bytes: int | None = None) -> None:
        self._native = _native.Cache.in_memory(max_size_bytes)


class FileStreamProgramCache(_NativeCache):
    """Keeps entries in the runtime's disk cache, by default in PROTEUS_CACHE_DIR."""

    def __init__(
        self, path: str | os.PathLike[str] | None = None, *, max_size_bytes: int | None = None
    ) -> None:
        self._native = _native.Cache.in_folder(os.fsencode(path or ""), max_size_bytes)
