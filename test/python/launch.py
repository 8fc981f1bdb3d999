"""Launches with the arrays and streams of CuPy and PyTorch."""
# REQUIRES: gpu
# RUN: %run %python %s -v

import ctypes
import unittest
from concurrent.futures import ThreadPoolExecutor

import proteus
from cases import Case, OnlyDLPack, need
from proteus import f64, i32, ptr, void

SOURCE = """
#include <cuda_fp16.h>
struct Pair { int A; double B; };
extern "C" __global__ void scale(double *data, int n, double by) {
  if (threadIdx.x < n) data[threadIdx.x] *= by;
}
extern "C" __global__ void mixed(double *out, signed char a, bool b, float c, __half d,
                                 Pair e, size_t f) {
  *out = a + b + c + float(d) + e.A + e.B + f;
}
extern "C" __global__ void slowly(double *out, double value) {
  for (long long Start = clock64(); clock64() - Start < 100000000;);
  *out = value;
}
extern "C" __global__ void shared(double *out, int last) {
  extern __shared__ volatile char Bytes[];
  Bytes[last] = 5;
  *out = Bytes[last];
}
extern "C" __global__ void blocks(int *out) { atomicAdd(out, 1); }
"""
IR = "define ptx_kernel void @set(ptr %p, i32 %v) {\n  store i32 %v, ptr %p\n  ret void\n}\n"


class Pair(ctypes.Structure):
    _fields_ = ("A", ctypes.c_int), ("B", ctypes.c_double)


class Modules(Case):
    @classmethod
    def setUpClass(cls):
        cls.module = proteus.compile(SOURCE, "cpp", "cuda")
        cls.scale = cls.module.get_kernel("scale")
        cls.slowly = cls.module.get_kernel("slowly")

    def test_cupy(self):
        cupy = need("cupy")
        data = cupy.ones(4)
        for given in data, data, data.data.ptr, OnlyDLPack(data):
            self.scale.launch(1, (4, 1), [given, 3, 2])
        self.module.get_kernel("scale", signature=void(ptr, i32, f64)).launch(
            1, 4, (data[1:], 1, 2)
        )
        self.assertEqual(data.tolist(), [16, 32, 16, 1])
        self.raises(
            TypeError, "'data'.* float32", self.scale.launch, 1, 1, [cupy.ones(1, "f"), 1, 1]
        )
        self.raises(TypeError, "not contiguous", self.scale.launch, 1, 1, [data[::2], 1, 1])

    def test_scalars(self):
        out, numpy = need("cupy").zeros(1), need("numpy")
        args = [out, -1, numpy.True_, numpy.float32(0.5), 0.25, Pair(10, 100), 2**40]
        self.module.get_kernel("mixed").launch(1, 1, args)
        self.assertEqual(out.item(), 110.75 + 2**40)

    def test_cupy_streams(self):
        cupy = need("cupy")
        own, other = cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream(non_blocking=True)
        with own:
            data = cupy.zeros(1)
            self.slowly.launch(1, 1, [data, 3])
            self.assertFalse(own.done)
            self.scale.launch(1, 1, [data, 1, 2], stream=other)
        other.synchronize()
        self.assertEqual(data.item(), 6)

    def test_graph(self):
        cupy = need("cupy")
        data, stream = cupy.ones(1), cupy.cuda.Stream(non_blocking=True)
        self.scale.launch(1, 1, [data, 1, 1])
        cupy.cuda.Device().synchronize()
        stream.begin_capture()
        self.scale.launch(1, 1, [data, 1, 3], stream=stream)
        graph = stream.end_capture()
        for _ in range(2):
            graph.launch(stream)
        stream.synchronize()
        self.assertEqual(data.item(), 9)

    def test_torch(self):
        torch = need("torch")
        with torch.cuda.stream(stream := torch.cuda.Stream()):
            data = torch.zeros(1, dtype=torch.float64, device="cuda", requires_grad=True)
            self.slowly.launch(1, 1, [data, 3])
            self.assertFalse(stream.query())
            self.scale.launch(1, 1, [data, 1, 2], stream=stream)
            self.assertEqual(data.item(), 6)
        self.raises(TypeError, "in host memory", self.scale.launch, 1, 1, [data.cpu(), 1, 1])
        self.raises(TypeError, "float32", self.scale.launch, 1, 1, [data.float(), 1, 1])

    def test_shared_memory_and_failures(self):
        out = need("cupy").zeros(1)
        self.module.get_kernel("shared").launch(1, 1, [out, 60000], shmem=64 << 10)
        error = self.raises(
            proteus.LaunchError, "INVALID_VALUE", self.scale.launch, 1, 2048, [out, 0, 1]
        )
        self.assertEqual((error.code, out.item()), (1, 5))

    def test_threads(self):
        count, blocks = need("cupy").zeros(1, "i"), self.module.get_kernel("blocks")
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: blocks.launch(1, 1, [count]), range(400)))
        self.assertEqual(count.item(), 400)

    def test_other_compilers(self):
        cupy = need("cupy")
        data, cell = cupy.ones(1), cupy.zeros(1, "i")
        for target, compiler in ("cuda", "nvcc"), ("host_cuda", "clang"):
            module = proteus.compile(SOURCE, "cpp", target, compiler=compiler)
            module.get_kernel("scale").launch(1, 1, [data, 1, 2])
        module = proteus.compile(IR, "llvmir", "cuda")
        module.get_kernel("set", [ptr, i32]).launch(1, 1, [cell, 7])
        self.assertEqual((data.item(), cell.item()), (4, 7))
        self.raises(TypeError, "pass a signature", module.get_kernel, "set")
        self.raises(TypeError, "4 bytes long", module.get_kernel, "set", [ptr, f64])


class Programs(Case):
    @classmethod
    def setUpClass(cls):
        cls.code = proteus.Program(SOURCE, "c++").compile("cubin")

    def test_inferred_types(self):
        cupy, numpy = need("cupy"), need("numpy")
        data, stream = cupy.ones(1), cupy.cuda.get_current_stream()
        config, scale = proteus.LaunchConfig(grid=1, block=1), self.code.get_kernel("scale")
        proteus.launch(stream, config, scale, data, 1, 2.0)
        proteus.launch(stream, config, scale, data.data.ptr, numpy.int32(1), ctypes.c_double(3))
        self.assertEqual(data.item(), 6)
        self.raises(
            TypeError,
            "has 8 bytes, but was given 4",
            proteus.launch,
            stream,
            config,
            scale,
            data,
            1,
            numpy.float32(1),
        )

    def test_clusters(self):
        cupy = need("cupy")
        count, blocks = cupy.zeros(1, "i"), self.code.get_kernel("blocks")
        proteus.launch(None, proteus.LaunchConfig(grid=4, is_cooperative=True), blocks, count)
        self.assertEqual(count.item(), 4)
        if int(cupy.cuda.Device().compute_capability) >= 90:
            proteus.launch(None, proteus.LaunchConfig(grid=3, cluster=2), blocks, count)
            self.assertEqual(count.item(), 10)


unittest.main()
