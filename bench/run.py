#!/usr/bin/env python3
"""Measure wavecompress beside a peer or a baseline, on the 3D float32 datasets of an HDF5 file.

Larger fields are made by repeating a dataset, so it should be periodic. Prints a table for each part.
"""

import argparse
import tempfile
from pathlib import Path

from parts import PARTS, Row, Setup


def print_table(title: str, rows: list[Row]) -> None:
    print(f"\n## {title}\n\n| " + " | ".join(rows[0]) + " |\n" + "|---" * len(rows[0]) + "|")
    for row in rows:
        cells = (f"{value:.4g}" if isinstance(value, float) else str(value) for value in row.values())
        print("| " + " | ".join(cells) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS), help="default: all")
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--scratch", default="/dev/shm", help="a folder with room for 10 GiB")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as scratch:
        setup = Setup(arguments.file, arguments.build.resolve(), Path(scratch))
        for name in arguments.parts:
            title, measure = PARTS[name]
            print_table(title, list(measure(setup)))


if __name__ == "__main__":
    main()
