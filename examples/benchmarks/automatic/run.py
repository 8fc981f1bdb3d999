#!/usr/bin/env python3
"""Times whole runs of automatic builds, beside nvcc and an expert's annotations.

Exits with 1 if a build failed or a result was wrong; a missed target is only shown.
"""

import argparse
import ctypes
import json
import math
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
KINDS = {
    "queued-long": "launches",
    "queued-short": "launches",
    "one-launch": "launches",
    "changing-block": "launches",
    "many-kernels": "launches",
    "large-functor": "functors",
    "constant-functor": "functors",
    "fast-math": "math",
    "thrust": "library",
}
WAYS = ("nvcc", "annotated", "automatic")


def build_command(options: argparse.Namespace, source: str, way: str) -> list[str]:
    files = [str(HERE / f"{source}.cu"), "-o", str(options.work / f"{source}-{way}")]
    fast = source == "math"
    if way == "nvcc":
        flags = ["-O3", "-std=c++17", f"-arch={options.arch}", "--extended-lambda"]
        return [f"{options.cuda}/bin/nvcc", *flags, *["--use_fast_math"] * fast, *files]
    prefix, cuda = options.prefix, options.cuda
    return [
        *f"clang++-22 -w -O3 --offload-arch={options.arch}".split(),
        f"--cuda-path={cuda}",
        f"-isystem{cuda}/include/cccl",
        f"-I{prefix}/include",
        f"-fpass-plugin={prefix}/lib/libProteusPass.so",
        *(["-DANNOTATED"] if way == "annotated" else ["-mllvm", "-proteus-auto"]),
        *["-ffast-math"] * fast,
        *files,
        *(f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lproteus"),
        *(f"-L{cuda}/lib64", "-lcudart_static", "-ldl", "-lrt", "-pthread"),
    ]


def build(options: argparse.Namespace) -> None:
    sources = sorted({KINDS[kind] for kind in options.kinds})
    commands = [build_command(options, source, way) for source in sources for way in WAYS]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        if any(pool.map(subprocess.call, commands)):
            sys.exit("a build failed")


def run(
    options: argparse.Namespace, kind: str, way: str, label: str, scale: float
) -> tuple[float, float]:
    """Gives the seconds from the start of the process to its end, and its checksum."""
    cache = options.work / "caches" / f"{kind}-{way}"
    if label == "cold":
        shutil.rmtree(cache, ignore_errors=True)
    environment = {
        **os.environ,
        "KIND": kind,
        "CUDA_HOME": str(options.cuda),
        "PROTEUS_CACHE_DIR": str(cache),
        "PROTEUS_REPORT": str(options.work / "reports" / f"{kind}-{label}.json"),
    }
    command = [options.work / f"{KINDS[kind]}-{way}", str(scale)]
    start = time.perf_counter()
    output = subprocess.check_output(command, env=environment)
    return time.perf_counter() - start, float(output)


def run_each(
    options: argparse.Namespace, kind: str, labels: list[str], scale: float
) -> dict[str, float]:
    """Gives the seconds of each run. All must have the first one's checksum."""
    runs = {
        label: run(options, kind, label if label in WAYS else "automatic", label, scale)
        for label in labels
    }
    wanted = runs[labels[0]][1]
    for label, (_, checksum) in runs.items():
        if not math.isclose(checksum, wanted, rel_tol=1e-3):
            sys.exit(f"{kind}: the {label} run gave {checksum}, and the {labels[0]} run {wanted}")
    return {label: seconds for label, (seconds, _) in runs.items()}


def measure(options: argparse.Namespace, kind: str) -> dict[str, float]:
    # The first annotated run only fills its cache.
    labels = ["nvcc", "annotated", "annotated", "cold", "second"]
    times = run_each(options, kind, labels, options.scale)
    # A cold run is held against annotations where those leave a second of launches.
    launches = times["annotated"] - run_each(options, kind, ["nvcc"], 0)["nvcc"]
    longer = times
    if 0 < launches < 1 and kind != "one-launch":
        longer = run_each(options, kind, ["annotated", "cold"], options.scale / launches)
    return {**times, "cold_over_annotated": longer["annotated"] / longer["cold"]}


def keep_gpu_awake() -> None:
    """Without a context somewhere, the driver sets the GPU up anew for each process."""
    driver = ctypes.CDLL("libcuda.so.1")
    if driver.cuInit(0) or driver.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0):
        sys.exit("CUDA does not start: run this on a machine with a GPU, or with --only build")


def absolute(text: str) -> Path:
    return Path(text).resolve()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--prefix", type=absolute, required=True, help="the Proteus install to measure")
    add("--cuda", type=absolute, default=os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    add("--arch", default="sm_90", help="default: %(default)s")
    add("--work", type=absolute, default="automatic-benchmark", help="for builds and reports")
    add("--kinds", nargs="+", choices=KINDS, default=list(KINDS), help="default: all")
    add("--scale", type=float, default=1, help="a factor for the work of each program")
    add("--only", choices=("build", "run"), help="do one half, such as on a login node")
    options = parser.parse_args()
    (options.work / "reports").mkdir(parents=True, exist_ok=True)
    if options.only != "run":
        build(options)
    if options.only == "build":
        return

    keep_gpu_awake()
    shutil.rmtree(options.work / "caches", ignore_errors=True)
    (options.work / "caches").mkdir()
    print(f"{'':17} {'seconds':^31}   {'over nvcc':^14}   {'over annotated':^14}")
    print(f"{'kind':17} {'nvcc':>6} {'annotated':>9} {'cold':>6} {'second':>7}", end="")
    print(f"   {'cold':>6} {'second':>7}" * 2)
    results = {}
    for kind in options.kinds:
        times = results[kind] = measure(options, kind)
        nvcc, annotated, cold, second, cold_ratio = times.values()
        print(f"{kind:17} {nvcc:6.2f} {annotated:9.2f} {cold:6.2f} {second:7.2f}", end="")
        print(f"   {nvcc / cold:6.2f} {nvcc / second:7.2f}", end="")
        print(f"   {cold_ratio:6.2f} {annotated / second:7.2f}", flush=True)
        (options.work / "results.json").write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
