"""Kernels that are strings reach the planner. A fake driver stands in for the GPU."""
# REQUIRES: cuda
# RUN: echo 'int main() {}' | %plain_cc -c -x c - -o empty.o
# RUN: %S/../runtime/Inputs/link-with-fake-cuda %prefix empty.o
# RUN: LD_LIBRARY_PATH=.:$LD_LIBRARY_PATH %run %python %s | FileCheck %s
# CHECK-DAG: report: annotated{{.*}}: calls=3 specialized=3 variants=2
# CHECK-DAG: report: automatic{{.*}}: calls=3 specialized=0
# CHECK-DAG: fallback: automatic{{.*}}: not hot enough
# CHECK-DAG: report: named{{.*}}: calls=3 specialized=3 variants=2
# CHECK-DAG: report: count: calls=3 specialized=3 variants=2
# CHECK-DAG: report: cuda module {{.*}}: calls=3

import proteus
from cases import COUNT_IR
from proteus import i32, ptr

BODY = "(int *out, int n, int step) { for (int I = 0; I < n; ++I) out[I] = step; }"
module = proteus.compile(
    f"""__global__ void named{BODY}
    __global__ void automatic{BODY}
    __global__ void plain{BODY}
    __global__ __attribute__((annotate("jit", "n"))) void annotated{BODY}""",
    "cpp",
    "cuda",
)
for name, specialize in (
    ("named", ["n"]),
    ("automatic", "auto"),
    ("plain", None),
    ("annotated", None),
):
    for n, step in (2, 1), (2, 5), (4, 1):
        module.get_kernel(name, specialize=specialize).launch(1, 32, [1 << 30, n, step])

module = proteus.compile(COUNT_IR, "llvmir", "cuda")
for n in 2, 2, 4:
    module.get_kernel("count", [ptr, i32], specialize=["n"]).launch(1, 1, [1 << 30, n])
