"""Where an array lives: on the host, or on a GPU in some library's care.

That library makes the results and any copies. So they come from its pool, in order on its stream.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from ._dlpack import device_view
from ._exchange import View, check_holds_bytes, device_of, host_array, host_bytes, host_view, to_native
from ._native import Error, Loan, borrowed_context, borrowed_gpu_context, type_number

# DLPack's device types for CUDA's own memory and its managed memory.
_CUDA_DEVICES = (2, 13)


def _is_instance(array: object, module: str, name: str) -> bool:
    """Imports nothing: a library that is not loaded has no arrays."""
    return isinstance(array, getattr(sys.modules.get(module), name, ()))


def _exportable(array: Any) -> Any:
    """DLPack can express neither PyTorch's gradients nor a negation that it has put off."""
    return array.detach().resolve_neg() if _is_instance(array, "torch", "Tensor") else array


class Host:
    def __enter__(self) -> None:
        """A call that computes here runs within this."""

    def __exit__(self, *_: object) -> None:
        pass

    def context(self, threads: int | None) -> Loan:
        return borrowed_context(threads)

    def values(self, array: Any) -> View:
        """In a layout that the C library takes, and so perhaps of a copy."""
        values = host_array(_exportable(array), "the array")
        type_number(values.dtype)
        return host_view(to_native(values))

    def compressed(self, buffer: Any) -> View:
        return host_view(host_bytes(buffer))

    def writable(self, out: Any, *, is_new: bool) -> View:
        return host_view(host_array(out, "out", to_write=True))

    def takes(self, view: View, field: Sequence[int]) -> bool:
        """Whether the C library can use the values where they lie, as a part of a field of that shape."""
        return view.layout.dtype.isnative and np.asarray(view.owner).flags.aligned

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        return np.empty(shape, dtype)

    def first_bytes(self, buffer: Any, size: int) -> Any:
        """A copy, so that the rest can be freed."""
        return buffer[:size].tobytes()

    def flipped(self, array: Any, axes: tuple[int, ...]) -> Any:
        return np.flip(array, axes)

    def filled(self, out: Any, values: Any) -> Any:
        host_array(out, "out", to_write=True)[...] = values
        return out


class Device(Host):
    """For a library that follows the array API standard, which knows only the default stream."""

    def __init__(self, array: Any, gpu: int) -> None:
        self.array, self.gpu, self.stream = array, gpu, 0

    def __enter__(self) -> None:
        self._chosen = self.chosen()
        self._chosen.__enter__()
        self.stream = self.current_stream()

    def __exit__(self, *_: object) -> None:
        self._chosen.__exit__(None, None, None)

    def chosen(self) -> AbstractContextManager[Any]:
        """Makes the array's GPU the library's current one."""
        return nullcontext()

    def current_stream(self) -> int:
        return 0

    def namespace(self) -> Any:
        if not hasattr(self.array, "__array_namespace__"):
            raise Error(f"cannot make a new {type(self.array).__name__}: give dense arrays, and out")
        return self.array.__array_namespace__()

    def context(self, threads: int | None) -> Loan:
        return borrowed_gpu_context(self.gpu, self.stream)

    def values(self, array: Any) -> View:
        view = device_view(array, "the array", self.stream, to_write=False)
        return view if self.takes(view, view.layout.shape) else self._dense_copy(array, view)

    def compressed(self, buffer: Any) -> View:
        view = device_view(buffer, "the compressed buffer", self.stream, to_write=False)
        check_holds_bytes(view.layout.dtype)
        return view if view.layout.strides == (1,) else self._dense_copy(buffer, view)

    def _dense_copy(self, array: Any, view: View) -> View:
        return self.writable(
            self.filled(self.empty(view.layout.shape, view.layout.dtype), array), is_new=True
        )

    def writable(self, out: Any, *, is_new: bool) -> View:
        return device_view(out, "out", self.stream, to_write=not is_new)

    def takes(self, view: View, field: Sequence[int]) -> bool:
        layout = view.layout
        is_box = layout.is_box if field == layout.shape else layout.is_box_of(field)
        return is_box and view.address % layout.dtype.itemsize == 0

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        library = self.namespace()
        return library.empty(shape, dtype=getattr(library, dtype.name), device=self.array.device)

    def first_bytes(self, buffer: Any, size: int) -> Any:
        return self.filled(self.empty((size,), np.dtype("u1")), buffer[:size])

    def flipped(self, array: Any, axes: tuple[int, ...]) -> Any:
        return self.namespace().flip(array, axis=axes)

    def filled(self, out: Any, values: Any) -> Any:
        out[...] = values
        return out


