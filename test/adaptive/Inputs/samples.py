"""Prints how many launches a tuning record has timed."""

import json
import sys
from pathlib import Path

record = json.loads(Path(sys.argv[1]).read_text())
print(sum(len(candidate["ms"]) for candidate in record["candidates"]))
