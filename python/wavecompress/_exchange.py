"""How other libraries' arrays come in: through the buffer protocol or DLPack, and with no copy."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._native import Error, ffi, is_supported, lib, to_shape

# DLPack's device types for ordinary memory, and for that which CUDA or ROCm has pinned.
_HOST_DEVICES = (1, 3, 11)


class Layout:
    """What follows from an array's type, shape and strides, which count values."""

    def __init__(self, dtype: np.dtype[Any], shape: tuple[int, ...], strides: tuple[int, ...]) -> None:
        self.dtype, self.shape, self.strides = dtype, shape, strides
        self.is_supported = is_supported(dtype) and len(shape) <= lib.WC_MAX_RANK
        self.nbytes = math.prod(shape) * dtype.itemsize
        reaches = [(length - 1) * step * dtype.itemsize for length, step in zip(shape, strides)]
        # In bytes from the first value.
        self.start = sum(reach for reach in reaches if reach < 0)
        self.stop = self.start + sum(map(abs, reaches)) + dtype.itemsize

    @cached_property
    def in_c(self) -> tuple[Any, Any]:
        """The shape and the strides, which nobody may change."""
        return to_shape(self.dtype, self.shape), ffi.new("int64_t[]", self.strides)

    @cached_property
    def is_box(self) -> bool:
        return self.is_box_of(self.shape)

    def is_box_of(self, field: Sequence[int]) -> bool:
        """Whether the C library can use such values in device memory, as a part of a field of that shape."""
        return bool(lib.wc_python_is_box(to_shape(self.dtype, field), *self.in_c))


# Working this out takes a tenth of the time in which a GPU codes 16 MiB.
layout_of = lru_cache(maxsize=256)(Layout)


class View(NamedTuple):
    """Where an array's values lie, in the host's memory or a device's."""

    address: int
    layout: Layout
    owner: object

    @property
    def pointer(self) -> Any:
        return ffi.cast("void *", self.address)

    def may_overlap(self, other: View) -> bool:
        ours, theirs, distance = self.layout, other.layout, other.address - self.address
        return ours.start - theirs.stop < distance < ours.stop - theirs.start and bool(
            ours.nbytes and theirs.nbytes
        )


def device_of(array: Any) -> tuple[int, int] | None:
    """DLPack's type and number of the array's device, or None for the host."""
    if isinstance(array, np.ndarray):
        return None
    if not hasattr(array, "__dlpack_device__"):
        if hasattr(array, "__cuda_array_interface__"):
            raise Error(f"{type(array).__name__} does not offer DLPack: wrap it, as with cupy.asarray")
        return None
    try:
        device: tuple[int, int] = array.__dlpack_device__()
    except (BufferError, RuntimeError, ValueError) as error:
        raise Error(f"an array is not on one known device: {error}") from error
    return None if device[0] in _HOST_DEVICES else device


def host_array(array: Any, name: str, *, to_write: bool = False) -> NDArray[Any]:
    """A view of the argument called `name`. What is only to be read may also be a list or a number."""
    if to_write and isinstance(array, np.ma.MaskedArray) and np.ma.is_masked(array):
        raise Error(f"{name} has a mask, which would hide the values: give its data")
    if isinstance(array, np.ndarray):
        view = np.asarray(array)
    elif device_of(array):
        raise Error(f"{name} is in a device's memory, and must be in the host's")
    else:
        try:
            if hasattr(array, "__dlpack__"):
                view = np.from_dlpack(array)
            else:
                view = np.asarray(memoryview(array) if to_write or isinstance(array, bytes) else array)
        except (BufferError, RuntimeError, TypeError, ValueError) as error:
            raise Error(f"{name} cannot be used as an array: {error}") from error
    if to_write and not view.flags.writeable:
        raise Error(f"{name} is read-only")
    return view


def host_view(array: NDArray[Any]) -> View:
    strides = tuple(stride // (array.itemsize or 1) for stride in array.strides)
    return View(array.ctypes.data, layout_of(array.dtype, array.shape, strides), array)


def check_holds_bytes(dtype: np.dtype[Any]) -> None:
    if dtype.kind not in "uiSV":
        raise Error(f"the compressed buffer must hold bytes, not {dtype}")


def host_bytes(buffer: Any) -> NDArray[np.uint8]:
    view = host_array(buffer, "the compressed buffer")
    check_holds_bytes(view.dtype)
    return np.ascontiguousarray(view).reshape(-1).view(np.uint8)


def to_native(array: NDArray[Any], order: Any = "K") -> NDArray[Any]:
    native = array.dtype.newbyteorder("=")
    return array.astype(native, order=order, copy=not array.flags.aligned)
