"""The parts whose data starts in device memory."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from workbench import BOUNDS, Row, Workbench, finish, run, spell, start

CALLS, SLOW_CALLS = 21, 3
EFFORTS = ("fast", "max")
PEER_PATIENCE = 60
OUTPUTS, STEPS_PER_OUTPUT = 6, 500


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


def our_rows(bench: Workbench, *arguments: Any) -> Iterator[Row]:
    for row in rows_in(run(bench.build / "bench/bench_device", *arguments)):
        effort, _, bound = row["bound"].partition(":")
        named = effort in EFFORTS
        yield (
            {"codec": f"wavecompress {effort if named else 'default'}"}
            | row
            | ({"bound": bound} if named else {})
        )


def device(bench: Workbench) -> Iterator[Row]:
    cube, plane = (bench.edge // 2,) * 3, (1, 16 * bench.edge, 16 * bench.edge)
    fast, most = ([f"{effort}:{bound}" for bound in BOUNDS] for effort in EFFORTS)
    for name in bench.fields:
        for shape, dtype, kind, cases in (
            (cube, "f4", "f32", (*BOUNDS, *fast, "45dB", "65dB", "lifting")),
            (plane, "f4", "f32", (*BOUNDS, *fast)),
            (cube, "f8", "f64", ("1e-3", "fast:1e-3")),
        ):
            case = {"field": name, "shape": spell(shape), "type": kind}
            with bench.raw_file(shape, name, dtype) as path:
                arguments = (path, kind, *shape)
                yield from (case | row for row in our_rows(bench, *arguments, CALLS, *cases))
                if (shape, kind) == (cube, "f32"):
                    yield from (case | row for row in our_rows(bench, *arguments, SLOW_CALLS, *most))
                for peer, program in bench.peers.items() if kind == "f32" else ():
                    for row in peer_rows(peer, program, *arguments, CALLS, *BOUNDS):
                        yield case | {"codec": peer} | row


def awkward_inputs(bench: Workbench) -> Iterator[tuple[str, Any, tuple[str, ...]]]:
    """A name, the values, and the cases to run on them."""
    edge, usual = bench.edge // 2, ("1e-3",)
    cube = np.stack(list(bench.planes((edge,) * 3, "", "f4")))
    yield "plain", cube, ("1e-3", "lossless", "pointwise:1e-3")
    yield "30% NaN", np.where(np.quantile(cube[:, ::4, ::4], 0.7) < cube.T, np.float32("nan"), cube), usual
    yield "half zeros", np.maximum(cube - np.median(cube[:, ::4, ::4]), 0), usual
    for name, size in ("odd edge", edge - 1), ("half the edge", edge // 2), ("a quarter of it", edge // 4):
        yield name, cube[:size, :size, :size], usual
    block = edge // 8
    blocks = cube.reshape(8, block, 8, block, 8, block).transpose(0, 2, 4, 1, 3, 5)
    yield "512 blocks", blocks.reshape(-1, block, block), ("batch:1e-3",)


def cliffs(bench: Workbench) -> Iterator[Row]:
    for name, values, cases in awkward_inputs(bench):
        with bench.temporary("awkward.f4") as path:
            np.ascontiguousarray(values).tofile(path)
            fast = (f"fast:{case}" for case in cases)
            for row in our_rows(bench, path, "f32", *values.shape, CALLS, *cases, *fast):
                yield {"input": name, "shape": spell(values.shape)} | row


def in_situ(bench: Workbench) -> Iterator[Row]:
    edge, bound = bench.edge // 2, 1e-3 * float(np.ptp(next(iter(bench.fields.values()))))
    with bench.raw_file((edge,) * 3) as cube, tempfile.TemporaryDirectory() as disk:
        program = (bench.build / "bench/bench_in_situ", cube, edge, bound, OUTPUTS, STEPS_PER_OUTPUT)
        for storage, folder in (("scratch folder", bench.scratch), ("temporary folder", Path(disk))):
            command = (*program, folder / "in-situ.h5")
            rows = rows_in(run(*command, "fast", "default", "fast-at-once", "plain"))
            for row in (*rows, *peer_rows("the ZFP filter", *command, "zfp")):
                yield {"storage": storage} | row
