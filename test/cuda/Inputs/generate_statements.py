"""Prints a CUDA program of small random kernels, for Statements.h to run.

Half of the statements move aggregates between memory spaces. The others compute with fixed
values at the edges of their types, and each of those stores its result in a row of its own.
"""

import argparse
import random

INFINITY, NAN = "__builtin_inf()", '__builtin_nan("")'
FLOATS = ["0.0", "-0.0", "1", "-1", "0.5", "-1.5", "3", "0.1", "255.5", "65536", "-40000", "1e-40"]
FLOATS += ["0x1p31", "-0x1p31", "0x1p32", "0x1p63", "0x1p64", "-1e30", "__FLT_MAX__"]
FLOATS += [INFINITY, f"-{INFINITY}", NAN]
INTEGERS = [0, 0, 1, -1, 2, 3, 7, -8, 31, 32, 33, 63, 64, 255, 1000, 2**31 - 1, -(2**31)]
LONGS = [*INTEGERS, 2**32, 2**32 + 1, 2**63 - 1, -(2**63) + 1, 2**63]
WIDE_TYPES = ["int", "unsigned", "long", "unsigned long"]
NARROW_TYPES = ["short", "unsigned short", "signed char", "unsigned char"]
BLOCKS = [(1, 1, 1), (32, 1, 1), (64, 1, 1), (33, 1, 1), (8, 4, 1), (4, 2, 2)]
GRIDS = [(1, 1, 1), (2, 1, 1), (3, 1, 1), (2, 2, 1)]
FIELDS = ["", "", "", ".Words", ".Words", ".Quad", ".Pair", ".Bytes"]
PAIRS = ["A + Own", "B + Own", "Local"]

# A declaration goes into the kernels whose statements have its name. The last three also
# give a statement that shows what became of the variable.
DECLARATIONS = {
    "Loaded": ("unsigned Loaded = A[Own].Quad.z;", ""),
    "Mine": ("Record Mine = {}; Mine.Words.Word[T % 8] = Sum;", "Sum += digest(Mine);"),
    "Local": ("Record Local[2] = {B[Own + 1]};", "Sum += digest(Local[T % 2]);"),
    "Shared": (
        "__shared__ Record Shared[64]; Shared[Lane] = E.C[Own];",
        "Sum += digest(Shared[Lane]);",
    ),
}
PROLOGUE = """unsigned Lanes = blockDim.x * blockDim.y * blockDim.z;
  unsigned Lane = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  unsigned T = (blockIdx.y * gridDim.x + blockIdx.x) * Lanes + Lane, Own = T * Stride, Sum = T;"""
WITH_ARGUMENTS = """__global__ JIT(1, 2, 3, 4, 5, 6, 7) void {name}(int N, int I, unsigned U,
    float F, long L, double D, Values S, Record *A, Record *B, Extra E) {{
  {body}
}}"""
WITH_CAPTURES = """void {name}(dim3 Grid, dim3 Block, Values V, Values S, Record *A,
    Record *B, Extra E) {{
  closure<<<Grid, Block>>>([=, {captures}] __device__ {{
  {body}
  }});
}}"""


