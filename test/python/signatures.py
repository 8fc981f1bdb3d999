"""A kernel's arguments are checked against its parameters, before a GPU is needed."""
# REQUIRES: cuda
# RUN: %python %s

import os
import subprocess
import sys
import unittest

import proteus
from cases import Case, need
from proteus import f32, f64, i32, ptr, void

SOURCE = """
struct Pair { int A, B; };
extern "C" __global__ void scale(double *data, const float *in, unsigned n, double by, Pair pair) {}
namespace ns { template <typename T> __global__ void fill(T *out) {} }
template __global__ void ns::fill<short>(short *);
__global__ void both(int) {}
__global__ void both(float) {}
"""


class OnGpu:
    def __init__(self, typestr, strides=None, read_only=False):
        self.__cuda_array_interface__ = {
            "data": (256, read_only),
            "typestr": typestr,
            "shape": (4,),
            "strides": strides,
        }


class Signatures(Case):
    @classmethod
    def setUpClass(cls):
        cls.module = proteus.compile(SOURCE, "cpp", "cuda")

    def refuses(self, kind, pattern, position, value):
        args = [OnGpu("<f8"), OnGpu("<f4", read_only=True), 1, 2, bytes(8)]
        args[position] = value
        self.raises(kind, pattern, self.module.get_kernel("scale").launch, 1, 1, args)

    def test_arguments(self):
        self.refuses(
            TypeError, r"parameter 'data' \(double \*\) of scale .* float32", 0, OnGpu("<f4")
        )
        self.refuses(TypeError, "'data'.* not contiguous", 0, OnGpu("<f8", strides=(16,)))
        self.refuses(TypeError, "'data'.* read-only", 0, OnGpu("<f8", read_only=True))
        self.refuses(TypeError, "'n'.* type float", 2, 1.0)
        self.refuses(OverflowError, "'n'.* cannot hold -1", 2, -1)
        self.refuses(TypeError, "'by'.* type str", 3, "2")
        self.refuses(TypeError, "'pair'.* has 8 bytes, but was given 4", 4, bytes(4))

    def test_host_array(self):
        self.refuses(TypeError, "'data'.* in host memory", 0, need("numpy").zeros(4))

    def test_launch_shape(self):
        launch = self.module.get_kernel("ns::fill<short>").launch
        self.raises(TypeError, "takes 1 argument, but was given 0", launch, 1, 1, [])
        self.raises(ValueError, "grid must have one to three", launch, (1, 1, 1, 1), 1, [None])
        self.raises(ValueError, "block must be from 1", launch, 1, -1, [None])
        self.raises(TypeError, "grid takes integers", launch, 4 / 2, 1, [None])
        self.raises(TypeError, "a stream is", launch, 1, 1, [None], stream="main")

    def test_names(self):
        get = self.module.get_kernel
        self.raises(ValueError, "no kernel 'absent'; it has scale, ns::fill<short>", get, "absent")
        self.raises(ValueError, "several kernels .* _Z4bothi, _Z4bothf", get, "both")
        self.assertEqual(get("_Z4bothf", [f32]).num_arguments, 1)
        self.raises(ValueError, "no parameter 'm'; it has 'data'", get, "scale", specialize=["m"])
        self.raises(ValueError, "list of names", get, "scale", specialize="n")

    def test_declared_signature(self):
        get = self.module.get_kernel
        self.raises(TypeError, "is float, but the signature has i32", get, "_Z4bothf", [i32])
        self.raises(TypeError, "has 5 parameters", get, "scale", signature=void(ptr))
        self.raises(TypeError, "returns void", get, "scale", signature=f64())

    def test_missing_tools(self):
        code = "import proteus; proteus.compile('int x;', 'cpp', 'cuda')"
        for variable, cure in ("CUDA_HOME", "set CUDA_HOME"), ("PATH", "install Clang"):
            environment = {**os.environ, variable: "/absent"}
            run = subprocess.run(
                [sys.executable, "-c", code], env=environment, capture_output=True, text=True
            )
            self.assertEqual(run.returncode, 1)
            self.assertRegex(run.stderr, f"Error: .*{cure}")


unittest.main()