class CuPyDevice(Device):
    def chosen(self) -> AbstractContextManager[Any]:
        return self.namespace().cuda.Device(self.gpu)  # type: ignore[no-any-return]

    def current_stream(self) -> int:
        return int(self.namespace().cuda.get_current_stream().ptr)

    def namespace(self) -> Any:
        return sys.modules["cupy"]

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        return self.namespace().empty(shape, dtype)


class TorchDevice(Device):
    def chosen(self) -> AbstractContextManager[Any]:
        return self.namespace().cuda.device(self.gpu)  # type: ignore[no-any-return]

    def current_stream(self) -> int:
        return int(self.namespace().cuda.current_stream().cuda_stream)

    def namespace(self) -> Any:
        return sys.modules["torch"]

    def values(self, array: Any) -> View:
        return super().values(_exportable(array))

    def flipped(self, array: Any, axes: tuple[int, ...]) -> Any:
        return array.flip(axes)


class JaxDevice(Device):
    """Its arrays never change. So only one that nobody has seen yet is written to."""

    def writable(self, out: Any, *, is_new: bool) -> View:
        if not is_new:
            raise Error("out is read-only, like all arrays of JAX")
        return super().writable(out, is_new=is_new)

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        if sys.modules["jax"].dtypes.canonicalize_dtype(dtype) != dtype:
            raise Error(f"the values are {dtype}, which JAX holds only with jax_enable_x64")
        return super().empty(shape, dtype)

    def filled(self, out: Any, values: Any) -> Any:
        return values


_LIBRARIES = (("cupy", "ndarray", CuPyDevice), ("torch", "Tensor", TorchDevice), ("jax", "Array", JaxDevice))
HOST = Host()


def _place_of(array: Any) -> Host:
    device = device_of(array)
    if device is None:
        return HOST
    kind, gpu = device
    if kind not in _CUDA_DEVICES:
        raise Error(f"an array is on a device of DLPack's type {int(kind)}, and only CUDA's are supported")
    for module, name, place in _LIBRARIES:
        if _is_instance(array, module, name):
            return place(array, int(gpu))
    return Device(array, int(gpu))


class _TwoLibraries(Host):
    """Computes for one library what another has given, on the first one's stream."""

    def __init__(self, reading: Device, writing: Device) -> None:
        self._reading, self._writing = reading, writing

    def __enter__(self) -> None:
        self._writing.__enter__()
        self._reading.__enter__()
        self._reading.stream = self._writing.stream

    def __exit__(self, *_: object) -> None:
        self._reading.__exit__()
        self._writing.__exit__()

    def context(self, threads: int | None) -> Loan:
        return self._writing.context(threads)


def places(source: Any, out: Any) -> tuple[Host, Host, Host]:
    """Where a call reads, writes and computes. Without `out` it writes where it reads."""
    reading = _place_of(source)
    writing = reading if out is None else _place_of(out)
    if not isinstance(writing, Device):
        return reading, writing, reading
    if not isinstance(reading, Device):
        return reading, writing, writing
    if writing.gpu != reading.gpu:
        raise Error(f"out is on GPU {writing.gpu}, but the input is on GPU {reading.gpu}")
    if type(reading.array) is type(writing.array):
        return writing, writing, writing
    return reading, writing, _TwoLibraries(reading, writing)
