"""Arrays to bytes and back."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypedDict, overload

import numpy as np
from numpy.typing import NDArray

from ._exchange import View, layout_of
from ._native import Context, Error, ffi, fold, from_shape, lib, type_number
from ._places import Host, places
from ._settings import Effort, Fills, finite_fills, shared_settings

if TYPE_CHECKING:
    from typing_extensions import Unpack

_ALWAYS_EXACT = ("f2", "i8", "u8")
_BYTE = np.dtype("u1")
_SIZE = ffi.typeof("size_t *")


class _Options(TypedDict, total=False):
    abs: float | None
    rel: float | None
    pointwise: float | None
    floor: float | None
    lossless: bool
    psnr: float | None
    rmse: float | None
    ratio: float | None
    effort: Effort
    fills: Fills
    chunks: Sequence[int] | None
    threads: int | None


def _filled(array: np.ma.MaskedArray[Any, Any]) -> tuple[NDArray[Any], float]:
    """A masked array's values with its fill value in place, and that value."""
    type_number(array.dtype)
    with np.errstate(over="ignore"):
        fill = np.asarray(array.fill_value).astype(array.dtype).item()
    if np.any((array.data == fill) & ~np.ma.getmaskarray(array)):
        raise Error(f"the fill_value {fill} is also a value that is not masked: give the array another one")
    return array.filled(fill), float(fill)


def _chunk_shape(chunks: Sequence[int], shape: Sequence[int]) -> tuple[int, ...]:
    try:
        lengths = [operator.index(chunk) for chunk in chunks]
    except TypeError:
        lengths = [0]
    if len(lengths) != len(shape) or min(lengths, default=1) < 1:
        raise Error(f"chunks must be {len(shape)} lengths of 1 or more, not {chunks!r}")
    within = [min(chunk, max(length, 1)) for chunk, length in zip(lengths, shape)]
    return tuple(min(length, 2**32 - 1) for length in fold(within, shape))


def _check_room(room: View, values: View) -> None:
    layout = room.layout
    if layout.dtype != _BYTE or len(layout.shape) != 1 or (layout.nbytes > 1 and layout.strides != (1,)):
        raise Error("out must be bytes or uint8, with one axis and no gaps")
    if room.may_overlap(values):
        raise Error("out overlaps the array")


@overload
def compress(array: NDArray[Any] | Sequence[Any] | float, **options: Unpack[_Options]) -> bytes: ...
@overload
def compress(array: Any, *, out: Any = None, **options: Unpack[_Options]) -> Any: ...
def compress(
    array: Any,
    *,
    abs: float | None = None,
    rel: float | None = None,
    pointwise: float | None = None,
    floor: float | None = None,
    lossless: bool = False,
    psnr: float | None = None,
    rmse: float | None = None,
    ratio: float | None = None,
    effort: Effort = "default",
    fills: Fills = None,
    chunks: Sequence[int] | None = None,
    threads: int | None = None,
    out: Any = None,
) -> Any:
    """Compresses an array of floats or integers. Give one bound or target, or none to have a bound chosen.

    The result knows its shape and type. It is bytes, or for an array on a GPU a uint8 array of the same
    library on that GPU. Float16 and 64-bit integers keep every bit under any bound.

    Args:
        array: Any array. A masked array's missing points come back as its `fill_value`.
        abs: The largest error at any point.
        rel: The same, as a share of the range of the valid values.
        pointwise: The largest error as a share of each value's size; below 1.
        floor: With `pointwise`, an error that is always allowed, which makes values near zero cheap.
        lossless: Keep every bit.
        psnr: A target for the peak signal-to-noise ratio of the whole array, in decibels.
        rmse: A target for its root mean square error.
        ratio: A target for its raw size over its compressed size.
        effort: "default", "fast" for speed, or "max" to take longer for fewer bytes.
        fills: Values that stand for missing data. They stay exact, like NaN and the infinities.
        chunks: The shape of the parts that can be decoded alone. By default they have about 2 million points.
        threads: By default OMP_NUM_THREADS, or else one for each CPU. The bytes do not depend on it.
        out: Bytes to write to, on the host or the GPU. The result is then `out[:size]`.

    Raises:
        Error: If an argument is wrong, the array is of another type, or it cannot reach the ratio.
    """
    if isinstance(array, np.ma.MaskedArray) and np.ma.is_masked(array):
        array, fill = _filled(array)
        fills = (fill, *finite_fills(fills))
    bounds = (abs, rel, pointwise, 0 if lossless else None, psnr, rmse, ratio)
    reading, writing, computing = places(array, out)
    with computing:
        values = reading.values(array)
        layout = values.layout
        chunk = () if chunks is None else _chunk_shape(chunks, layout.shape)
        settings = shared_settings(bounds, floor, effort, chunk, fills)
        (shape, strides), size = layout.in_c, ffi.new(_SIZE)
        # A bound of zero stands for wrong settings, which the call then names.
        packed = writing.empty((lib.wc_compress_bound(settings, shape),), _BYTE) if out is None else out
        room = writing.writable(packed, is_new=out is None)
        if out is not None:
            _check_room(room, values)
        with computing.context(threads) as context:
            source, target = (values.pointer, strides), (room.pointer, room.layout.nbytes)
            context.call(lib.wc_compress_strided, settings, shape, *source, *target, size)
        if (
            ratio
            and 0 < layout.nbytes < settings.bound * size[0]
            and layout.dtype.str[1:] not in _ALWAYS_EXACT
        ):
            raise Error(
                f"the array cannot reach a ratio of {ratio}: the most is {layout.nbytes / size[0]:.3g}"
            )
        return writing.first_bytes(packed, size[0]) if out is None else out[: size[0]]