class Memory:
    """Makes statements in which a thread touches only its own records, or waits at barriers."""

    def __init__(self, rng):
        self.rng = rng

    def record(self, written=True):
        rng = self.rng
        slot = rng.choice(["Own", "Own", "Own + 1", "Own + Sum % 2"])
        places = [f"{pointer}[{slot}]" for pointer in ("A", "A", "B", "B", "E.C")]
        places += ["Mine", "Mine", "Shared[Lane]", rng.choice(["Local[1]", "Local[Sum % 2]"])]
        hidden = [f"Variable[{slot}]", f"(*E.Table)[{slot}]", "(Sum & 4 ? Mine : A[Own])"]
        hidden += [f"(Sum & 2 ? A : B)[{slot}]", "(Sum & 8 ? Shared[Lane] : B[Own])"]
        hidden += ["(*Array{{&Mine, &Shared[Lane], &A[Own]}}.At[Sum % 3])"]
        if not written:
            hidden += ["Constant[1]", "Constant[Sum % 2]"]
        return rng.choice([*places, rng.choice(hidden)])

    def word(self, written=True):
        index = self.rng.choice(["0", "5", "N", "Sum % 8"])
        field = self.rng.choice([f"Words.Word[{index}]", f"Words.Word[{index}]", "Quad.x"])
        return f"{self.record(written)}.{field}"

    def aggregate(self):
        rng = self.rng
        field = rng.choice(FIELDS)
        target, other, source = self.record(), self.record(), self.record(written=False)
        return rng.choice(
            [
                *[f"{target}{field} = {source}{field};"] * 5,
                f"{target}{field} = {{}};",
                f"{target}.Words = E.Given;",
                f"__builtin_memmove({rng.choice(PAIRS)}, {rng.choice(PAIRS)}, 2 * sizeof(Record));",
                f"exchange({target}{field}, {other}{field});",
                f"copy(&{target}{field}, &{source}{field});",
                f"{target} = stirred({source}, Sum);",
                f"memset(&{target}.Words, Sum, 4 * N);",
                f"__builtin_memmove({target}.Words.Word + 1, &{source}.Words, 4 * N);",
                f"{{ uint4 V = {source}.Quad; {target}.Quad = {{V.w, V.x + Sum, V.y, V.z}}; }}",
            ]
        )

    def scalar(self):
        rng = self.rng
        target, source = self.word(), self.word(written=False)
        own = rng.choice(["A[Own]", "B[Own]", "Shared[Lane]", "Variable[Own]"]) + ".Quad.x"
        neighbour = "(Lane + 1) % Lanes"
        theirs = rng.choice([f"Shared[{neighbour}]", f"A[(T - Lane + {neighbour}) * Stride]"])
        return rng.choice(
            [
                f"{target} += {source} ^ Sum;",
                f"Sum = Sum * 31 + {source};",
                f"{self.record()}.Bytes.z = {source};",
                f"{self.record()}.Halves[Sum % 2] = {source};",
                f"for (int K = 0; K < N; ++K) {self.record()}.Words.Word[K] += {source};",
                f"for (unsigned K = 0; K < Lanes; ++K) if (T % 3) Sum = Sum * 31 + {source} + K;",
                f"for (unsigned K = 0; K < Lanes + N; ++K) if (T > N) {target} += {source} ^ K;",
                f"Sum += fold({self.record(written=False)}.Words, N);",
                f"Sum += atomic{rng.choice(['Add', 'Exch', 'Min', 'Inc'])}(&{own}, {source});",
                f"Sum += atomicCAS(&{own}, {source}, Sum);",
                f"atomicAdd(&E.Counters[Sum % Counters], {source});",
                f"__syncthreads(); Sum += digest({theirs}); __syncthreads();",
            ]
        )

    def statement(self):
        if self.rng.random() < 0.4:
            return self.scalar()
        return self.rng.choice(["", "", "", "if (Sum & 1) "]) + self.aggregate()


