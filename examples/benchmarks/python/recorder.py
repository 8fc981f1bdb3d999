"""Takes a kernel of the GPU benchmark as a string, with its buffers and launches as CuPy's."""

import ctypes
from ctypes import CFUNCTYPE, POINTER, c_char, c_char_p, c_double, c_size_t, c_uint, c_void_p
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cupy
import numpy
import proteus

HERE = Path(__file__).resolve().parent
SUITE = HERE.parent / "gpu"

# The kernel's file, as NVRTC sees it, makes the kernel a device function for an entry to call.
PRELUDE = """
#ifndef __CUDACC_RTC__
#define __CUDACC_RTC__
#endif
template <int I, typename F> struct Parameter;
template <int I, typename T, typename... Rest>
struct Parameter<I, void(T, Rest...)> : Parameter<I - 1, void(Rest...)> {};
template <typename T, typename... Rest> struct Parameter<0, void(T, Rest...)> { using Type = T; };
"""


@dataclass
class Launch:
    name: str
    grid: tuple[int, ...]
    block: tuple[int, ...]
    args: list[Any] = field(default_factory=list)

    def entry(self) -> str:
        numbers = range(len(self.args))
        parameters = ", ".join(f"Parameter<{i}, decltype({self.name})>::Type a{i}" for i in numbers)
        call = f"{self.name}({', '.join(f'a{i}' for i in numbers)});"
        return f'extern "C" __global__ void {self.name}_entry({parameters}) {{ {call} }}\n'


def host_code(name: str) -> proteus.Module:
    """The benchmark's own set-up, which calls back for each buffer and launch."""
    code = f'#include "Recorder.h"\n#include "kernels/{name}.cu"\n'
    return proteus.compile(code, "cpp", "host_cuda", ["-O1", f"-I{HERE}", f"-I{SUITE}"])


class Workload:
    def __init__(self, name: str) -> None:
        self.launches: list[Launch] = []
        self.outputs: list[Any] = []
        self.tolerance = 0.0
        self._buffers: dict[int, Any] = {}
        self._random = cupy.random.default_rng(1)

        dimensions = POINTER(c_uint)
        callbacks = [
            CFUNCTYPE(c_void_p, c_size_t, c_size_t, c_double, c_double)(self._field),
            CFUNCTYPE(c_void_p, c_void_p, c_size_t)(self._table),
            CFUNCTYPE(None, c_char_p, dimensions, dimensions)(self._launch),
            CFUNCTYPE(None, c_char, c_void_p, c_size_t)(self._argument),
            CFUNCTYPE(None, c_void_p, c_double)(self._checks),
        ]
        table = (c_void_p * len(callbacks))(*(ctypes.cast(each, c_void_p) for each in callbacks))
        host_code(name).get_function("record", signature=proteus.void(proteus.ptr))(table)

        header = (SUITE / "harness/Kernel.h").read_text()
        text = (SUITE / f"kernels/{name}.cu").read_text()
        self.source = PRELUDE + text.replace('#include "../harness/Kernel.h"', header)
        self.source += "".join(launch.entry() for launch in self.launches)

    def _keep(self, array: Any) -> int:
        self._buffers[array.data.ptr] = array
        return int(array.data.ptr)

    def _field(self, count: int, size: int, low: float, high: float) -> int:
        return self._keep(low + (high - low) * self._random.random(count, dtype=f"f{size}"))

    def _table(self, address: int, size: int) -> int:
        array = cupy.asarray(numpy.frombuffer(ctypes.string_at(address, size), "u1"))
        return self._keep(array)

    def _launch(self, name: bytes, grid: Any, block: Any) -> None:
        self.launches.append(Launch(name.decode(), tuple(grid[:3]), tuple(block[:3])))

    def _argument(self, kind: bytes, address: int, size: int) -> None:
        # A pointer passes as its address, since a table's element type is not recorded.
        dtype = f"{kind.decode().replace('p', 'u')}{size}"
        value = numpy.frombuffer(ctypes.string_at(address, size), dtype)
        # CuPy passes a struct by value from an array of one element.
        self.launches[-1].args.append(value if kind == b"V" else value[0])

    def _checks(self, address: int, tolerance: float) -> None:
        self.outputs.append(self._buffers[address])
        self.tolerance = tolerance
