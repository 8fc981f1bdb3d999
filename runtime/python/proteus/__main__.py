"""Tells where the package keeps the headers, libraries and commands of Proteus."""

import argparse
from pathlib import Path

from . import __version__


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m proteus", description=__doc__)
    parser.add_argument("--version", action="version", version=__version__)
    parser.add_argument(
        "--prefix", action="store_true", help="print the folder of bin, include and lib"
    )
    if parser.parse_args().prefix:
        print(Path(__file__).absolute().parent)
    else:
        parser.print_help()


if __name__ == "__main__":
    main()
