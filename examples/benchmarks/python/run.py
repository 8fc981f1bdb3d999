"""Compares the Python package with CuPy's RawKernel, on the same strings and arrays."""

import argparse
import functools
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cupy
import numpy
import proteus
from recorder import SUITE, Workload, host_code

KERNELS = sorted(path.stem for path in (SUITE / "kernels").glob("*.cu"))
FAST_MATH = ("adam",)

AXPY = """extern "C" __global__ void axpy(int n, float a, const float *x, float *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}"""
WAYS = {"cupy": None, "plain": None, "fixed": ["n"], "auto": "auto"}

Launcher = Callable[[Any, Any, Any], None]


def axpy(way: str) -> Launcher:
    if way == "cupy":
        return cupy.RawKernel(AXPY, "axpy")  # type: ignore[no-any-return]
    return proteus.compile(AXPY, "cpp", "cuda").get_kernel("axpy", specialize=WAYS[way]).launch


def axpy_arguments() -> tuple[Any, ...]:
    arrays = [cupy.asarray(numpy.ones(256, "f")) for _ in range(2)]
    return numpy.int32(256), numpy.float32(0), *arrays


def warm_launch() -> None:
    """Batches are short enough that the driver's queue never fills, and the ways take turns."""
    args, launchers = axpy_arguments(), {way: axpy(way) for way in WAYS}
    times: dict[str, list[float]] = {way: [] for way in WAYS}
    for _ in range(400):
        for way, launch in launchers.items():
            start = time.perf_counter()
            for _ in range(200):
                launch((1,), (256,), args)
            times[way].append((time.perf_counter() - start) / 200)
            cupy.cuda.Device().synchronize()
    for way, all_times in times.items():
        print(f"warm launch, {way}: {statistics.median(all_times[200:]) * 1e6:.2f} us")


def time_first_launch(way: str) -> None:
    """From the string to the kernel's end, in a process that has its context already."""
    args = axpy_arguments()
    start = time.perf_counter()
    launch = axpy(way)
    launch((1,), (256,), args)
    cupy.cuda.Device().synchronize()
    print(time.perf_counter() - start)


def first_launch(rounds: int) -> None:
    for way in WAYS:
        command = [sys.executable, __file__, "--time-first-launch", way]
        times = [float(subprocess.check_output(command)) for _ in range(rounds + 1)]
        print(f"first launch on a warm cache, {way}: {statistics.median(times[1:]) * 1e3:.2f} ms")


def device_milliseconds(step: Callable[[], None]) -> float:
    events = [cupy.cuda.Event() for _ in range(22)]
    for event in events:
        step()
        event.record()
    events[-1].synchronize()
    return float(statistics.median(map(cupy.cuda.get_elapsed_time, events, events[1:])))


def run_all(work: Workload, launchers: list[Launcher]) -> None:
    for launcher, launch in zip(launchers, work.launches, strict=True):
        launcher(launch.grid, launch.block, tuple(launch.args))


def compare_kernel(name: str, settle_seconds: float) -> float:
    """Returns the speed-up, after checking the code that was timed against CuPy's result."""
    work, fast = Workload(name), name in FAST_MATH
    entries = [f"{launch.name}_entry" for launch in work.launches]
    options = ("--std=c++17", "--use_fast_math") if fast else ("--std=c++17",)
    module = proteus.compile(work.source, "cpp", "cuda", ["-ffast-math"] if fast else [])
    theirs = [cupy.RawKernel(work.source, entry, options) for entry in entries]
    ours: list[Launcher] = [module.get_kernel(entry, specialize="auto").launch for entry in entries]

    initial = [output.copy() for output in work.outputs]
    times, results = [], []
    for launchers, seconds in (theirs, 0.05), (ours, settle_seconds):
        step = functools.partial(run_all, work, launchers)
        step()
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            step()
            cupy.cuda.Device().synchronize()
        times.append(device_milliseconds(step))
        for output, start in zip(work.outputs, initial, strict=True):
            output[:] = start
        step()
        results.append([output.copy() for output in work.outputs])
    for expected, got in zip(*results, strict=True):
        allowed = work.tolerance * (abs(expected) + abs(expected).mean())
        if not (abs(got - expected) <= allowed).all():
            sys.exit(f"{name}: the results differ")
    print(
        f"{name}: CuPy {times[0]:.3f} ms, auto {times[1]:.3f} ms, {times[0] / times[1]:.2f} times"
    )
    return times[0] / times[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ["warm", "first", "kernels"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--rounds", type=int, default=5, help="processes for each first launch")
    parser.add_argument("--settle", type=float, default=5, help="seconds for a kernel's tuning")
    parser.add_argument("--time-first-launch", choices=WAYS, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.time_first_launch:
        return time_first_launch(options.time_first_launch)
    if "warm" in options.parts:
        warm_launch()
    if "first" in options.parts:
        first_launch(options.rounds)
    if "kernels" in options.parts:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(host_code, KERNELS))
        gains = [compare_kernel(name, options.settle) for name in KERNELS]
        print(f"geometric mean: {statistics.geometric_mean(gains):.2f} times")


if __name__ == "__main__":
    main()