class Edges:
    """Makes expressions whose operands are known at once, or only after folding or unrolling.

    No operand shows its edge at build time, where Clang itself would treat it as undefined.
    Nor is N one: Clang would conclude that it is not zero, and skip the test of a loop.
    """

    def __init__(self, rng, in_loop):
        self.rng = rng
        self.in_loop = in_loop

    def integer(self):
        plain = ["I", "U", "L", "S.N", "S.I", "S.U", "S.L"]
        folded = ["U - S.U", "I & S.I", "S.N - 1U", "L >> 32", "blockDim.x", "blockDim.y - 1"]
        folded += ["gridDim.y - 1", "threadIdx.z", "T & U"]
        if self.in_loop and self.rng.random() < 0.7:
            return self.rng.choice(["K - S.N", "K * S.U", "U + K"])
        return self.rng.choice(self.rng.choice([plain, plain, folded]))

    def real(self):
        plain = ["F", "D", "S.F", "S.D"]
        folded = ["F / S.F", "D * S.D", "-F", "float(D)", "L * 0.5", "1.0f / (blockDim.y - 1)"]
        folded += ["T & 1 ? F : S.F"]
        if self.in_loop and self.rng.random() < 0.7:
            return self.rng.choice(["F * K", "D / K"])
        return self.rng.choice(self.rng.choice([plain, plain, folded]))

    def operand(self):
        return self.rng.choice(["Loaded", "T", "Loaded * 0x100000001UL", self.integer()])

    def conversion(self):
        kind = self.rng.choice(WIDE_TYPES * 3 + NARROW_TYPES)
        rounded = self.rng.choice(["", "", "", "floor", "rint", "ceil"])
        return f"({kind}){rounded}({self.real()})"

    def shift(self):
        kind, direction = self.rng.choice(WIDE_TYPES), self.rng.choice(["<<", ">>"])
        return f"({kind})({self.operand()}) {direction} ({self.integer()})"

    def division(self):
        """CUDA leaves the quotient by zero unspecified, so that one is multiplied by zero."""
        kind, operator = self.rng.choice(WIDE_TYPES), self.rng.choice("/%")
        divisor = f"({kind})({self.integer()})"
        return f"T + ({kind})({self.operand()}) {operator} {divisor} * oneUnlessZero({divisor})"

    def arithmetic(self):
        """Each has one correctly rounded operation, so nothing can be fused."""
        kind = self.rng.choice(["float", "float", "double"])
        left = self.rng.choice(["__uint_as_float(Loaded)", "T", self.real()])
        operands = f"{kind}({left})", f"{kind}({self.real()})"
        form = self.rng.choice(
            ["{} / {}", "{} / {}", "{} * {}", "fmod({}, {})", "fmin({}, {}) + 0"]
        )
        return f"bits({form.format(*operands)})"

    def quotients(self):
        """They share a divisor that is not fixed."""
        dividends = self.real(), "T", "__uint_as_float(Loaded * 77)"
        return " ^ ".join(f"bits(float({top}) / __uint_as_float(Loaded))" for top in dividends)

    def library(self):
        whole = f"{self.rng.choice(['abs', '__clz', '__ffs', '__brev'])}(int({self.integer()}))"
        rounding = self.rng.choice(["__float2int_rn", "__float2uint_rz", "__double2ll_rd", "lrint"])
        return self.rng.choice([whole, f"{rounding}({self.real()})"])

    def statement(self, row):
        forms = [self.conversion, self.shift, self.division] * 2 + [self.arithmetic, self.library]
        forms += [self.quotients] * (self.rng.random() < 0.3)
        value, result = self.rng.choice(forms)(), f"E.Out[{row} * MostThreads + T]"
        if self.in_loop:
            return f"for (int K = 0; K < N; ++K) {result} = {result} * 31 + ({value});"
        return f"{result} = {value};"


def body(rng, count):
    share = rng.choice([0, 0, 0.5, 1, 1])
    statements = [
        Memory(rng).statement()
        if rng.random() < share
        else Edges(rng, in_loop=rng.random() < 0.15).statement(row)
        for row in range(1, count + 1)
    ]
    used = [pair for name, pair in DECLARATIONS.items() if name in " ".join(statements)]
    first, last = [pair[0] for pair in used], [pair[1] for pair in used if pair[1]]
    return "\n  ".join([PROLOGUE, *first, *statements, *last, "E.Out[T] = Sum;"])


def braces(*parts):
    return "{" + ", ".join(map(str, parts)) + "}"


def values(rng):
    return braces(
        rng.choice([0, 1, 3, 4, 7]),
        f"int({rng.choice(INTEGERS)})",
        f"unsigned({rng.choice(INTEGERS)})",
        f"float({rng.choice(FLOATS)})",
        f"long({rng.choice(LONGS) % 2**64}UL)",
        f"double({rng.choice([*FLOATS, '1e300', '-1e300'])})",
    )


def case(rng, name, count):
    """Gives a kernel, and its entry in the table of cases."""
    grid, block = rng.choice(GRIDS), rng.choice(BLOCKS)
    apart = rng.random() < 0.7
    places = [braces(own if apart else rng.randrange(3), rng.randrange(3)) for own in (0, 1, 2, 0)]
    if rng.random() < 0.1:
        captures = ", ".join(f"{field} = proteus::jit_variable(V.{field})" for field in "NIUFLD")
        text = WITH_CAPTURES.format(name=name, captures=captures, body=body(rng, count))
        functions = "nullptr", name
    else:
        text = WITH_ARGUMENTS.format(name=name, body=body(rng, count))
        functions = name, "nullptr"
    shape = braces(*grid), braces(*block)
    return text, braces(f'"{name}"', *functions, *shape, values(rng), values(rng), *places)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--kernels", type=int, required=True)
    parser.add_argument("--statements", type=int, default=4, choices=range(1, 100), metavar="N")
    options = parser.parse_args()
    rng = random.Random(options.seed)
    cases = [
        case(rng, f"generated{number}", options.statements) for number in range(options.kernels)
    ]
    print('#include "Statements.h"', *(text for text, _ in cases), sep="\n\n")
    print("\nconst Case Cases[] = {", *(f"  {entry}," for _, entry in cases), "};", sep="\n")
    print("int main() { return runAll(Cases); }")


if __name__ == "__main__":
    main()
