"""Checks the tables of docs/options.md against `proteus env --json` on stdin."""

import json
import re
import sys
from pathlib import Path

manual = Path(sys.argv[1]).read_text().replace("`", "")
documented = set(re.findall(r"^\| ([A-Z_]+) \| ?(.*?) \| (.*) \|$", manual, re.MULTILINE))
defined = {
    (row["name"], row["default"], row["meaning"]) for row in json.load(sys.stdin)["variables"]
}

for row in sorted(defined - documented):
    print("missing from the manual:", *row, sep=" | ")
for row in sorted(documented - defined):
    print("not in the table:", *row, sep=" | ")
sys.exit(defined != documented)
