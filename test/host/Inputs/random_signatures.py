"""Writes a program of annotated functions with random signatures, selections and values.

    random_signatures.py SEED FUNCTIONS PROGRAM.cpp CHECKS

The program prints a hash of what each call received and returned, for comparing two builds. CHECKS
gets FileCheck lines with the number of variants that each function must have: one for each
distinct set of selected values, whatever the other arguments and the padding hold.
"""

import random
import sys
from dataclasses import dataclass
from pathlib import Path

CALLS = 5

# Each type's values differ from one another, some only in their highest or lowest bits.
SCALARS = {
    "bool": ["false", "true"],
    "signed char": ["0", "-128", "127"],
    "unsigned char": ["1", "128", "255"],
    "short": ["-1", "255", "-32768"],
    "unsigned short": ["0", "256", "65535"],
    "int": ["0", "-1", "65535", "2147483647"],
    "unsigned": ["7", "0x80000007"],
    "long": ["-1", "0xffffffffL", "1L << 62"],
    "__int128": ["1", "(__int128(1) << 100) + 1", "-1"],
    "float": ["0.0F", "-0.0F", "1e-40F", "__builtin_inff()"],
    "double": ["0.1", "0x1.999999999999bp-4", '__builtin_nan("5")'],
    "long double": ["1.0L", "1 + 0x1p-63L", "-1.0L"],
    "Colour": ["Colour::Red", "Colour::Blue"],
    "const char *": ["nullptr", "Text", "Text + 3"],
}
BIT_FIELD_VALUES = ["0", "1", "5"]

PRELUDE = """\
#include <proteus/JitInterface.h>
#include <stdio.h>
#include <string.h>

enum class Colour : short { Red = -2, Blue = 300 };
const char Text[] = "abcdef";
unsigned long Hash;
void (*volatile Unknown)() = [] {};

template <typename T> void absorb(T Value) {
  unsigned char Bytes[sizeof(T)];
  memcpy(Bytes, &Value, sizeof(T));
  for (unsigned I = 0; I < (__is_same(T, long double) ? 10 : sizeof(T)); ++I)
    Hash = (Hash ^ Bytes[I]) * 1099511628211UL;
}
void absorb(const char *Value) { absorb(Value ? *Value : '-'); }
"""


@dataclass
class Type:
    name: str
    # The scalars inside: how to reach each from an object, and its possible values.
    leaves: list[tuple[str, list[str]]]

    def random_value(self, rng):
        return tuple(rng.choice(values) for _, values in self.leaves)

    def absorb(self, variable):
        return "".join(f" absorb({variable}{path});" for path, _ in self.leaves)

    def define(self, variable, value, padding):
        text = f"{self.name} {variable}; memset(&{variable}, {padding}, sizeof {variable});"
        for (path, _), literal in zip(self.leaves, value, strict=True):
            text += f" {variable}{path} = {literal};"
        return text


class Generator:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.declarations = [PRELUDE]
        self.statements = []
        self.checks = []

    def random_type(self, depth=0):
        if depth == 2 or self.rng.random() < 0.6:
            name = self.rng.choice(list(SCALARS))
            return Type(name, [("", SCALARS[name])])
        fields, leaves = "", []
        for index in range(self.rng.choice([0, 1, 2, 2, 3, 4])):
            field = f"F{index}"
            shape = self.rng.random()
            if shape < 0.15:
                fields += f" unsigned {field} : {self.rng.randint(3, 20)};"
                leaves.append((f".{field}", BIT_FIELD_VALUES))
                continue
            inner = self.random_type(depth + 1)
            fields += f" {inner.name} {field}{'[2]' if shape < 0.3 else ''};"
            for element in ["[0]", "[1]"] if shape < 0.3 else [""]:
                leaves += [(f".{field}{element}{path}", values) for path, values in inner.leaves]
        name = f"S{len(self.declarations)}"
        self.declarations.append(f"struct {name} {{{fields} }};")
        return Type(name, leaves)

    def add_function(self, name):
        rng = self.rng
        types = [self.random_type() for _ in range(rng.randint(1, 12))]
        selected = [index for index in range(len(types)) if rng.random() < 0.4]
        result = self.random_type()
        is_member = rng.random() < 0.3
        self.declare(name, types, selected, result, is_member)

        choices = [{index: types[index].random_value(rng) for index in selected} for _ in range(3)]
        used = [rng.choice(choices) for _ in range(CALLS)]
        for fixed in used:
            self.call(f"Holder{name}().{name}" if is_member else name, types, fixed, result)
        variants = len({tuple(fixed.values()) for fixed in used})
        self.checks.append(
            f"CHECK-DAG: {name}({{{{.*}}}} calls={CALLS} specialized={CALLS} variants={variants} "
        )

    def declare(self, name, types, selected, result, is_member):
        rng = self.rng
        annotation, body, parameters = ['"jit"'], "", []
        for index, kind in enumerate(types):
            is_struct = kind.name not in SCALARS
            by_reference = "*" not in kind.name and rng.random() < 0.2
            parameters.append(f"{kind.name} {'const &' if by_reference else ''}P{index}")
            if index in selected:
                position = index + 1 + is_member
                way = rng.choice([str(position), f'"P{index}"', f'R"({{"arg":{position}}})"', None])
                if way:
                    annotation.append(way)
                else:
                    marker = "jit_object" if is_struct or by_reference else "jit_arg"
                    body += f" proteus::{marker}(P{index});"
            body += kind.absorb(f"P{index}")
        # A function that calls unknown code passes its arguments on to a copy of its body.
        body += " Unknown();" if rng.random() < 0.5 else ""
        body += f" {result.define('R', result.random_value(rng), 0)} return R;"
        function = (
            f"[[clang::annotate({', '.join(annotation)})]]\n"
            f"{result.name} {name}({', '.join(parameters)}) {{{body} }}"
        )
        self.declarations.append(
            f"struct Holder{name} {{ {function} }};" if is_member else function
        )

    def call(self, callee, types, fixed, result):
        text = ""
        for index, kind in enumerate(types):
            value = fixed[index] if index in fixed else kind.random_value(self.rng)
            text += kind.define(f"A{index}", value, self.rng.randrange(256)) + " "
        arguments = ", ".join(f"A{index}" for index in range(len(types)))
        text += f"auto R = {callee}({arguments});{result.absorb('R')}"
        self.statements.append(f'  [] {{ {text} printf("{callee} %lx\\n", Hash); }}();')

    def program(self):
        return "\n".join([*self.declarations, "int main() {", *self.statements, "}", ""])


def main(seed, count, program, checks):
    generator = Generator(int(seed))
    for index in range(int(count)):
        generator.add_function(f"function{index}")
    Path(program).write_text(generator.program())
    Path(checks).write_text("\n".join(generator.checks) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
