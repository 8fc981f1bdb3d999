"""Runs commands, times them, and keeps a log and a list of what went wrong."""

import os
import shlex
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

TIME_LIMIT_SECONDS = 300


@dataclass
class Outcome:
    status: int
    output: str
    errors: str
    seconds: float
    cpu_seconds: float

    def complaint(self) -> str:
        return f"exit status {self.status}: {self.errors.strip()[-1500:]}"


class Journal:
    """Every command of a run goes through here."""

    def __init__(self, log: Path, folder: Path) -> None:
        self.problems: list[str] = []
        self._log = log
        self._folder = folder
        self._lock = threading.Lock()
        log.write_text("")

    def problem(self, text: str) -> None:
        self.problems.append(text)
        print(f"problem: {text}", file=sys.stderr, flush=True)

    def execute(
        self,
        command: Sequence[str | Path],
        environment: Mapping[str, str] | None = None,
        limit: float = TIME_LIMIT_SECONDS,
    ) -> Outcome:
        words = [str(word) for word in command]
        environment = environment or {}
        try:
            outcome = self._spawn(words, environment, limit)
        except OSError as error:
            outcome = Outcome(127, "", str(error), 0, 0)
        settings = [f"{name}={value}" for name, value in environment.items()]
        with self._lock, self._log.open("a") as log:
            log.write(f"$ {shlex.join(settings + words)}\n{outcome.output}{outcome.errors}")
            log.write(f"[exit status {outcome.status}, {outcome.seconds:.3f} s]\n\n")
        return outcome

    def _spawn(self, words: list[str], environment: Mapping[str, str], limit: float) -> Outcome:
        # Files, not pipes, which a child of the command could hold open; and a
        # timer, because waiting with a timeout polls, which blurs the time.
        with (
            tempfile.TemporaryFile("w+", errors="replace") as output,
            tempfile.TemporaryFile("w+", errors="replace") as errors,
        ):
            start = time.perf_counter()
            child = subprocess.Popen(
                words,
                cwd=self._folder,
                env={**os.environ, **environment},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
            )
            timer = threading.Timer(limit, child.kill)
            timer.daemon = True
            timer.start()
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
            child.returncode = os.waitstatus_to_exitcode(status)
            timer.cancel()
            output.seek(0)
            errors.seek(0)
            late = f"\nstopped after {limit} s\n" if seconds >= limit else ""
            cpu_seconds = usage.ru_utime + usage.ru_stime
            return Outcome(
                child.returncode, output.read(), errors.read() + late, seconds, cpu_seconds
            )
