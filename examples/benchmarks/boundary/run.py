#!/usr/bin/env python3
"""Measures what `proteus run` costs a program that gains nothing from it. Needs nvcc and a GPU."""

import argparse
import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
PARTS = 20


def nvcc(*arguments: object) -> None:
    subprocess.run(["nvcc", "-O2", "-std=c++17", *map(str, arguments)], check=True)


def build(folder: Path, arch: str) -> None:
    without_ptx = f"-gencode=arch={arch.replace('sm', 'compute')},code={arch}"
    objects = [folder / f"{part}.o" for part in range(PARTS)]
    commands = [
        (f"-arch={arch}", HERE / "launches.cu", "-o", folder / "with-ptx"),
        (without_ptx, HERE / "launches.cu", "-o", folder / "without-ptx"),
        *(
            (f"-arch={arch}", f"-DPART={part}", "-c", HERE / "kernels.cu", "-o", path)
            for part, path in enumerate(objects)
        ),
    ]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda command: nvcc(*command), commands))
    nvcc(f"-arch={arch}", HERE / "kernels.cu", *objects, "-o", folder / "kernels")


def numbers(command: list[object], folder: Path) -> list[float]:
    done = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, check=True)
    return [float(word) for word in done.stdout.split()]


def medians(runs: list[list[float]]) -> list[float]:
    return [statistics.median(row) for row in zip(*runs, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prefix", type=Path, required=True, help="an install or a build tree")
    parser.add_argument("--arch", default="sm_90")
    parser.add_argument("--rounds", type=int, default=15, help="the starts to time")
    options = parser.parse_args()
    proteus = options.prefix.resolve() / "bin/proteus"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        build(folder, options.arch)
        run = [proteus, "run", "--"]
        # With batching, even the driver's own functions lead through Proteus.
        for label, batch, program in (
            ("without PTX", 0, "./without-ptx"),
            ("too short for a variant", 0, "./with-ptx"),
            ("batched", 1, "./with-ptx"),
        ):
            command = ["env", f"PROTEUS_BATCH={batch}", *run, program]
            seen, direct = medians([numbers(command, folder) for _ in range(3)])
            print(f"launch, {label}: {direct:.0f} ns, then {seen:.0f} ns: {seen / direct:.3f}")
        alone, under = [], []
        for _ in range(options.rounds):
            alone.append(numbers(["./kernels"], folder))
            under.append(numbers([*run, "./kernels"], folder))
        for unit, old, new in zip(("ms", "MB"), medians(alone), medians(under), strict=True):
            print(f"start with 10,000 kernels: {old:.1f} {unit}, {new - old:+.1f} {unit}")


if __name__ == "__main__":
    main()
