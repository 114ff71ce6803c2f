"""Reads where a DLPack array's values lie. NumPy does that only for host memory."""

from __future__ import annotations

import ctypes
from functools import lru_cache
from typing import Any

from ._exchange import Layout, View, layout_of
from ._native import DTYPES, Error, ffi

# The layouts that DLPack 1 fixes.
ffi.cdef("""
    typedef struct {
        uintptr_t data;
        int32_t device_type, device_id, ndim;
        uint32_t dtype; /* the kind, the bits and the lanes, from the lowest byte on */
        int64_t *shape, *strides;
        uint64_t byte_offset;
    } DLTensor;
    typedef struct {
        uint32_t major, minor;
        void *manager, *deleter;
        uint64_t flags;
        DLTensor tensor;
    } DLManagedTensorVersioned;
""")
_READ_ONLY, _IS_COPY = 1, 2
_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}
_DTYPES = {("iuf".index(dtype.kind), 8 * dtype.itemsize, 1): dtype for dtype in DTYPES.values()}
_VERSIONED = ffi.typeof("DLManagedTensorVersioned *")

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _export(array: Any, stream: int) -> Any:
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # A library from before DLPack 1.
        return array.__dlpack__(stream=stream)


def _tensor_and_flags(capsule: Any) -> tuple[Any, int]:
    kind = _capsule_name(capsule)
    if kind == b"dltensor":
        return ffi.cast("DLTensor *", _capsule_pointer(capsule, kind)), 0
    managed = ffi.cast(_VERSIONED, _capsule_pointer(capsule, b"dltensor_versioned"))
    if managed.major != 1:
        raise BufferError(f"it comes by DLPack {managed.major}, not 1")
    return managed.tensor, managed.flags


def _dense_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    strides = [1] * len(shape)
    for axis in range(len(shape) - 1, 0, -1):
        strides[axis - 1] = strides[axis] * shape[axis]
    return tuple(strides)


@lru_cache(maxsize=256)
def _layout(packed_type: int, shape: tuple[int, ...], strides: tuple[int, ...] | None) -> Layout:
    kind, bits, lanes = packed_type & 0xFF, packed_type >> 8 & 0xFF, packed_type >> 16
    if (kind, bits, lanes) not in _DTYPES:
        name = f"{_KINDS.get(kind, 'a type')} of {bits * lanes} bits"
        raise Error(f"{name} is not supported: the types are float16, float32, float64 and integers")
    return layout_of(_DTYPES[kind, bits, lanes], shape, _dense_strides(shape) if strides is None else strides)


def device_view(array: Any, name: str, stream: int, *, to_write: bool) -> View:
    """The array's library makes `stream` wait for the values. They stay alive as long as the view."""
    try:
        # DLPack numbers CUDA's default stream 1. The capsule stays unmarked, so it frees what it holds.
        capsule = _export(array, stream or 1)
        tensor, flags = _tensor_and_flags(capsule)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise Error(f"{name} cannot be used as an array: {error}") from error
    if to_write and flags & (_READ_ONLY | _IS_COPY):
        raise Error(f"{name} is read-only")
    axes, strides = tensor.ndim, tensor.strides
    shape = tuple(tensor.shape[0:axes]) if axes else ()
    layout = _layout(tensor.dtype, shape, tuple(strides[0:axes]) if strides else None)
    return View(tensor.data + tensor.byte_offset, layout, capsule)
