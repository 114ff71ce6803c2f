#!/usr/bin/env python3
"""Compares the speed of the Python calls on CuPy's arrays with that of the C calls on the same memory.

Usage: PYTHONPATH=build/python bench/cupy_calls.py

Each figure is the median of rounds in turn. Without a GPU it says so, and exits with 77.
"""

import sys
import time
from functools import partial
from itertools import product

import numpy as np
from python_calls import BOUND, ROUNDS, field

import wavecompress
from wavecompress._native import Context, ffi, lib, to_shape
from wavecompress._settings import make_settings

SHAPES = [(64, 256, 256), (256, 256, 256), (512, 512, 512)]


def pairs_of_calls(cupy, context, values, effort):
    """Those of C have their arguments ready, so cffi's call is all that they add.

    A caller in C who has no array for the values must also ask for their shape first.
    """
    settings, shape = make_settings({"abs": BOUND}, effort), to_shape(values.dtype, values.shape)
    room, out = cupy.empty(lib.wc_compress_bound(settings, shape), "u1"), cupy.empty_like(values)
    compress = partial(wavecompress.compress, values, abs=BOUND, effort=effort)
    packed = compress()
    decompress = partial(wavecompress.decompress, packed)

    def in_c(function, *arguments):
        ready = [
            ffi.cast("void *", each.data.ptr) if isinstance(each, cupy.ndarray) else each
            for each in arguments
        ]
        return partial(context.call, function, *ready)

    compress_in_c = in_c(lib.wc_compress, settings, shape, values, room, room.size, ffi.new("size_t *"))
    decompress_in_c = in_c(lib.wc_decompress, packed, packed.size, out, out.nbytes)
    find_shape = in_c(lib.wc_compressed_shape, packed, packed.size, ffi.new("wc_shape *"))
    return [
        (compress_in_c, partial(compress, out=room)),
        (compress_in_c, compress),
        (decompress_in_c, partial(decompress, out=out)),
        (lambda: (find_shape(), decompress_in_c()), decompress),
    ]


def seconds(cupy, call):
    start = time.perf_counter()
    call()
    cupy.cuda.get_current_stream().synchronize()
    return time.perf_counter() - start


def measure(cupy, context):
    print("For compress with and without out, then decompress: GB/s in C, and Python's speed over that.")
    for shape, effort in product(SHAPES, ("fast", "default")):
        values = cupy.asarray(field(shape))
        pairs = pairs_of_calls(cupy, context, values, effort)
        times = np.array([[[seconds(cupy, call) for call in pair] for pair in pairs] for _ in range(ROUNDS)])
        in_c, in_python = times[..., 0], times[..., 1]
        speeds, shares = values.nbytes / 1e9 / np.median(in_c, 0), np.median(in_c / in_python, 0)
        columns = (f"{speed:8.1f} {share:.2f}" for speed, share in zip(speeds, shares))
        print(f"{values.nbytes >> 20:3} MiB {effort:8}", *columns)


def main():
    try:
        context = Context(gpu=0)
        import cupy
    except (ImportError, wavecompress.Error) as error:
        print(f"Skipped: {error}")
        sys.exit(77)
    measure(cupy, context)


if __name__ == "__main__":
    main()
