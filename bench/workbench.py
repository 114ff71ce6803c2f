"""What the parts of the benchmark share: their fields, and how they start programs."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import numpy as np

Row = dict[str, Any]
Shape = tuple[int, int, int]
BOUNDS = ("1e-2", "1e-3", "1e-4")
PATIENCE = 300  # seconds for one program


@dataclass
class Workbench:
    file: Path
    build: Path
    scratch: Path
    edge: int
    repeats: int
    peers: dict[str, str]

    @cached_property
    def fields(self) -> dict[str, Any]:
        with h5py.File(self.file) as file:
            return {name: data[...].astype("f4") for name, data in file.items() if data.ndim == 3}

    def planes(self, shape: Shape, name: str, dtype: str) -> Iterator[Any]:
        field = self.fields[name or next(iter(self.fields))]
        repeats = [-(-wanted // size) for wanted, size in zip(shape[1:], field.shape[1:])]
        for z in range(shape[0]):
            plane = np.tile(field[z % len(field)].astype(dtype), repeats)
            yield np.ascontiguousarray(plane[: shape[1], : shape[2]])

    @contextmanager
    def temporary(self, name: str) -> Iterator[Path]:
        try:
            yield self.scratch / name
        finally:
            (self.scratch / name).unlink(missing_ok=True)

    @contextmanager
    def raw_file(self, shape: Shape, name: str = "", dtype: str = "f4") -> Iterator[Path]:
        """A field, by default the first, repeated to fill this shape."""
        with self.temporary(f"{spell(shape)}.{dtype}") as path:
            with path.open("wb") as file:
                file.writelines(self.planes(shape, name, dtype))
            yield path

    @contextmanager
    def hdf5_file(self, shape: Shape) -> Iterator[Path]:
        """The same as a contiguous dataset."""
        with self.temporary(f"{spell(shape)}.h5") as path:
            with h5py.File(path, "w") as file:
                dataset = file.create_dataset("field", shape, "f4")
                for z, plane in enumerate(self.planes(shape, "", "f4")):
                    dataset[z] = plane
            yield path


def spell(shape: Shape) -> str:
    return "x".join(map(str, shape))


def launcher(ranks: int) -> list[str]:
    return ["mpirun", "-n", str(ranks), "--bind-to", "none"] if ranks > 1 else []


def start(*command: Any) -> "subprocess.Popen[str]":
    return subprocess.Popen([*map(str, command)], stdout=subprocess.PIPE, text=True)


def finish(process: "subprocess.Popen[str]", patience: float = PATIENCE) -> str:
    """What the program printed. If it fails or hangs, the exception's `output` has that."""
    try:
        output = process.communicate(timeout=patience)[0]
    except subprocess.TimeoutExpired:
        process.terminate()  # unlike a kill, this lets a launcher end its ranks
        raise subprocess.TimeoutExpired(process.args, patience, process.communicate()[0]) from None
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args, output)
    return output


def run(*command: Any) -> str:
    return finish(start(*command))