def _ranges(region: Any, shape: Sequence[int]) -> list[int | range]:
    """An index or a range for each axis."""
    items = list(region) if isinstance(region, tuple) else [region]
    gaps = [place for place, item in enumerate(items) if item is Ellipsis]
    gap = gaps[0] if gaps else len(items)
    named = len(items) - len(gaps[:1])
    if named > len(shape):
        raise Error(f"the region has {named} axes, but the array has {len(shape)}")
    items[gap : gap + 1] = [slice(None)] * (len(shape) - named)
    try:
        return [range(length)[item] for item, length in zip(items, shape)]
    except IndexError:
        raise Error(f"the region {region!r} lies outside the array, whose shape is {shape}") from None
    except (TypeError, ValueError):
        raise Error(f"the region must be made of integers, slices and one ..., not {region!r}") from None


def decompress(buffer: Any, *, out: Any = None, region: Any = None, threads: int | None = None) -> Any:
    """Returns the array that `compress` made a buffer of, in C order and the machine's byte order.

    Args:
        buffer: Bytes, or any array that holds them. If that is on a GPU, so is the result.
        out: An array of the result's shape and type, in any layout and on any device, to fill and return.
        region: The part to decode, as integers and slices: `numpy.s_[10, :64]`. Only the chunks from its
            first point to its last along each axis are decoded.
        threads: As for `compress`.

    Raises:
        Error: If the buffer is damaged or truncated, or an argument is wrong.
    """
    reading, writing, computing = places(buffer, out)
    with computing, computing.context(threads) as context:
        data = reading.compressed(buffer)
        if out is not None and region is None and _decode_whole(context, data, writing, out):
            return out
        stored = ffi.new("wc_shape *")
        context.call(lib.wc_compressed_shape, data.pointer, data.layout.nbytes, stored)
        dtype, whole = from_shape(stored)
        if out is None and region is None:
            result = writing.empty(whole, dtype)
            _decode_box(context, data, ffi.NULL, writing.writable(result, is_new=True))
            return result
        return _decode_region(context, data, dtype, whole, region, writing, out)


def _decode_whole(context: Context, data: View, place: Host, out: Any) -> bool:
    """Spares a trip to the GPU for the shape. Does nothing unless `out` is just what the library takes."""
    view = place.writable(out, is_new=False)
    layout = view.layout
    if not (layout.is_supported and place.takes(view, layout.shape)) or view.may_overlap(data):
        return False
    shape, strides = layout.in_c
    return context.accepts(
        lib.wc_decompress_region, data.pointer, data.layout.nbytes, ffi.NULL, shape, view.pointer, strides
    )


def _decode_region(
    context: Context,
    data: View,
    dtype: np.dtype[Any],
    whole: Sequence[int],
    region: Any,
    place: Host,
    out: Any,
) -> Any:
    taken = _ranges(... if region is None else region, whole)
    shape = tuple(len(each) for each in taken if isinstance(each, range))
    result = place.empty(shape, dtype) if out is None else out
    view = place.writable(result, is_new=out is None)
    given = view.layout
    if given.shape != shape or given.dtype.newbyteorder("=") != dtype:
        raise Error(f"out must be {dtype} of the shape {shape}, not {given.dtype} of the shape {given.shape}")
    if not given.nbytes:
        return result

    view = _with_every_axis(view, taken)
    dense = all(isinstance(each, int) or each.step == 1 for each in taken)
    if dense and place.takes(view, whole) and not view.may_overlap(data):
        _decode_box(context, data, [each if isinstance(each, int) else each[0] for each in taken], view)
        return result
    return place.filled(result, _decode_apart(context, data, dtype, taken, place))


def _with_every_axis(view: View, taken: list[int | range]) -> View:
    """Puts back the axes that an integer took away."""
    axes = iter(zip(view.layout.shape, view.layout.strides))
    every = [next(axes) if isinstance(each, range) else (1, 0) for each in taken]
    shape, strides = tuple(pair[0] for pair in every), tuple(pair[1] for pair in every)
    return view._replace(layout=layout_of(view.layout.dtype, shape, strides))


def _decode_box(context: Context, data: View, start: Any, box: View) -> None:
    shape, strides = box.layout.in_c
    context.call(
        lib.wc_decompress_region, data.pointer, data.layout.nbytes, start, shape, box.pointer, strides
    )


def _decode_apart(
    context: Context, data: View, dtype: np.dtype[Any], taken: list[int | range], place: Host
) -> Any:
    """Decodes the box around the points into new memory, and picks them from it."""
    ends = [sorted((each[0], each[-1])) if isinstance(each, range) else (each, each) for each in taken]
    box = place.empty(tuple(last + 1 - first for first, last in ends), dtype)
    _decode_box(context, data, [first for first, _ in ends], place.writable(box, is_new=True))
    # PyTorch takes no negative step.
    steps = [each.step if isinstance(each, range) else 0 for each in taken]
    backwards = tuple(axis for axis, step in enumerate(steps) if step < 0)
    box = place.flipped(box, backwards) if backwards else box
    return box[(*(slice(None, None, abs(step)) if step else 0 for step in steps), ...)]
