#!/usr/bin/env python3
"""Measure wavecompress beside a peer or a baseline, on the 3D float32 datasets of an HDF5 file.

Larger fields are made by repeating a dataset, so it should be periodic. Prints a table for each part.
A part that fails does not stop the others. plot.py draws the results that --json saves.
"""

import argparse
import json
import shutil
import sys
import tempfile
import time
import traceback
from pathlib import Path
from typing import Any

from file_to_file import files, folders, growth, scaling
from layouts import layouts
from on_gpu import cliffs, device, in_situ
from through_filter import filters
from workbench import Row, Workbench, run

PARTS = {
    "device": ("One GPU, device to device, GB/s", device),
    "cliffs": ("The same on awkward inputs", cliffs),
    "filter": ("One core, through h5py, MB/s", filters),
    "files": ("File to file at 1e-3, seconds", files),
    "layouts": ("Start to exit at 1e-3, on files as people have them, seconds", layouts),
    "scaling": ("Weak scaling on the CPU, one thread a rank, seconds", scaling),
    "growth": ("One rank under --memory 512M, as the field grows tenfold", growth),
    "folders": ("One rank, as a folder of 16 KiB fields grows tenfold", folders),
    "in-situ": ("The GPU example's solver on one rank, with its output", in_situ),
}
PEER_HELP = """a GPU compressor for the device part; may be repeated. It is called as PROGRAM FILE f32 PLANES
ROWS COLUMNS REPEATS BOUND..., and prints a line of JSON for each bound as bench/device.c does. It may add
compress_kernels and decompress_kernels, the speeds by its own timers"""


def print_table(title: str, rows: list[Row]) -> None:
    keys = list(dict.fromkeys(key for row in rows for key in row))
    print(f"\n## {title}\n\n| " + " | ".join(keys) + " |\n" + "|---" * len(keys) + "|")
    for row in rows:
        values = (row.get(key, "") for key in keys)
        cells = (f"{value:.4g}" if isinstance(value, float) else str(value) for value in values)
        print("| " + " | ".join(cells) + " |", flush=True)


def describe_machine() -> dict[str, str]:
    wanted = ("Model name", "CPU(s)", "Thread(s) per core")
    entries = (line.partition(":") for line in run("env", "LC_ALL=C", "lscpu").splitlines())
    machine = {key.strip(): value.strip() for key, _, value in entries if key.strip() in wanted}
    if shutil.which("nvidia-smi"):
        machine["GPU"] = run("nvidia-smi", "--query-gpu=name", "--format=csv,noheader").strip()
    return machine


def named_program(text: str) -> tuple[str, str]:
    name, _, program = text.partition("=")
    if not name or not program:
        raise argparse.ArgumentTypeError("give NAME=PROGRAM")
    return name, program


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("file", type=Path)
    add("--parts", nargs="+", choices=PARTS, default=list(PARTS), help="default: all")
    add("--build", type=Path, default=Path("build"), help="the build folder")
    add("--scratch", default="/dev/shm", help="a folder with room for 21 GiB")
    add("--json", type=Path, help="save the results here, after each part")
    add("--peer", type=named_program, action="append", default=[], metavar="NAME=PROGRAM", help=PEER_HELP)
    add("--repeats", type=int, default=3, help="runs of the program to take the median of (3)")
    add("--edge", type=int, default=1024, help="of the large cube, which sets all other sizes (1024)")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    results: dict[str, Any] = {"machine": describe_machine(), "edge": arguments.edge}
    print(json.dumps(results))
    failed = []
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as scratch:
        build, peers = arguments.build.resolve(), dict(arguments.peer)
        bench = Workbench(arguments.file, build, Path(scratch), arguments.edge, arguments.repeats, peers)
        for name in arguments.parts:
            (title, measure), began = PARTS[name], time.perf_counter()
            rows = results[name] = []
            try:
                rows.extend(measure(bench))
            except Exception:
                traceback.print_exc()
                failed.append(name)
            if rows:
                print_table(f"{title} (took {time.perf_counter() - began:.0f} s)", rows)
            if arguments.json:
                arguments.json.write_text(json.dumps(results, indent=1) + "\n")
    if failed:
        sys.exit(f"These parts failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
