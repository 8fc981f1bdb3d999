#!/usr/bin/env python3
"""Measures Proteus beside nvcc, Clang and NVRTC on a GPU.

Writes results.json, chart.svg and log.txt. Exits with 1 if a build failed, a
result was wrong or a kernel was not specialized; a missed target is only shown.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from builder import Builder, Tools
from chart import chart
from figures import figure_table, figures, kernel_table
from process import Journal
from runner import Runner
from sections import GROUPS, SECTIONS, Session
from suite import APPLICATION, KERNELS, SMALL, WAYS


def subset_of(names: Iterable[str], groups: dict[str, list[str]]) -> Callable[[str], list[str]]:
    choices = list(names)

    def subset(text: str) -> list[str]:
        chosen = {name for word in text.split(",") for name in groups.get(word, [word])}
        if unknown := sorted(chosen.difference(choices)):
            known = ", ".join([*choices, *groups])
            raise argparse.ArgumentTypeError(f"no '{unknown[0]}'; choose from {known}")
        return [name for name in choices if name in chosen]

    return subset


def setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError(f"'{text}' is not NAME=VALUE")
    return name, value


def absolute(text: str) -> Path:
    return Path(text).resolve()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--prefix", type=absolute, help="the Proteus install or build tree to measure")
    add("--output", type=absolute, default="gpu-benchmark", help="default: %(default)s")
    for flag, names, groups in (
        ("--sections", SECTIONS, GROUPS),
        ("--kernels", KERNELS, {"small": list(SMALL), "application": list(APPLICATION)}),
        ("--ways", WAYS, {}),
    ):
        words = f"comma-separated, of {', '.join([*names, *groups])}; default: all"
        add(flag, type=subset_of(names, groups), default=list(names), help=words)
    add("--env", type=setting, action="append", default=[], help="NAME=VALUE for Proteus's runs")
    add("--repeats", type=int, default=2, help="of whole-process timings; default: %(default)s")
    add("--work", type=absolute, help="keep the builds here, and reuse those that are up to date")
    add("--cuda", type=absolute, default=os.environ.get("CUDA_HOME"), help="default: $CUDA_HOME")
    add("--clang", default="clang++-22", help="default: %(default)s")
    add("--arch", help="such as sm_90; default: that of the first GPU")
    add("--from-json", type=absolute, help="measure nothing; show and draw these saved results")
    options = parser.parse_args()
    if options.from_json:
        if not options.from_json.is_file():
            parser.error(f"there is no file {options.from_json}")
        return options
    if not options.prefix:
        parser.error("name a Proteus install with --prefix")
    if not options.cuda:
        if not (nvcc := shutil.which("nvcc")):
            parser.error("no CUDA toolkit was found; name one with --cuda or CUDA_HOME")
        options.cuda = absolute(nvcc).parent.parent
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    return options


def find_gpu(journal: Journal) -> tuple[str, str]:
    query = ["nvidia-smi", "--id=0", "--query-gpu=name,compute_cap", "--format=csv,noheader"]
    outcome = journal.execute(query)
    if outcome.status:
        sys.exit(f"this benchmark needs a GPU, and nvidia-smi gave {outcome.complaint()}")
    name, _, capability = outcome.output.strip().rpartition(", ")
    return name, "sm_" + capability.replace(".", "")


def save(results: dict[str, Any], folder: Path) -> None:
    results["figures"] = [asdict(figure) | {"met": figure.met} for figure in figures(results)]
    (folder / "results.json").write_text(json.dumps(results, indent=1) + "\n")


def measure(options: argparse.Namespace, work: Path) -> dict[str, Any]:
    journal = Journal(options.output / "log.txt", work)
    gpu, arch = find_gpu(journal)
    tools = Tools(options.prefix, options.cuda, options.clang, options.arch or arch)
    builder = Builder(tools, options.kernels, work / "build", journal)
    runner = Runner(builder, journal, work, dict(options.env))
    results = {"gpu": gpu, "arch": tools.arch, "environment": dict(options.env)}
    results |= {"problems": journal.problems, "reports": runner.reports}
    session = Session(builder, runner, journal, options.ways, options.repeats, results)

    start = time.monotonic()
    builder.build(p for name in options.sections for p in SECTIONS[name].programs(options.ways))
    print(f"built after {time.monotonic() - start:.0f} s", file=sys.stderr)
    for name in options.sections:
        try:
            SECTIONS[name].measure(session)
        except (KeyError, ValueError, OSError):
            journal.problem(f"section {name} stopped: {traceback.format_exc()}")
        save(results, options.output)
        print(f"{name} done after {time.monotonic() - start:.0f} s", file=sys.stderr)
    return results


def main() -> int:
    options = parse_arguments()
    options.output.mkdir(parents=True, exist_ok=True)
    if options.from_json:
        results = json.loads(options.from_json.read_text())
    elif options.work:
        options.work.mkdir(parents=True, exist_ok=True)
        results = measure(options, options.work)
    else:
        with tempfile.TemporaryDirectory() as work:
            results = measure(options, Path(work))

    if drawing := chart(results):
        (options.output / "chart.svg").write_text(drawing, encoding="utf-8")
    problems = "\n".join(f"problem: {text.splitlines()[0]}" for text in results["problems"])
    parts = (results["gpu"], kernel_table(results), figure_table(results), problems)
    print("\n\n".join(part for part in parts if part))
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
