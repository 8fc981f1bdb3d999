"""Prints a CUDA program of kernels with random control flow, for Geometries.h to run.

It also writes tuned.json, which asks for a random geometry and folded settings. One kernel in
five has a statement that could tell, and must keep its blocks or its warps.
"""

import argparse
import json
import math
import random
from pathlib import Path

BLOCKS = [(1, 1, 1), (4, 1, 1), (8, 1, 1), (32, 1, 1), (64, 1, 1), (100, 1, 1), (256, 1, 1)]
BLOCKS += [(16, 16, 1), (32, 3, 1), (5, 3, 1), (8, 4, 4), (1, 8, 2)]
NEW_BLOCKS = ["8", "32", "64", "96", "100", "128", "16x8", "32x2x2", "3x5"]
PATCHES = ["", "", "/2", "/4", "/4", "/8", "/3", "/2s", "/4s", "/1x4", "/1x1x2", "/4x2", "/2x2x2s"]
MOST_ITEMS = 8192
KERNEL = """__global__ JIT(1, 2) void {name}(int N, int Width, int Free, const unsigned *In,
    unsigned *Out, unsigned char *Bytes, Settings Given) {{
  int X = blockIdx.x * blockDim.x + threadIdx.x, Y = blockIdx.y * blockDim.y + threadIdx.y;
  int Z = blockIdx.z * blockDim.z + threadIdx.z, Pitch = gridDim.x * blockDim.x;
  int T = (Z * gridDim.y * blockDim.y + Y) * Pitch + X, K = 0;
  unsigned Sum = In[T], Local[4] = {{1, 2, 3, 4}};
  {body}
  Out[T] = Sum;
}}"""
GUARDS = ["X < Width", "X < Free", "X > 0 && X < Width - 1", "Y > 0", "Y + Z < N", "T < Free * 3"]
GUARDS += ["threadIdx.x % 3", "threadIdx.x == 0", "blockIdx.x & 1", "blockIdx.x + 1 < gridDim.x"]
GUARDS += [
    "X / (Free + 2) < 1",
    "X >= Given.Limit",
    "T % 8 < Tuning.Limit",
    "N > 2",
    "X + K < Width",
]
TESTS = ["Sum & 4", "In[T + 1] > Sum", "In[Y] & 2", "In[0] & 1", "(Sum ^ X) % 5 == 0"]
INDEXES = ["T", "T + 1", "T - 1", "T + Pitch", "3 * T + 2", "X + K", "Y * N + K", "Sum % Row"]
INDEXES += ["K * 64 + threadIdx.x", "blockIdx.x", "blockIdx.y * 9 + threadIdx.z", "X * 4 + Z"]
LOOPS = ["K < N", "K < 40", "K < Free % 5", "K < X % 4", "K < Y % 3", "K < In[T] % 4"]
LOOPS += ["K < Tuning.Limit"]
VALUES = [
    "scramble(Sum)",
    "Given.Weights[Sum % 4]",
    "Tuning.Weights[K % 4]",
    "gridDim.y + blockDim.z",
]
VALUES += ["Sum / Tuning.Weights[1]", "__float_as_uint(sqrtf(Sum % 1000))", "Local[Sum % 4]"]
VALUES += ["__half_as_ushort(__float2half(Sum % 4096))", "Out[Row + T]"]
SHOWS_BLOCKS = [
    "{ __shared__ unsigned First; if (threadIdx.x + threadIdx.y + threadIdx.z == 0) First = Sum;"
    " __syncthreads(); Sum += First; }",
    "Sum += __syncthreads_count(Sum & 1);",
    "Out[T] = Sum; __syncthreads(); Sum += Out[T - threadIdx.x]; __syncthreads();",
    "Sum += threadInBlock();",
    "Sum += lane();",
    "Variable[T] = Sum;",
    "Sum += __nvvm_read_ptx_sreg_laneid();",
    "Sum = withCarry(Sum, In[T + 1]);",
    "Given.Weights[Sum % 4] += T; Sum += Given.Weights[In[T + 1] % 4];",
]
# Small blocks with these can still be merged.
IN_SMALL_BLOCKS = [
    "",
    "{ __shared__ unsigned Tile[32]; for (int K = 0; K <= blockIdx.x % 3; ++K) {"
    " Tile[threadIdx.x] = Sum; __syncthreads(); Sum += Tile[(threadIdx.x + 1) % blockDim.x];"
    " __syncthreads(); } }",
    "{ __shared__ unsigned Total; Total = 0; __syncthreads(); if (threadIdx.x == 2) return;"
    " atomicAdd(&Total, Sum); __syncthreads(); Sum ^= Total; }",
]
SHOWS_WARPS = ["Sum += __shfl_xor_sync(~0U, Sum, 5);", "Sum += __ballot_sync(~0U, Sum & 1);"]


