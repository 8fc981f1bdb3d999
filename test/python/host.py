"""Host modules: types, conversions, arrays and errors."""
# RUN: %run %python %s | FileCheck %s
# CHECK: report: host module {{.*}} compiled=1

import ctypes
import gc
import subprocess
import sys
import unittest
from pathlib import Path

import proteus
from cases import Case, OnlyDLPack, need
from proteus import f32, f64, i8, i32, i64, ptr, u32, u64, void

SOURCE = """
extern "C" {
int add(int A, int B) { return A + B; }
signed char narrow(signed char A) { return A - 1; }
unsigned long long widest(unsigned A) { return ~0ULL - A; }
float half(float A) { return A / 2; }
void *same(void *P) { return P; }
void twice(double *P, long N) { while (N--) P[N] *= 2; }
int Variable;
void fail() { throw 1; }
double many(int A, int B, int C, int D, int E, int F, signed char G, double H, double I, double J,
            double K, double L, double M, double N, float O, float P, long Q) {
  return A + B + C + D + E + F + H + I + J + K + L + M + N + 1e2 * G + 1e3 * O + 1e4 * P + 1e5 * Q;
}
}"""
IR = "define i32 @seven() {\n  ret i32 7\n}\n"


class Types(Case):
    def test_signatures(self):
        self.assertEqual(repr(i32), "proteus.i32")
        self.assertEqual((f64(ptr, i32).restype, f64(ptr, i32).argtypes), (f64, (ptr, i32)))
        self.raises(TypeError, "cannot be void", i32, void)
        self.raises(TypeError, "such as proteus.i32", i32, int)

    def test_import_is_light(self):
        code = "import sys; old = {*sys.modules}; import proteus; print(*{*sys.modules} - old)"
        code += "; print(open('/proc/self/maps').read())"
        loaded = subprocess.check_output([sys.executable, "-c", code], text=True, env=self.bare())
        self.assertNotRegex(loaded, r"\b(dataclasses|ctypes|numpy|libcuda|libLLVM|libnvrtc)\b")
        self.assertIn(proteus.active_backend, proteus.available_backends())

    def test_prefix(self):
        command = [sys.executable, "-m", "proteus", "--prefix"]
        prefix = Path(subprocess.check_output(command, text=True).strip())
        self.assertTrue((prefix / "include/proteus/JitInterface.h").exists())

    @staticmethod
    def bare():
        return {"PYTHONPATH": ":".join(sys.path)}


class Calls(Case):
    @classmethod
    def setUpClass(cls):
        cls.module = proteus.compile(SOURCE, "cpp")

    def function(self, name, signature):
        return self.module.get_function(name, signature=signature)

    def test_scalars(self):
        add = self.function("add", i32(i32, i32))
        self.assertEqual(add(-5, ctypes.c_int(2)), -3)
        self.assertEqual(add(2**32 + 1, True), 2)
        self.assertEqual(self.function("narrow", i8(i8))(-3), -4)
        self.assertEqual(self.function("widest", u64(u32))(1), 2**64 - 2)
        self.assertEqual(self.module.get_function("half", f32, [f32])(3), 1.5)
        self.raises(TypeError, r"parameter 2 \(i32\) of add .* float", add, 1, 2.5)
        self.raises(TypeError, "add takes 2 arguments, but was given 1", add, 1)

    def test_arguments_on_the_stack(self):
        many = self.function("many", f64(*[i32] * 6, i8, *[f64] * 7, f32, f32, i64))
        self.assertEqual(many(*[1] * 6, -2, *[0.5] * 7, 3, 4, 5), 542809.5)

    def test_pointers(self):
        same = self.function("same", ptr(ptr))
        cell = (ctypes.c_double * 2)()
        tensor = type("Tensor", (), {"data_ptr": lambda _: 64})()
        self.assertEqual([same(None), same(32), same(tensor)], [None, 32, 64])
        for given in (
            cell,
            ctypes.byref(cell),
            ctypes.pointer(cell),
            ctypes.cast(cell, ctypes.c_void_p),
        ):
            self.assertEqual(same(given), ctypes.addressof(cell))
        for wrong in 1.5, "text", b"bytes", [1]:
            self.raises(TypeError, "cannot take a value of type", same, wrong)
        interface = {"data": (64, False), "typestr": "<f8", "shape": (1,)}
        on_gpu = type("OnGpu", (), {"__cuda_array_interface__": interface})()
        self.raises(TypeError, "in GPU memory", same, on_gpu)

    def test_numpy(self):
        numpy = need("numpy")
        twice = self.module.get_function("twice", None, [ptr, i64])
        values = numpy.arange(4.0)
        self.assertIsNone(twice(values, numpy.int32(4)))
        twice(OnlyDLPack(values[2:]), 2)
        self.assertEqual(list(values), [0, 2, 8, 12])
        self.raises(TypeError, "float64", twice, numpy.float64(1), 1)

    def test_exception(self):
        self.raises(proteus.Error, "fail threw", self.function("fail", void()))

    def test_address(self):
        address = self.module.get_function_address("add")
        self.assertEqual(ctypes.CFUNCTYPE(*[ctypes.c_int] * 3)(address)(1, 2), 3)
        self.raises(RuntimeError, "no function 'absent'", self.function, "absent", void())
        self.raises(TypeError, "is a variable", self.function("Variable", void()))
        self.raises(ValueError, "use get_function", self.module.get_kernel, "add")


class Sources(Case):
    def test_handle_keeps_its_module(self):
        seven = proteus.compile(IR, "llvmir", verify=True).get_function("seven", signature=i32())
        gc.collect()
        self.assertEqual(seven(), 7)

    def test_file(self):
        Path("my code").mkdir()
        Path("my code/near.h").write_text("#define NEAR 1\n")
        Path("my code/one.cpp").write_bytes(
            b'\xef\xbb\xbf// \xe9\r\n#include "near.h"\r\nextern "C" int f() { return NEAR + FAR; }'
        )
        for source in "my code/one.cpp", Path("my code/one.cpp"):
            module = proteus.compile(source, "cpp", "native", ["-DFAR=2"])
            self.assertEqual(module.get_function("f", signature=i32())(), 3)
        self.raises(FileNotFoundError, "absent.cpp", proteus.compile, "absent.cpp", "cpp")

    def test_mistakes(self):
        error = self.raises(
            proteus.CompileError,
            "cannot compile",
            proteus.compile,
            b"int f() { return nope; } // \xe9",
            "cpp",
        )
        self.assertIn("undeclared identifier 'nope'", error.log)
        self.raises(RuntimeError, "expected", proteus.compile, "define nonsense", "llvmir")
        self.raises(ValueError, "frontend 'mlir'", proteus.compile, IR, "mlir")
        self.raises(ValueError, "target 'hip'", proteus.compile, IR, "llvmir", "hip")
        self.raises(ValueError, "nvcc compiles for", proteus.compile, "", "cpp", compiler="nvcc")


unittest.main()
