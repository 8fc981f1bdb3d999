"""The types of parameters and results."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


class Type:
    """A scalar type. Calling it gives the signature of a function that returns it."""

    def __init__(self, name: str) -> None:
        if name not in ("i8", "i32", "i64", "u32", "u64", "f32", "f64", "ptr", "void"):
            raise ValueError(f"there is no type {name!r}")
        self.name = name

    def __call__(self, *argtypes: Type) -> Signature:
        return Signature(self, argtypes)

    def __repr__(self) -> str:
        return f"proteus.{self.name}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Type) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)


class Signature:
    """The result and the parameters of a function or a kernel, as in `f64(ptr, i32)`."""

    def __init__(self, restype: Type | None, argtypes: Iterable[Type]) -> None:
        self.restype = void if restype is None else restype
        self.argtypes = tuple(argtypes)
        for given in (self.restype, *self.argtypes):
            if not isinstance(given, Type):
                raise TypeError(f"a signature takes types such as proteus.i32, not {given!r}")
        if void in self.argtypes:
            raise TypeError("a parameter cannot be void")

    def __repr__(self) -> str:
        return f"{self.restype}({', '.join(map(repr, self.argtypes))})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Signature) and repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(repr(self))


i8 = Type("i8")
i32 = Type("i32")
i64 = Type("i64")
u32 = Type("u32")
u64 = Type("u64")
f32 = Type("f32")
f64 = Type("f64")
ptr = Type("ptr")
void = Type("void")
