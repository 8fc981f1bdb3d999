"""Prints a CUDA program of random kernels, for Layouts.h to run."""

import argparse
import random

PARAMETERS = "int N, int Free, unsigned *A, unsigned *B, Extra E"
CALLS = {
    "One": "{call}(0, N, Free, A, B, E);",
    "Apart": "{call}((blockIdx.x * blockDim.x + threadIdx.x) * SlabStride, N, Free, A, B, E);",
    "InTurn": """for (unsigned Turn = 0; Turn < blockDim.x; ++Turn) {{
    if (threadIdx.x == Turn)
      {call}(threadIdx.x * TurnStride, N, Free, A, B, E);
    __syncthreads();
  }}""",
}


class Generator:
    """Makes one body. With N at most 6, every index lies in [-4, 12).

    A plain body has only accesses whose range can be bounded, so it invites the
    most optimization. A wild one also hides its pointers and indexes.
    """

    def __init__(self, rng, wild):
        self.rng = rng
        self.wild = wild

    def choose(self, plain, wild):
        return self.rng.choice(wild if self.wild and self.rng.random() < 0.3 else plain)

    def pointer(self):
        hidden = ["(*E.Table)", "(Sum & 1 ? A : B)", "((unsigned *)((size_t)E.C & ~size_t{3}))"]
        return self.choose(["A", "B", "E.C"], hidden)

    def element(self, in_loop):
        plain = [str(self.rng.randrange(-4, 12)), "0"]
        if in_loop:
            plain += ["I", "I", "I + 1", "I - 4", "N - 1 - I", "2 * I"]
        return f"{self.pointer()}[First + ({self.choose(plain, ['Free', 'int(Sum % 8)'])})]"

    def statement(self, in_loop):
        target, left, right = (self.element(in_loop) for _ in range(3))
        plain = [
            f"{target} = {left} * 3 + {right};",
            f"{target} += {left} ^ Sum;",
            f"Sum = Sum * 31 + {left};",
            f"if ({left} & 4) {target} = Sum;",
            f"Sum += unsigned(Sum & 6 ? {left} / double(Sum & 6) : 1.0); {target} -= {right};",
            f"{{ double Root = int({left}); Sum += unsigned(Root > 0 ? sqrt(Root) : 2); }}",
        ]
        wild = [
            f"accumulate(&{target}, {left});",
            f"Sum += exchange(&{target}, {left});",
            f"((unsigned char *)&{target})[{self.rng.randrange(4)}] = {left};",
            f"*(volatile unsigned *)&{target} = {left} + 1;",
            f"{{ unsigned Copy[4]; memcpy(Copy, {self.pointer()} + First + 3, 16);"
            f" memcpy({self.pointer()} + First, Copy, 16); }}",
        ]
        return self.choose(plain, wild)

    def loop(self):
        inside = " ".join(self.statement(True) for _ in range(self.rng.randint(1, 3)))
        return f"for (int I = 0; I < N; ++I) {{ {inside} }}"

    def body(self):
        parts = [self.loop(), self.loop(), self.statement(False), self.statement(False)]
        self.rng.shuffle(parts)
        return "\n  ".join(["unsigned Sum = 1;", *parts, f"{self.element(False)} ^= Sum;"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--kernels", type=int, required=True)
    options = parser.parse_args()
    rng = random.Random(options.seed)

    print('#include "Layouts.h"')
    tests = []
    for number in range(options.kernels):
        mode = list(CALLS)[number % len(CALLS)]
        body, kernel = f"body{number}", f"generated{number}"
        print(f"\n__host__ __device__ void {body}(int First, {PARAMETERS}) {{")
        print(f"  {Generator(rng, wild=number % 2).body()}\n}}")
        print(f"__global__ JIT(1) void {kernel}({PARAMETERS}) {{")
        print(f"  {CALLS[mode].format(call=body)}\n}}")
        count = rng.choice([4, 4, 6])
        tests.append(f'  Random.test("{kernel}", {kernel}, {body}, Threads::{mode}, {count});')
    print(f"\nint main() {{\n  Layouts Random({options.seed});", *tests, sep="\n")
    print("  return Failed;\n}")


if __name__ == "__main__":
    main()
