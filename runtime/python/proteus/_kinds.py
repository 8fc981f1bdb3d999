"""The names of the Program API's enumerations, in the order of their C++ values."""

from collections.abc import Sequence

from ._errors import InvalidArgumentError

SOURCES = ("c++", "ptx", "nvvm")
OBJECTS = ("cubin", "ptx", "ltoir", "fatbin", "object", "library")
BACKENDS = ("NVRTC", "nvJitLink", "NVVM", "driver")
PCH_STATUSES = ("created", "not_attempted", "failed")


def number(what: str, name: str, choices: Sequence[str]) -> int:
    """The C++ value of `name`, whose case does not matter."""
    for value, choice in enumerate(choices):
        if isinstance(name, str) and name.lower() == choice.lower():
            return value
    raise InvalidArgumentError(f"there is no {what} {name!r}; use one of {', '.join(choices)}")


def to_bytes(what: str, code: object) -> bytes:
    if isinstance(code, str):
        return code.encode(errors="surrogateescape")
    if isinstance(code, (bytes, bytearray, memoryview)):
        return bytes(code)
    raise TypeError(f"{what} is a str or bytes, not {type(code).__name__}")


def to_text(name: str | bytes) -> str:
    return to_bytes("a name", name).decode()
