"""Prints a CUDA program whose kernels read at random index expressions, in random loops.

The program compares each variant with the ahead-of-time kernel.
"""

import argparse
import itertools
import operator
import random

THREADS, BLOCK, N, REACH = 128, 64, 6, 1 << 20
# Bits, and whether it is signed.
TYPES = {"int": (32, True), "unsigned": (32, False), "long": (64, True), "uint8_t": (8, False)}
OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    ">>": operator.rshift,
    "/": lambda left, right: abs(left) // right * (-1 if left < 0 else 1),
    "%": lambda left, right: abs(left) % right * (-1 if left < 0 else 1),
}
LOOPS = [
    ("int I = 0; I < N; ++I", range(N)),
    ("int I = -2; I <= 2; ++I", range(-2, 3)),
    ("int I = 0; I < 12 * N; ++I", range(12 * N)),
    ("int I = threadIdx.x; I < 32 * N; I += blockDim.x", range(32 * N)),
    ("int I = threadIdx.x; I < 25 * N; I += blockDim.x", range(25 * N)),
    ("int K = 0; K < N; ++K) for (int I = K + 1; I < N; ++I", range(N)),
]
PROGRAM = """#include "Gpu.h"
#include <cstdint>
#include <proteus/JitInterface.h>
{kernels}
__global__ void fill(unsigned *In) {{
  unsigned At = blockIdx.x * blockDim.x + threadIdx.x;
  In[At] = At * 2654435761U ^ At >> 7;
}}
int main() {{
  unsigned *In = zeros<unsigned>(2 * {reach});
  fill<<<2 * {reach} / 256, 256>>>(In);
  for (auto *Kernel : {{{names}}}) {{
    unsigned *Sums = zeros<unsigned>(2);
    proteus::disable();
    Kernel<<<{threads} / {block}, {block}>>>({n}, In + {reach}, Sums);
    proteus::enable();
    Kernel<<<{threads} / {block}, {block}>>>({n}, In + {reach}, Sums + 1);
    SAME(load(Sums + 1), load(Sums));
    if (Failed)
      break;
  }}
  return Failed;
}}"""


def convert(value, kind):
    bits, signed = TYPES[kind]
    value %= 1 << bits
    return value - (1 << bits) if signed and value >> (bits - 1) else value


def expression(rng, points, depth):
    """Gives its text and its value at each (T, I). Raises OverflowError where C++ is undefined."""
    if depth == 0:
        leaf = rng.randrange(2)
        return "TI"[leaf], [point[leaf] for point in points]
    kind = rng.choice(["int", "int", "unsigned", "unsigned", "long", "uint8_t"])
    name = rng.choice([*OPERATORS, "+", "+", "+", "-", "*", "*"])
    left, lefts = expression(rng, points, rng.randrange(depth))
    if name in "+-" and rng.random() < 0.7:
        right, rights = expression(rng, points, depth - 1)
    else:
        constant = rng.choice([1, 3, N] if name == ">>" else [1, 3, N, 7, 8, 64, 200])
        right, rights = "N" if constant == N else str(constant), [constant] * len(points)
    pairs = zip(lefts, rights, strict=True)
    exact = [OPERATORS[name](convert(a, kind), convert(b, kind)) for a, b in pairs]
    values = [convert(value, kind) for value in exact]
    if TYPES[kind][1] and values != exact:
        raise OverflowError
    return f"{kind}({kind}({left}) {name} {kind}({right}))", values


def index(rng, points):
    while True:
        try:
            text, values = expression(rng, points, 3)
        except OverflowError:
            continue
        if max(map(abs, values)) < REACH - 8:
            return text


def kernel(rng, name):
    header, trips = rng.choice(LOOPS)
    points = list(itertools.product(range(THREADS), trips))
    reads = " ".join(f"Sum = Sum * 31 + In[{index(rng, points)}];" for _ in range(4))
    return f"""__global__ JIT(1) void {name}(int N, const unsigned *In, unsigned *Out) {{
  int T = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned Sum = T;
  for ({header}) {{ {reads} }}
  atomicAdd(Out, Sum * (2 * T + 1));
}}"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--kernels", type=int, required=True)
    options = parser.parse_args()
    rng = random.Random(options.seed)
    names = [f"generated{number}" for number in range(options.kernels)]
    kernels = "\n".join(kernel(rng, name) for name in names)
    sizes = {"threads": THREADS, "block": BLOCK, "n": N, "reach": REACH}
    print(PROGRAM.format(kernels=kernels, names=", ".join(names), **sizes))


if __name__ == "__main__":
    main()
