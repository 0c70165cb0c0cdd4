"""Checks the shapes and types of arguments, and gives each as a table with a row for each item."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]

# In the order of the library's BodyKind.
_KINDS = ("dynamic", "kinematic", "static")
_WIDTHS = {"mass": (), "radius": (), "gravity_scale": (), "inertia": (3,), "force": (3,), "torque": (3,)}


def one_of(name: str, value: object, known: Collection[str]) -> None:
    if not isinstance(value, str) or value not in known:
        raise ValueError(f"unknown {name} {value!r}; use one of {', '.join(known)}")


def _array(name: str, value: ArrayLike, kinds: str, remedy: str) -> Array:
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} is ragged; give rows of one length") from error
    if array.dtype.kind not in kinds and array.size:
        raise TypeError(f"{name} has the type {array.dtype}; give {remedy}")
    return array


def _broadcast(name: str, array: Array, shape: Shape) -> Array:
    try:
        return array if array.shape == shape else np.broadcast_to(array, shape)
    except ValueError:
        raise ValueError(f"{name} has the shape {array.shape}; give one that fits {shape}") from None


def _table(array: Array, width: int, narrow: type, wide: type) -> Array:
    """Copies only what cannot be read in place."""
    if array.dtype not in (narrow, wide) or not array.flags.aligned:
        array = array.astype(wide)
    return array.reshape(-1, width)


def motion(name: str, value: ArrayLike, shape: Shape) -> Array:
    """A column of the simulation's state. An array of integers has been truncated, and so is refused."""
    array = _array(name, value, "f" if isinstance(value, np.ndarray) else "fiu", "float32 or float64")
    if array.shape != shape:
        raise ValueError(f"{name} has the shape {array.shape}; give {shape}, with a row for each body")
    return _table(array, shape[-1], np.float32, np.float64)


def numbers(name: str, value: ArrayLike, shape: Shape, width: Shape) -> Array:
    array = _broadcast(name, _array(name, value, "fiu", "numbers"), shape + width)
    return _table(array, width[0] if width else 1, np.float32, np.float64)


def flags(name: str, value: ArrayLike, shape: Shape) -> Array:
    return _broadcast(name, _array(name, value, "b", "booleans").astype(bool), shape).ravel()


def pairs(name: str, value: ArrayLike, worlds: Shape) -> tuple[Array, Shape]:
    """Pairs of bodies, and the shape of their list."""
    array = _array(name, value, "iu", "the bodies' rows as integers")
    if array.shape in ((0,), (*worlds, 0)):
        array = array.reshape(0, 2)
    if array.ndim < 2 or array.shape[-1] != 2 or array.shape[:-2] not in ((), worlds):
        each = f", or ({worlds[0]}, k, 2) for each world's own" if worlds else ""
        raise ValueError(f"{name} has the shape {array.shape}; give (k, 2) for k pairs{each}")
    if array.dtype == np.uint64:
        array = np.minimum(array, np.uint64(2**63 - 1))  # The largest must not wrap round to padding.
    shape = (*worlds, array.shape[-2])
    return _table(_broadcast(name, array, (*shape, 2)), 2, np.int32, np.int64), shape


def properties(given: Mapping[str, Any], shape: Shape) -> dict[str, object]:
    """The properties of bodies that are not None."""
    checked: dict[str, object] = {"limits": None}
    for name, value in given.items():
        if value is None:
            continue
        if name == "kind":
            kinds = _array(name, value, "UOT", f"strings: {', '.join(_KINDS)}")
            codes = np.select([kinds == kind for kind in _KINDS], range(len(_KINDS)), -1)
            if (codes < 0).any():
                one_of(name, str(kinds[codes < 0][0]), _KINDS)
            checked[name] = _broadcast(name, codes.astype(np.uint8), shape).ravel()
        elif name == "can_sleep":
            checked[name] = flags(name, value, shape)
        elif name == "limits":
            checked[name] = limits(value)
        else:
            checked[name] = numbers(name, value, shape, _WIDTHS[name])
    return checked


def number(name: str, value: ArrayLike) -> float:
    return float(numbers(name, value, (), ())[0, 0])


def limits(value: object) -> dict[str, float]:
    if not isinstance(value, Mapping):
        raise TypeError(f"limits is {value!r}; give a dict such as {{'delay': 1.0}}")
    return {str(name): number(f"limits[{name!r}]", limit) for name, limit in value.items()}
