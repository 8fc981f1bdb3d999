"""Runs ranks on one cache, and kills and stops them and their compilers at random.

This process is a subreaper, so every compiler is its child, and it signals no others.
"""

import argparse
import contextlib
import ctypes
import json
import os
import random
import signal
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36
# A rank needs about a second, and may wait for several stopped processes.
HANG_SECONDS = 180
# Shorter runs end before the long-lived rank has all its variants.
SECONDS_TO_JUDGE_MEMORY = 120


def children():
    return [
        int(word) for word in Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
    ]


class Soak:
    def __init__(self, options):
        self.options = options
        self.random = random.Random(options.seed)
        self.counts = Counter()
        self.ranks = {}  # From the process id to the time at which it started.
        self.killed = set()
        self.stopped = {}  # From the process id to the time at which it goes on.
        self.steady = self.start(rounds=0)

    def start(self, rounds):
        settings = {"PROTEUS_CACHE_MAX_ENTRIES": "40"}
        # The long-lived rank has no report, which would gain an entry for each of its modules.
        if rounds:
            settings["PROTEUS_ASYNC_COMPILATION"] = self.random.choice("001")
            settings["PROTEUS_REPORT"] = "reports/%p.json"
        append = os.O_WRONLY | os.O_CREAT | os.O_APPEND
        files = [(os.POSIX_SPAWN_OPEN, 1, "usage", append, 0o600)]
        files += [(os.POSIX_SPAWN_OPEN, 2, "log", append, 0o600)]
        command = [self.options.program, str(self.random.getrandbits(30)), str(rounds)]
        rank = os.posix_spawn(command[0], command, os.environ | settings, file_actions=files)
        self.ranks[rank] = time.monotonic()
        return rank

    def disturb(self):
        others = [child for child in children() if child != self.steady]
        if not others:
            return
        victim = self.random.choice(others)
        kind = "ranks" if victim in self.ranks else "compilers"
        if self.random.random() < 0.5:
            os.kill(victim, signal.SIGKILL)
            self.killed.add(victim)
            self.counts[kind, "killed"] += 1
            return
        os.kill(victim, signal.SIGSTOP)
        self.counts[kind, "stopped"] += 1
        # A compiler may stay stopped for good: its rank must then end it.
        is_server = b"--serve" in Path(f"/proc/{victim}/cmdline").read_bytes()
        if not is_server or self.random.random() < 0.7:
            longest = min(8, self.options.seconds / 4)
            self.stopped[victim] = time.monotonic() + self.random.uniform(0, longest)

    def tend(self):
        """Lets stopped processes go on, and collects those that have ended."""
        time.sleep(0.05)
        for child, until in list(self.stopped.items()):
            if until < time.monotonic():
                os.kill(child, signal.SIGCONT)
                del self.stopped[child]
        for child in children():
            ended, status = os.waitpid(child, os.WNOHANG)
            if ended:
                self.collect(child, os.waitstatus_to_exitcode(status))
        for rank, started in self.ranks.items():
            if rank != self.steady and time.monotonic() - started > HANG_SECONDS:
                sys.exit(f"rank {rank} hangs")

    def collect(self, child, status):
        self.stopped.pop(child, None)
        if self.ranks.pop(child, None) and not (child in self.killed and status == -signal.SIGKILL):
            if status != 0:
                sys.exit(f"rank {child} ended with {status}:\n{Path('log').read_text()[-2000:]}")
            if child == self.steady:
                return
            report = Path(f"reports/{child}.json")
            for function in json.loads(report.read_text())["functions"]:
                self.counts.update(
                    {name: function[name] for name in ("calls", "specialized_calls", "compiled")}
                )
            report.unlink()
            self.counts["ranks", "finished"] += 1
        self.killed.discard(child)

    def run(self):
        end = time.monotonic() + self.options.seconds
        while time.monotonic() < end:
            if len(self.ranks) <= self.options.ranks and self.random.random() < 0.3:
                self.start(rounds=self.random.randint(1, 3))
            if self.random.random() < 0.15:
                self.disturb()
            self.tend()
        Path("end").touch()
        while children():
            if time.monotonic() > end + HANG_SECONDS:
                sys.exit(f"processes are left: {children()}")
            self.tend()

    def print_figures(self):
        counts = self.counts
        print(
            "ranks:",
            ", ".join(f"{counts['ranks', how]} {how}" for how in ("finished", "killed", "stopped")),
        )
        print(
            "compilers:",
            ", ".join(f"{counts['compilers', how]} {how}" for how in ("killed", "stopped")),
        )
        print(
            f"calls: {counts['specialized_calls']} specialized of {counts['calls']},"
            f" {counts['compiled']} compiles"
        )


def check_growth():
    """Compares the last quarter of the long-lived rank's rounds with the second."""
    rounds = [
        [int(word) for word in line.split()] for line in Path("usage").read_text().splitlines()
    ]
    quarter = len(rounds) // 4
    for name, column, slack in (
        ("descriptors", 0, 8),
        ("mapped pages", 1, 1024),
        ("resident pages", 2, 64),
    ):
        early, late = (
            statistics.median(row[column] for row in part)
            for part in (rounds[quarter : 2 * quarter], rounds[-quarter:])
        )
        print(f"{name}: {early:.0f}, then {late:.0f}, over {len(rounds)} rounds")
        if late > early + slack:
            sys.exit(f"the long-lived rank gains {name}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("--seconds", type=float, required=True)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--ranks", type=int, default=8, help="how many run at a time")
    options = parser.parse_args()
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    soak = Soak(options)
    try:
        soak.run()
    finally:
        for child in children():
            with contextlib.suppress(ProcessLookupError):
                os.kill(child, signal.SIGKILL)
    soak.print_figures()
    if options.seconds >= SECONDS_TO_JUDGE_MEMORY:
        check_growth()


if __name__ == "__main__":
    main()
