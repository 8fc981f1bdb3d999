"""A kernel that is written as a string is specialized like any other."""
# REQUIRES: gpu
# RUN: export PROTEUS_ASYNC_TEST_BLOCKING=1
# RUN: %run %python %s > cold && %run %python %s > warm
# RUN: %gpu grep -q skipped cold || FileCheck %s < cold
# RUN: %gpu grep -q skipped warm || FileCheck %s --check-prefix=WARM < warm
# CHECK-DAG: report: annotated{{.*}}: calls=3 specialized=3 variants=2
# CHECK-DAG: report: named{{.*}}: calls=3 specialized=3 variants=2
# CHECK-DAG: report: automatic{{.*}} specialized={{[1-9]}}
# CHECK-DAG: report: count: calls=2 specialized=2 variants=2
# WARM: report: named{{.*}}: calls=3 specialized=3 variants=2 compiled=0 disk_hits=2

import sys

import proteus
from cases import COUNT_IR
from proteus import i32, ptr

try:
    import cupy
except ImportError:
    print("skipped, since CuPy is not installed")
    sys.exit()

BODY = """(int *out, int n, int step) {
  int Sum = 0;
  for (int I = 0; I < n; ++I) Sum += Table[I % 2] * step;
  out[threadIdx.x] = Sum;
}"""
module = proteus.compile(
    f"""__device__ int Table[2] = {{1, 3}};
    __global__ void named{BODY}
    __global__ void automatic{BODY}
    __global__ __attribute__((annotate("jit", "n"))) void annotated{BODY}""",
    "cpp",
    "cuda",
)
out = cupy.zeros(32, "i")

for kernel in module.get_kernel("named", specialize=["n"]), module.get_kernel("annotated"):
    for n, step in (2, 1), (2, 5), (4, 1):
        kernel.launch(1, 32, [out, n, step])
        assert out.tolist() == [2 * n * step] * 32

# A variant shares the module's variables.
ir = proteus.compile(COUNT_IR, "llvmir", "cuda")
for n, specialize in (2, ["n"]), (20, None), (200, ["n"]):
    ir.get_kernel("count", [ptr, i32], specialize=specialize).launch(1, 1, [out, n])
assert out.tolist()[0] == 211

# It takes long enough to be worth a compile.
kernel = module.get_kernel("automatic", specialize="auto")
for _ in range(300):
    kernel.launch(1, 32, [out, 2_000_000, 1])
    assert out.tolist()[0] == 4_000_000
