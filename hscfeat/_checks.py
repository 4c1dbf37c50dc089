"""Validation of arguments, with messages that name them."""

import math
import numbers
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike


def integer(name: str, value: Any, low: int = 1, high: float = math.inf) -> int:
    if not isinstance(value, numbers.Integral) or not low <= int(value) <= high:
        bounds = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
        raise ValueError(f"{name} must be an integer {bounds}, not {value!r}")
    return int(value)


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    if not isinstance(value, numbers.Real) or not low <= float(value) <= high:
        raise ValueError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")
    return float(value)


def choice(name: str, value: Any, *options: Any) -> Any:
    if value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")
    return value


def real_array(
    name: str, value: ArrayLike, shape: tuple[int | None, ...], dtype: DTypeLike = np.float32
) -> np.ndarray:
    """A contiguous array of `shape`, in which None stands for any length."""
    given = np.asarray(value)
    if given.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not {given.dtype}")
    if given.ndim != len(shape) or any(
        wanted not in (None, length) for wanted, length in zip(shape, given.shape, strict=True)
    ):
        wanted = ", ".join("n" if length is None else str(length) for length in shape)
        raise ValueError(f"{name} must have shape ({wanted}), not {given.shape}")
    with np.errstate(over="ignore", invalid="ignore"):
        return np.require(given, dtype, ["C", "A", "E"])


def finite_array(
    name: str, value: ArrayLike, shape: tuple[int | None, ...], dtype: DTypeLike = np.float32
) -> np.ndarray:
    """As `real_array`, without NaN or infinity."""
    array = real_array(name, value, shape, dtype)
    values = array if array.dtype.kind == "f" else np.asarray(value)
    if values.size and not (np.isfinite(values.min()) and np.isfinite(values.max())):
        raise ValueError(f"{name} holds NaN, infinity or values too large for {array.dtype}")
    return array


def frozen_array(
    name: str, value: ArrayLike, shape: tuple[int | None, ...], dtype: DTypeLike = np.float32
) -> np.ndarray:
    """A read-only copy, checked as by `finite_array`."""
    array = finite_array(name, value, shape, dtype).copy()
    array.flags.writeable = False
    return array


def settle(instance: object, **fields: Any) -> None:
    """Store validated fields on a frozen dataclass."""
    for name, value in fields.items():
        object.__setattr__(instance, name, value)
