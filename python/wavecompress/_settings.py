"""From keyword arguments to the library's settings."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import chain
from typing import Any, Literal, Union

import numpy as np

from ._native import Error, ffi, lib

Effort = Literal["fast", "default", "max"]
Fills = Union[float, Iterable[float], None]
Bounds = Union[float, Mapping[str, float], None]

MODES = {
    "abs": lib.WC_MODE_ABSOLUTE,
    "rel": lib.WC_MODE_RELATIVE,
    "pointwise": lib.WC_MODE_POINTWISE,
    "lossless": lib.WC_MODE_LOSSLESS,
    "psnr": lib.WC_MODE_PSNR,
    "rmse": lib.WC_MODE_RMSE,
    "ratio": lib.WC_MODE_RATIO,
}
_EFFORTS = {"fast": lib.WC_EFFORT_FAST, "default": lib.WC_EFFORT_DEFAULT, "max": lib.WC_EFFORT_MAX}
_PLAIN_TYPES = {type(None), int, float, str}  # whose equal values make equal settings


def number(name: str, value: Any) -> float:
    """A finite number, zero or more."""
    try:
        result = float(value)
    except (TypeError, ValueError):
        result = math.nan
    if not (math.isfinite(result) and result >= 0):
        raise Error(f"{name} must be a finite number, zero or more, not {value!r}")
    return result


def check_effort(effort: str) -> None:
    if not isinstance(effort, str) or effort not in _EFFORTS:
        raise Error(f"effort must be 'fast', 'default' or 'max', not {effort!r}")


def by_pattern(given: Any) -> Mapping[Any, Any]:
    """One value or a mapping of them. The key None stands for all datasets."""
    return {} if given is None else given if isinstance(given, Mapping) else {None: given}


def lossless_patterns(lossless: bool | str | Iterable[str]) -> Iterable[str | None]:
    patterns = [lossless] if isinstance(lossless, str) else lossless
    return patterns if isinstance(patterns, Iterable) else [None] * bool(lossless)


def check_floor(floor: float | None, pointwise: float | None) -> None:
    if floor is not None and number("floor", floor) and pointwise is None:
        raise Error("a floor goes only with a pointwise bound")


def finite_fills(fills: Fills) -> tuple[float, ...]:
    """The distinct ones that need naming: NaN and the infinities are always exact."""
    try:
        listed: Any = () if fills is None else list(fills) if np.iterable(fills) else [fills]
        split = ((fill.real, fill.imag) if np.iscomplexobj(fill) else (fill,) for fill in listed)
        return tuple(dict.fromkeys(filter(math.isfinite, map(float, chain.from_iterable(split)))))
    except (TypeError, ValueError):
        raise Error(f"fills must be numbers, not {fills!r}") from None


def make_settings(bounds: dict[str, float | None], effort: str = "default", fills: Fills = None) -> Any:
    """`bounds` has the names of MODES. With none that is set, the library chooses."""
    settings = ffi.new("wc_settings *")
    lib.wc_init_settings(settings, ffi.sizeof(settings[0]))
    given = {name: bound for name, bound in bounds.items() if bound is not None}
    if len(given) > 1:
        raise Error(f"give one bound or target, not {' and '.join(given)}")
    for name, bound in given.items():
        settings.mode, settings.bound = MODES[name], number(name, bound)

    check_effort(effort)
    settings.effort = _EFFORTS[effort]
    listed = finite_fills(fills)
    if len(listed) > lib.WC_MAX_FILLS:
        raise Error(f"there may be {lib.WC_MAX_FILLS} fills at most, not {len(listed)}")
    settings.fills, settings.fill_count = listed, len(listed)
    return settings


def _whole_settings(
    bounds: tuple[float | None, ...], floor: float | None, effort: str, chunk: tuple[int, ...], fills: Fills
) -> Any:
    settings = make_settings(dict(zip(MODES, bounds)), effort, fills)
    settings.floor = 0 if floor is None else number("floor", floor)
    settings.chunk = chunk
    return settings


_kept_settings = lru_cache(maxsize=64)(_whole_settings)


def shared_settings(
    bounds: tuple[float | None, ...], floor: float | None, effort: str, chunk: tuple[int, ...], fills: Fills
) -> Any:
    """Settings that nobody may change. `bounds` follows the order of MODES."""
    if fills is None and _PLAIN_TYPES.issuperset(map(type, (*bounds, floor, effort))):
        return _kept_settings(bounds, floor, effort, chunk, None)
    return _whole_settings(bounds, floor, effort, chunk, fills)