def simple_statement(rng):
    read = f"In[{rng.choice(INDEXES)}]"
    return rng.choice(
        [
            *[f"Sum = Sum * 31 + {read};"] * 4,
            *[f"Sum = Sum * 7 + {rng.choice(VALUES)};"] * 2,
            "Sum += ((const unsigned char *)In)[3 * T + 1];",
            f"Out[Row + T] += Sum ^ {read};",
            f"Out[{rng.randrange(2, 5)} * Row + T] = Sum;",
            f"Bytes[{rng.choice(['T', 'Row + 2 * T', 'Row + 2 * T + 1'])}] = Sum;",
            f"Local[{read} % 4] += Sum;",
            "atomicAdd(&Given.Counters[Sum % 16], X);",
        ]
    )


def statement(rng, depth, in_loop):
    if depth == 0 or rng.random() < 0.4:
        return simple_statement(rng)
    condition = rng.choice(rng.choice([GUARDS, GUARDS, TESTS]))
    kind = rng.choice(["if", "if", "else", "leave", "loop", "loop", "switch"])
    if kind == "leave":
        jump = rng.choice(["break", "continue", "return"]) if in_loop else "return"
        return f"if (!({condition})) {jump};"
    if kind == "loop":
        return f"for (int K = 0; {rng.choice(LOOPS)}; ++K) {block(rng, depth - 1, True)}"
    first, second = (block(rng, depth - 1, in_loop) for _ in range(2))
    if kind == "switch":
        value = rng.choice(["X", "Y", "Sum", "Free"])
        return f"switch ({value} % 4) {{ case 0: {first} case 2: {second} break; case 3: ++Sum; }}"
    return f"if ({condition}) {first}" + (f" else {second}" if kind == "else" else "")


def block(rng, depth, in_loop):
    return "{ " + " ".join(statement(rng, depth, in_loop) for _ in range(rng.randint(1, 2))) + " }"


def launch(rng):
    while True:
        threads = rng.choice(BLOCKS)
        grid = rng.choice([1, 2, 3, 8, 13, 64]), rng.choice([1, 1, 2, 5]), rng.choice([1, 1, 3])
        if math.prod(grid + threads) <= MOST_ITEMS:
            return grid, threads


def case(rng, name):
    """Gives a kernel, and its entry in the table of cases."""
    grid, threads = launch(rng)
    statements = [statement(rng, 2, False) for _ in range(3)]
    if rng.random() < 0.2:
        whole_warps = math.prod(threads) % 32 == 0
        statements.insert(0, rng.choice(SHOWS_BLOCKS + SHOWS_WARPS * 2 * whole_warps))
    elif threads[0] <= 32 and threads[0] == math.prod(threads):
        statements.insert(0, rng.choice(IN_SMALL_BLOCKS))
    width = max(1, grid[0] * threads[0] - rng.choice([0, 0, 1, 4, 7, 40]))
    sizes = rng.choice([1, 3, 6]), width, rng.choice([0, 0, 0, 1])
    entry = f'{{"{name}", {name}, dim3{grid}, dim3{threads}, {", ".join(map(str, sizes))}}}'
    return KERNEL.format(name=name, body="\n  ".join(statements)), entry


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--kernels", type=int, required=True)
    options = parser.parse_args()
    rng = random.Random(options.seed)
    cases, tuned = [], {}
    for name in (f"generated{number}" for number in range(options.kernels)):
        cases.append(case(rng, name))
        tuned[name] = {"Geometry": rng.choice(NEW_BLOCKS) + rng.choice(PATCHES)}
        # Tuning is the first or the second variable. One guess of its Limit is wrong.
        limit = rng.choice([3, 3, 0])
        guesses = [[index, *guess] for index in (0, 1) for guess in ([0, 4, limit], [8, 4, 3])]
        tuned[name]["Constants"] = guesses[: rng.choice([0, 4])]
    Path("tuned.json").write_text(json.dumps(tuned, indent=1))
    print('#include "Geometries.h"', *(text for text, _ in cases), sep="\n\n")
    print("\nconst Case Cases[] = {", *(f"  {entry}," for _, entry in cases), "};", sep="\n")
    print("int main() { return runAll(Cases); }")


if __name__ == "__main__":
    main()
