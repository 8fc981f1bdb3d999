"""%run: runs a program under PROTEUS_STRICT, then prints its report as lines for FileCheck."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

TIME_LIMIT_S = 300
# Tests provoke API errors on purpose, so only the kernels' own faults count.
COMPUTE_SANITIZER = ["compute-sanitizer", "--error-exitcode=99", "--report-api-errors=no"]


def print_report(path):
    functions = sorted(json.loads(path.read_text())["functions"], key=lambda entry: entry["name"])
    for entry in functions:
        name = entry["name"]
        print(
            f"report: {name}: calls={entry['calls']} specialized={entry['specialized_calls']}"
            f" variants={entry['variants']} compiled={entry['compiled']}"
            f" disk_hits={entry['disk_hits']}"
        )
        for fallback in entry.get("fallbacks", []):
            print(f"fallback: {name}: {fallback['reason']}: calls={fallback['calls']}")
    for entry in functions:
        for sentence in entry.get("advice", []):
            print(f"advice: {entry['name']}: {sentence}")


def main(command):
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        log = folder / "sanitizer.log"
        if command[0] == "--compute-sanitizer":
            command = [*COMPUTE_SANITIZER, f"--log-file={log}", *command[1:]]
        environment = {"PROTEUS_STRICT": "1", **os.environ, "PROTEUS_REPORT": f"{folder}/%p.json"}
        status = subprocess.call(command, env=environment, timeout=TIME_LIMIT_S)
        for report in sorted(folder.glob("*.json"), key=lambda path: int(path.stem)):
            print_report(report)
        if status and log.exists():
            sys.stderr.write(log.read_text())
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
