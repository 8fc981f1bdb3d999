#!/usr/bin/env python3
"""Measures Proteus on host functions, each figure beside the plain build in the same run."""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
KERNELS = ("convolution", "matrices", "stencil", "evaluator")

Values = dict[str, float]
ByBuild = dict[str, Values]


class BenchmarkError(Exception):
    pass


class Bench:
    """Builds and runs the programs in a scratch folder, which also holds their cache."""

    def __init__(self, prefix: Path, folder: Path, rounds: int) -> None:
        self.folder = folder
        self.rounds = rounds
        self.common_flags = ["-O3", "-pthread", f"-I{prefix}/include"]
        lib = prefix / "lib"
        plugin = f"-fpass-plugin={lib}/libProteusPass.so"
        self.flags = {
            "plain": [],
            "native": ["-march=native"],
            "proteus": [plugin, f"-L{lib}", f"-Wl,-rpath,{lib}", "-lproteus"],
        }

    def output_of(self, command: list[str], **environment: str) -> str:
        result = subprocess.run(
            command,
            cwd=self.folder,
            env={**os.environ, "PROTEUS_STRICT": "1", **environment},
            capture_output=True,
            text=True,
        )
        if result.returncode:
            raise BenchmarkError(f"{' '.join(command)} failed:\n{result.stderr}")
        return result.stdout

    def compile(self, name: str, build: str) -> str:
        program = f"./{name}-{build}"
        source = str(HERE / f"{name}.cpp")
        self.output_of(
            ["clang++-22", *self.common_flags, source, *self.flags[build], "-o", program]
        )
        return program

    def warm_up(self, program: str) -> list[str]:
        """Fills the cache and makes sure that specialized code ran. Returns the report's advice."""
        report = self.folder / "report.json"
        self.output_of([program], PROTEUS_REPORT=str(report))
        functions = json.loads(report.read_text())["functions"]
        if not any(function["specialized_calls"] for function in functions):
            raise BenchmarkError(f"{program} ran no specialized code")
        return [sentence for function in functions for sentence in function.get("advice", [])]

    def medians(self, commands: Mapping[str, list[str]]) -> ByBuild:
        """Runs the builds in turn, so that a drifting machine affects them alike."""
        samples: dict[str, dict[str, list[float]]] = {build: {} for build in commands}
        for _ in range(self.rounds):
            for build, command in commands.items():
                for line in self.output_of(command).splitlines():
                    name, value = line.split()
                    samples[build].setdefault(name, []).append(float(value))
        return {
            build: {name: statistics.median(values) for name, values in named.items()}
            for build, named in samples.items()
        }

    def compare(self, name: str, *other_builds: str) -> tuple[ByBuild, list[str]]:
        programs = {
            build: self.compile(name, build) for build in ("plain", "proteus", *other_builds)
        }
        advice = self.warm_up(programs["proteus"])
        results = self.medians({build: [program] for build, program in programs.items()})
        expected = results["plain"]["checksum"]
        for build, values in results.items():
            # Only -march=native may change the bits, by fusing multiply-adds.
            tolerance = 1e-5 if build == "native" else 0
            if not math.isclose(values.pop("checksum"), expected, rel_tol=tolerance):
                raise BenchmarkError(f"{name}: the {build} build gives another result")
        return results, advice

    def start_up(self) -> ByBuild:
        spawn = self.compile("spawn", "plain")
        programs = {build: self.compile("one_call", build) for build in ("plain", "proteus")}
        self.warm_up(programs["proteus"])
        return self.medians({build: [spawn, program] for build, program in programs.items()})


def cpu_name() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next(line.split(":")[1].strip() for line in lines if line.startswith("model name"))


def measure(bench: Bench) -> dict[str, Any]:
    forall, advice = bench.compare("forall")
    return {
        "cpu": cpu_name(),
        "call": bench.compare("call")[0],
        "forall": forall,
        "forall_advice": advice,
        "start_up": bench.start_up(),
        "kernels": {name: bench.compare(name, "native")[0] for name in KERNELS},
    }


def print_costs(figures: Mapping[str, Any]) -> None:
    print(f"{'Cost':<44}{'plain':>10}{'Proteus':>10}{'ratio':>8}")
    for label, program, name in (
        ("Warm call, one thread (ns)", "call", "one_thread_ns"),
        ("Warm call, two threads (ns)", "call", "two_threads_ns"),
        ("Per-element lambda, 65,536 elements (ms)", "forall", "ms"),
        ("Process with one call, warm cache (ms)", "start_up", "ms"),
        ("Its peak memory (MB)", "start_up", "megabytes"),
    ):
        plain, proteus = (figures[program][build][name] for build in ("plain", "proteus"))
        print(f"{label:<44}{plain:>10.3f}{proteus:>10.3f}{proteus / plain:>8.2f}")
    for sentence in figures["forall_advice"]:
        print(f"The report advises, for the lambda: {sentence}")


def print_kernels(kernels: Mapping[str, ByBuild]) -> None:
    header = ("-O3", "native", "Proteus", "native/-O3", "Proteus/-O3")
    print(f"{'Kernel (ms, then speed-up)':<28}" + "".join(f"{title:>13}" for title in header))
    speed_ups = []
    for name, builds in kernels.items():
        plain, native, proteus = (builds[build]["ms"] for build in ("plain", "native", "proteus"))
        speed_ups.append((plain / native, plain / proteus))
        print(
            f"{name:<28}{plain:>13.3f}{native:>13.3f}{proteus:>13.3f}"
            f"{plain / native:>13.2f}{plain / proteus:>13.2f}"
        )
    means = (statistics.geometric_mean(column) for column in zip(*speed_ups, strict=True))
    print(f"{'geometric mean':<67}" + "".join(f"{mean:>13.2f}" for mean in means))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--prefix", type=Path, default=HERE.parents[2] / "build", help="an install or a build tree"
    )
    parser.add_argument("--rounds", type=int, default=5, help="runs of each program (default 5)")
    parser.add_argument("--json", type=Path, help="also write the figures to this file")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not (options.prefix / "lib/libProteusPass.so").exists():
        parser.error(f"{options.prefix} holds no Proteus: build it, or name one with --prefix")

    try:
        with tempfile.TemporaryDirectory() as folder:
            figures = measure(Bench(options.prefix.resolve(), Path(folder), options.rounds))
    except (BenchmarkError, OSError) as error:
        print(error, file=sys.stderr)
        return 1

    print(f"{figures['cpu']}, medians of {options.rounds} runs\n")
    print_costs(figures)
    print()
    print_kernels(figures["kernels"])
    if options.json:
        options.json.write_text(json.dumps(figures, indent=2) + "\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
