"""Views of MuJoCo's memory, which the native half reads and writes without a call."""

import copy
import ctypes
import functools
import re
from collections.abc import Iterable
from typing import Any

import mujoco  # type: ignore[import-untyped]
import numpy as np

from .._arguments import Array

# These arrays of a model bear on no step. Every other is compared, and so is one that MuJoCo adds.
_INERT = re.compile(
    r"(tex|mat|skin|name|key|text|numeric|tuple)_.*|names_map|.*_(rgba|matid|user|castshadow)"
    r"|mesh_(face)?(normal|texcoord)|light_(?!pos|dir|mode|bodyid|targetbodyid).*"
)
# These are derived from others or cannot be edited safely, and so may take turns.
_BULK = re.compile(
    r"(mesh|bvh|oct|B|D|M)_.*|map.*|.*(adr|num|bodyid|parentid|rootid|weldid|treeid|jntid)|geom_aabb"
)
# An array of `_BULK` takes turns from the first size on, in bytes, and any array from the second.
_SMALL, _LARGE = 512, 256 * 1024


def flat(array: Array, dtype: Any = None) -> Array:
    """A view, never a copy: MuJoCo's arrays are contiguous. Its empty ones may have no address."""
    dtype = dtype or array.dtype
    return array.reshape(-1).view(dtype) if array.size else np.empty(0, dtype)


def _view(owner: object, address: int, count: int, dtype: Any) -> Array:
    memory: Any = (ctypes.c_char * (count * np.dtype(dtype).itemsize)).from_address(address)
    memory.owner = owner
    return np.frombuffer(memory, dtype)


@functools.cache
def _scratch() -> mujoco.MjModel:
    return mujoco.MjModel.from_xml_string('<mujoco><size memory="16K"/></mujoco>')


@functools.cache
def _offset(path: str) -> tuple[int, type]:
    """Where a field such as `model.opt.timestep` lies in its struct, as a write to it shows."""
    root, *_, name = path.split(".")
    struct = copy.copy(_scratch()) if root == "model" else mujoco.MjData(_scratch())
    # The numbers that are wanted lie before these arrays.
    owner, end = (struct.opt, struct.stat.center) if root == "model" else (struct, struct.energy)
    dtype = np.float64 if isinstance(getattr(owner, name), float) else np.int32
    memory = _view(struct, struct._address, (end.ctypes.data - struct._address) // dtype().itemsize, dtype)
    mark = 0x5A17C3E9
    setattr(owner, name, mark)
    [place] = np.flatnonzero(memory == mark)
    return int(place) * dtype().itemsize, dtype


def option(model: mujoco.MjModel, name: str) -> Array:
    offset, dtype = _offset(f"model.opt.{name}")
    return _view(model, model._address + offset, 1, dtype)


def number(data: mujoco.MjData, name: str) -> Array:
    offset, dtype = _offset(f"data.{name}")
    return _view(data, data._address + offset, 1, dtype)


@functools.cache
def _header_size() -> int:
    """The length of a model's sizes, flags and options."""
    options = mujoco.MjOption()
    names = [name for name in dir(options) if name[0] != "_" and type(getattr(options, name)) in (int, float)]
    return max(_offset(f"model.opt.{name}")[0] for name in names) + 4


def watched(model: mujoco.MjModel) -> dict[str, object]:
    """The fields of `Edits`. A model's arrays lie in one block of memory, so neighbours are joined."""
    has_medium = model.opt.density or model.opt.viscosity
    arrays = {name: getattr(model, name) for name in model._all_fields}
    spans: dict[str, list[list[int]]] = {"inert": [], "usual": [], "bulk": [], "large": []}
    last = None
    for start, size, name in sorted(
        (array.ctypes.data, array.nbytes, name)
        for name, array in arrays.items()
        if isinstance(array, np.ndarray) and array.size
    ):
        if _INERT.fullmatch(name):
            kind = "inert"
        elif size >= _SMALL and (_BULK.fullmatch(name) or (name == "geom_fluid" and not has_medium)):
            kind = "bulk"
        else:
            kind = "large" if size >= _LARGE else "usual"
        if kind == last and start - spans[kind][-1][1] < 64:
            spans[kind][-1][1] = start + size
        else:
            spans[kind].append([start, start + size])
        last = kind

    def views(spans: Iterable[list[int]]) -> list[Array]:
        return [_view(model, start, end - start, np.uint8) for start, end in spans]

    header = [model._address, model._address + _header_size()]
    queues = [{"spans": views(spans[kind])} for kind in ("bulk", "large")]
    return {"spans": views([header, *spans["usual"]]), "queues": queues}
