"""The C library, through cffi, which releases the interpreter's lock for each call."""

from __future__ import annotations

import os
import re
from collections import defaultdict, deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cffi
import numpy as np
from numpy.typing import DTypeLike, NDArray

PACKAGE_DIR = Path(__file__).absolute().parent


class Error(ValueError):
    """A wrong argument, damaged data or any other failure. The message names the cause."""

    __module__ = "wavecompress"


def _declarations() -> str:
    """The headers, less what cffi cannot read: inline functions, and directives other than numbers."""
    unreadable = (
        r"^#ifdef __cplusplus.*?^#endif",
        r"^static inline .*?^}",
        r"^#(?!define \w+ \d+$)[^\n]*",
        r"^WC_API ",
    )
    headers = (PACKAGE_DIR / "declarations.h").read_text(encoding="utf-8")
    return re.sub("|".join(unreadable), "", headers, flags=re.MULTILINE | re.DOTALL)


ffi = cffi.FFI()
ffi.cdef(_declarations())
lib = ffi.dlopen(str(PACKAGE_DIR / "libwavecompress_python.so"))


def text(pointer: Any) -> str:
    return str(ffi.string(pointer), "utf-8", "replace") if pointer else ""


def utf8(string: str) -> bytes:
    return string.encode("utf-8", "surrogateescape")


VERSION = text(lib.wc_version())

DTYPES = {
    number: np.dtype(name.removeprefix("WC_").lower())
    for number, name in ffi.typeof("wc_type").elements.items()
}
_TYPES = {dtype: number for number, dtype in DTYPES.items()}


def is_supported(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "fiu" and dtype.newbyteorder("=") in _TYPES


def type_number(dtype: np.dtype[Any]) -> int:
    if not is_supported(dtype):
        raise Error(f"{dtype} is not supported: the types are float16, float32, float64 and integers")
    return int(_TYPES[dtype.newbyteorder("=")])


def to_shape(dtype: DTypeLike, sizes: Sequence[int]) -> Any:
    if len(sizes) > lib.WC_MAX_RANK:
        raise Error(f"an array may have {lib.WC_MAX_RANK} axes at most, not {len(sizes)}")
    return ffi.new("wc_shape *", (type_number(np.dtype(dtype)), len(sizes), list(sizes)))


def from_shape(shape: Any) -> tuple[np.dtype[Any], tuple[int, ...]]:
    return DTYPES[shape.type], tuple(shape.size[0 : shape.rank])


def fold(sizes: Sequence[int], like: Sequence[int]) -> list[int]:
    """Folds sizes into three, as the shape `like` is folded: into its last two long axes and the rest."""
    folded, slot = [1, 1, 1], 2
    for size, length in zip(reversed(sizes), reversed(like)):
        folded[slot] *= size
        slot -= slot > 0 and length != 1
    return folded


def address(array: NDArray[Any]) -> Any:
    return ffi.cast("void *", array.__array_interface__["data"][0])


class Context:
    """Threads and scratch memory for one call at a time."""

    def __init__(self, *, threads: int = 0, gpu: int | None = None, stream: int = 0) -> None:
        self.stream = stream
        options, made = ffi.new("wc_options *"), ffi.new("wc_context **")
        lib.wc_init_options(options, ffi.sizeof(options[0]))
        options.device, options.threads = lib.WC_DEVICE_CPU, threads
        if gpu is not None:
            options.device, options.gpu, options.cuda_stream = (
                lib.WC_DEVICE_CUDA,
                gpu,
                ffi.cast("void *", stream),
            )
        if lib.wc_context_create(options, made) != lib.WC_OK:
            raise Error(text(lib.wc_context_error(ffi.NULL)))
        self._pointer = ffi.gc(made[0], lib.wc_context_free)

    def accepts(self, function: Any, *arguments: Any) -> bool:
        """As `call`, but returns False for a wrong argument."""
        status = function(self._pointer, *arguments)
        if status not in (lib.WC_OK, lib.WC_ERROR_ARGUMENT):
            raise Error(text(lib.wc_context_error(self._pointer)))
        return bool(status == lib.WC_OK)

    def call(self, function: Any, *arguments: Any) -> None:
        if function(self._pointer, *arguments) != lib.WC_OK:
            raise Error(text(lib.wc_context_error(self._pointer)))


# Contexts wait here for the next call, by their number of threads, since faulting in fresh scratch memory
# takes as long as coding. A deque needs no lock, which a fork could leave held.
_idle: dict[int, deque[Context]] = {}
_STREAMS_KEPT = 4
_idle_on_gpu: dict[int, deque[Context]] = defaultdict(lambda: deque(maxlen=_STREAMS_KEPT))


class Loan:
    """Gives a context back, unless a call on it has failed."""

    def __init__(self, context: Context, idle: deque[Context]) -> None:
        self._context, self._idle = context, idle

    def __enter__(self) -> Context:
        return self._context

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is None:
            self._idle.append(self._context)


def borrowed_context(threads: int | None = None) -> Loan:
    """None stands for as many threads as the library chooses."""
    if threads is not None and not (isinstance(threads, (int, np.integer)) and 1 <= threads <= 4096):
        raise Error(f"threads must be from 1 to 4096, not {threads!r}")
    room = max(len(os.sched_getaffinity(0)) // threads, 1) if threads else 1
    idle = _idle.setdefault(threads or 0, deque(maxlen=room))
    try:
        return Loan(idle.pop(), idle)
    except IndexError:
        return Loan(Context(threads=threads or 0), idle)


def borrowed_gpu_context(gpu: int, stream: int) -> Loan:
    """A stream of 0 is CUDA's default one."""
    idle = _idle_on_gpu[gpu]
    for context in tuple(idle):
        if context.stream == stream:
            try:
                idle.remove(context)
            except ValueError:  # Another thread was quicker.
                continue
            return Loan(context, idle)
    return Loan(Context(gpu=gpu, stream=stream), idle)


def release_memory() -> None:
    """Frees the scratch memory and the threads that earlier calls have kept, on the host and on GPUs."""
    _idle.clear()
    _idle_on_gpu.clear()
