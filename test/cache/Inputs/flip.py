"""Flips one bit of the byte of FILE at OFFSET."""

import sys
from pathlib import Path

path = Path(sys.argv[1])
content = bytearray(path.read_bytes())
content[int(sys.argv[2])] ^= 4
path.write_bytes(content)
