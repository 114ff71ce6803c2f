"""The parts of the benchmark. Each yields the rows of a table."""

import io
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import numpy as np

Row = dict[str, Any]
BOUNDS = ("1e-2", "1e-3", "1e-4")
LARGE = (1024, 1024, 1024)
FILTER_ID, FILTER_PLACES = 40097, 9


@dataclass
class Setup:
    file: Path
    build: Path
    scratch: Path

    @cached_property
    def fields(self) -> dict[str, Any]:
        with h5py.File(self.file) as file:
            return {name: data[...].astype("f4") for name, data in file.items() if data.ndim == 3}

    def repeated(self, shape: tuple[int, int, int], name: str = "", dtype: str = "f4") -> Path:
        """A raw file of this shape, made once."""
        name = name or next(iter(self.fields))
        path = self.scratch / f"{name}-{'x'.join(map(str, shape))}.{dtype}"
        if not path.exists():
            field = self.fields[name].astype(dtype)
            repeats = [-(-wanted // size) for wanted, size in zip(shape[1:], field.shape[1:])]
            with path.open("wb") as file:
                for z in range(shape[0]):
                    file.write(np.tile(field[z % len(field)], repeats)[: shape[1], : shape[2]].tobytes())
        return path

    @cached_property
    def large_file(self) -> Path:
        path = self.scratch / "large.h5"
        with h5py.File(path, "w") as file:
            file["field"] = np.memmap(self.repeated(LARGE), "f4", "r", shape=LARGE)
        return path


def launcher(ranks: int) -> list[str]:
    return ["mpirun", "-n", str(ranks), "--bind-to", "none"] if ranks > 1 else []


def run(*command: Any) -> str:
    return subprocess.run([*map(str, command)], check=True, stdout=subprocess.PIPE, text=True).stdout


def compress(setup: Setup, ranks: int, *arguments: Any) -> tuple[float, Any]:
    """The seconds of the whole command, and its report."""
    output = setup.scratch / "out.wc.h5"
    output.unlink(missing_ok=True)
    start = time.perf_counter()
    report = run(
        *launcher(ranks), setup.build / "wavecompress", *arguments, "-o", output, "--json", "--timing"
    )
    return time.perf_counter() - start, json.loads(report)


def device(setup: Setup) -> Iterator[Row]:
    cube, plane = (512, 512, 512), (1, 16384, 16384)
    for name in setup.fields:
        for shape, dtype, cases in (
            (cube, "f4", (*BOUNDS, "45dB", "65dB", "lifting")),
            (plane, "f4", BOUNDS),
            (cube, "f8", ("1e-3",)),
        ):
            path, kind = setup.repeated(shape, name, dtype), "f32" if dtype == "f4" else "f64"
            for line in run(setup.build / "bench/bench_device", path, kind, *shape, 11, *cases).splitlines():
                found = json.loads(line)
                yield {"field": f"{name} {'x'.join(map(str, shape))} {kind}"} | {
                    key: found[key] for key in ("bound", "ratio", "compress", "decompress", "copy")
                }
            path.unlink()


def through_filter(field: Any, options: Any) -> Row:
    """The best of five, in processor time, with the file in memory."""
    writing = reading = float("inf")
    for _ in range(5):
        image, start = io.BytesIO(), time.process_time()
        with h5py.File(image, "w") as file:
            file.create_dataset("field", data=field, chunks=field.shape, **options)
        written = time.process_time()
        with h5py.File(image) as file:
            decoded, stored = file["field"][...], file["field"].id.get_storage_size()
        writing, reading = min(writing, written - start), min(reading, time.process_time() - written)
    return {
        "ratio": field.nbytes / stored,
        "write": field.nbytes / writing / 1e6,
        "read": field.nbytes / reading / 1e6,
        "error / range": float(np.abs(decoded - field).max() / np.ptp(field)),
    }


def filters(setup: Setup) -> Iterator[Row]:
    os.environ["OMP_NUM_THREADS"] = "1"
    import hdf5plugin

    h5py.h5pl.prepend(bytes(setup.build / "plugin"))
    for name, whole in setup.fields.items():
        field = np.ascontiguousarray(whole[:128, :128, :128])
        bound = 1e-3 * float(np.ptp(field))
        digits = int(bound * 10**FILTER_PLACES)
        places = FILTER_PLACES
        while digits >= 2**31:
            digits, places = digits // 10, places - 1
        for codec, options in {
            "wavecompress, mode 3": {"compression": FILTER_ID, "compression_opts": (3, digits, places)},
            "wavecompress, mode 1": {"compression": FILTER_ID, "compression_opts": (1, digits, places)},
            "ZFP": hdf5plugin.Zfp(accuracy=bound),
            "SZ3": hdf5plugin.SZ3(absolute=bound),
            "SPERR": hdf5plugin.Sperr(absolute=bound, swap=True),
        }.items():
            yield {"field": name, "filter": codec} | through_filter(field, options)
    del os.environ["OMP_NUM_THREADS"]


def memory(setup: Setup) -> Iterator[Row]:
    for where in ("cpu", "auto"):
        command = [setup.build / "wavecompress", setup.large_file, "--rel", "1e-3", "--memory", "400M"]
        command += ["--device", where, "-o", setup.scratch / "out.wc.h5", "--force"]
        process = subprocess.Popen([*map(str, command)], stdout=subprocess.DEVNULL)
        peak = 0
        while process.poll() is None:
            for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
                peak = int(line.split()[1]) if line.startswith("VmHWM") else peak
            time.sleep(0.002)
        if process.returncode:
            raise SystemExit("wavecompress failed")
        yield {"device": where, "field, MiB": 4096, "--memory, MiB": 400, "peak, MiB": peak // 1024}


def reading_seconds(path: Path, threads: int) -> float:
    size, piece = path.stat().st_size, 64 << 20

    def read_share(share: int) -> None:
        buffer = np.zeros(piece, "u1")
        with path.open("rb", buffering=0) as file:
            for offset in range(share * piece, size, threads * piece):
                os.preadv(file.fileno(), [buffer], offset)

    start = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(read_share, range(threads)))
    return time.perf_counter() - start


def files(setup: Setup) -> Iterator[Row]:
    for ranks in (1, 4):
        whole, report = compress(setup, ranks, setup.large_file, "--rel", "1e-3")
        yield {
            "ranks": ranks,
            "work": float(report["seconds"]),
            "start-up and exit": whole - report["seconds"],
            "reading, a thread a rank": reading_seconds(setup.large_file, ranks),
            "reading, all cores": reading_seconds(setup.large_file, os.cpu_count() or 1),
        }


def scaling(setup: Setup) -> Iterator[Row]:
    alone = 0.0
    for ranks in (1, 2, 4, 8):
        shape = (128 * ranks, 1024, 1024)
        raw = ("--raw", f"{'x'.join(map(str, shape))}:f32")
        _, report = compress(
            setup, ranks, setup.repeated(shape), *raw, "--rel", "1e-3", "--device", "cpu", "--threads", 1
        )
        alone = alone or report["seconds"]
        yield {"ranks": ranks, "seconds": float(report["seconds"]), "efficiency": alone / report["seconds"]}


def in_situ(setup: Setup) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as disk:
        for storage, folder in (("scratch folder", setup.scratch), ("temporary folder", Path(disk))):
            arguments = (setup.repeated(LARGE), LARGE[0], "1e-3", folder / "in-situ.h5")
            yield {"storage": storage} | json.loads(
                run(*launcher(4), setup.build / "bench/bench_in_situ", *arguments)
            )


PARTS: dict[str, tuple[str, Callable[[Setup], Iterator[Row]]]] = {
    "device": ("One GPU, device to device, GB/s", device),
    "filter": ("One core, through h5py at 1e-3 of the range, MB/s", filters),
    "memory": ("Peak resident memory of one rank", memory),
    "files": ("1024^3, file to file, seconds", files),
    "scaling": ("Weak scaling on the CPU, 512 MiB and one thread a rank", scaling),
    "in-situ": ("1024^3 from device memory, seconds", in_situ),
}
