"""The parts whose data starts in device memory."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from workbench import BOUNDS, Row, Workbench, finish, launcher, run, spell, start

CALLS = 21
PEER_PATIENCE = 30


def rows_in(output: str) -> Iterator[Row]:
    for line in output.splitlines():
        if line.startswith("{"):
            yield {key: value for key, value in json.loads(line).items() if key != "gpu"}


def peer_rows(name: str, *command: Any) -> list[Row]:
    """A peer that fails keeps the rows that it printed first."""
    try:
        try:
            return list(rows_in(finish(start(*command), PEER_PATIENCE)))
        except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as failure:
            print(f"{name} failed: {failure}", file=sys.stderr)
            return list(rows_in(failure.output))
    except (OSError, ValueError) as failure:
        print(f"{name} failed: {failure}", file=sys.stderr)
        return []


def device(bench: Workbench) -> Iterator[Row]:
    cube, plane = (bench.edge // 2,) * 3, (1, 16 * bench.edge, 16 * bench.edge)
    for name in bench.fields:
        for shape, dtype, kind, cases in (
            (cube, "f4", "f32", (*BOUNDS, "45dB", "65dB", "lifting")),
            (plane, "f4", "f32", BOUNDS),
            (cube, "f8", "f64", ("1e-3",)),
        ):
            case = {"field": name, "shape": spell(shape), "type": kind}
            with bench.raw_file(shape, name, dtype) as path:
                arguments = (path, kind, *shape, CALLS)
                for row in rows_in(run(bench.build / "bench/bench_device", *arguments, *cases)):
                    yield case | {"codec": "wavecompress"} | row
                for peer, program in bench.peers.items() if kind == "f32" else ():
                    for row in peer_rows(peer, program, *arguments, *BOUNDS):
                        yield case | {"codec": peer} | row


def in_situ(bench: Workbench) -> Iterator[Row]:
    program = bench.build / "bench/bench_in_situ"
    with bench.raw_file((bench.edge,) * 3) as cube, tempfile.TemporaryDirectory() as disk:
        for storage, folder in (("scratch folder", bench.scratch), ("temporary folder", Path(disk))):
            output = run(*launcher(4), program, cube, bench.edge, "1e-3", folder / "in-situ.h5")
            for row in rows_in(output):
                yield {"storage": storage} | row
