"""The `Stepper`: its arguments, and the names of bodies."""

import copy
import dataclasses
import math
import operator
import zlib
from collections.abc import Mapping
from typing import Any, Self, Unpack

import mujoco  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

from .._arguments import Array
from .._decisions import Decisions, Report, Settings, check_settings
from .._native import Host, World
from ._parts import Parts
from ._probe import check_version
from ._review import Review
from ._sensors import Sensors
from ._shapes import Shapes
from ._structure import Structure

_CLOSED = "this Stepper is closed; make a new one, or call mj_step"


@dataclasses.dataclass(frozen=True, eq=False)
class Saved:
    """A moment of a simulation, from `Stepper.save`. It can be restored many times, and pickled."""

    _data: mujoco.MjData = dataclasses.field(repr=False)
    _memory: bytes = dataclasses.field(repr=False)


class Stepper(Decisions):
    """Steps a MuJoCo simulation, and decides what sleeps in it.

    Between its calls, use and edit the model and the data as if it were not there. During one it changes
    the model's sleep settings, so give each thread its own model. Arrays have a row for each body.

    Args:
        model: The model. A body with `sleep="never"` stays awake.
        data: Its state.
        watch: Only judge: change nothing, and let MuJoCo simulate what it would have.
        **settings: See `islesleep.Settings`. Gravity is the model's, and the policy `island`. Without a
            `preset`, `length_unit` is 0.1, for scenes on the scale of a table top.
    """

    def __init__(
        self, model: mujoco.MjModel, data: mujoco.MjData, *, watch: bool = False, **settings: Unpack[Settings]
    ) -> None:
        if not isinstance(model, mujoco.MjModel) or not isinstance(data, mujoco.MjData):
            raise TypeError("model and data must be a mujoco.MjModel and a mujoco.MjData, in that order")
        if data.model is not model and data.model._sizes.tolist() != model._sizes.tolist():
            raise ValueError("data belongs to another model; give mujoco.MjData(model)")
        changes = check_settings(settings)
        if "gravity" in changes:
            raise ValueError("gravity is the model's; set model.opt.gravity")
        if str(changes.get("policy", "island")).lower() != "island":
            raise ValueError("policy must be 'island', since MuJoCo sleeps only whole islands")
        check_version(lambda m, d: Stepper.__new__(Stepper)._open(m, d, False, {}), watch=watch)
        self._open(model, data, bool(watch), changes)

    def _open(
        self, model: mujoco.MjModel, data: mujoco.MjData, watch: bool, changes: dict[str, object]
    ) -> Self:
        self._model, self._data, self._watch, self._changes = model, data, watch, changes
        self._is_closed = False
        structure, shapes = Structure(model), Shapes(model)
        sensors = Sensors(structure)
        given = {"limits": {}, "length_unit": 1.0 if "preset" in changes else 0.1} | changes
        self._world = World(1, model.nbody, shapes.bodies(), given)
        self._review = Review(structure, sensors, watch=watch)
        parts = Parts(structure, shapes, sensors, data)
        rules = (
            watch,
            self.limits,
            given["length_unit"],
            given.get("preset"),
            given.get("sleep_enabled", True),
        )
        self._host = Host(
            parts.engine(),
            parts.simulation(self._world, self._review, watch=watch),
            zlib.crc32(parts.layout() + repr(rules).encode()),
        )
        return self

    def step(self, nstep: int = 1, *, contacts: bool = False) -> None:
        """Advances the simulation by `nstep` steps, as `mj_step` does.

        With `contacts`, the last step also finds the sleepers' contacts and their forces. That step then
        costs as much as one without sleep.
        """
        if self._is_closed:
            raise RuntimeError(_CLOSED)
        if not hasattr(nstep, "__index__") or nstep < 0:
            raise ValueError(f"nstep is {nstep!r}; give a whole number, zero or more")
        self._host.step(nstep, bool(contacts))

    def step1(self, *, contacts: bool = False) -> None:
        """Takes the first half of a step, as `mj_step1` does. Follow it with `step2`, not `mj_step2`."""
        self._open_host().step1(bool(contacts))

    def step2(self) -> None:
        """Takes the second half, as `mj_step2` does. What was written since the first acts in this step."""
        self._open_host().step2()

    def wake(self, body: str | int | None = None) -> None:
        """Wakes a body and restarts its timer. Without one, or for one that is not dynamic, wakes all."""
        tree = -1 if body is None else int(self._model.body_treeid[self._row(body)])
        self._host.wake(tree if tree >= 0 else None)

    @property
    def awake(self) -> NDArray[np.bool_]:
        """A new mask of the bodies that do not rest. Static and mocap bodies are never among them."""
        # Their tree is -1.
        return np.asarray(np.append(self._host.awake(), False)[self._model.body_treeid])

    @property
    def settled(self) -> bool:
        """Whether every dynamic body rested after the last step."""
        return self._host.settled()

    @property
    def cannot_sleep(self) -> str | None:
        """Why MuJoCo has to simulate even the bodies that rest, if it has to."""
        return self._review.obstacle

    def explain(self, body: str | int) -> Report:
        """Says why a body, given by name or id, is in its state."""
        row = self._row(body)
        return self._report(self._current().explain, row)

    def save(self) -> Saved:
        """Returns a copy of the data, with all that the `Stepper` remembers. The model is not in it."""
        return Saved(copy.copy(self._data), self._host.save())

    def restore(self, saved: Saved) -> None:
        """Goes back to a moment that it, or one made like it, has saved. Steps then repeat exactly."""
        if not isinstance(saved, Saved):
            raise TypeError(f"saved is a {type(saved).__name__}; give what Stepper.save returned")
        self._open_host().restore(saved._memory)
        mujoco.mj_copyData(self._data, self._model, saved._data)

    def close(self) -> None:
        """Refuses further steps. Nothing needs giving back, so a `Stepper` may also just be dropped."""
        self._is_closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> tuple[Any, ...]:
        return self._host.save(), self._is_closed, self._model, self._data, self._watch, self._changes

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        memory, is_closed, *arguments = state
        self._open(*arguments)._host.restore(memory)
        self._is_closed = is_closed

    def _open_host(self) -> Host:
        if self._is_closed:
            raise RuntimeError(_CLOSED)
        return self._host

    def _current(self) -> World:
        return self._host.current()

    def _row(self, body: str | int) -> int:
        model = self._model
        if isinstance(body, str):
            body_id = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_BODY, body)
        else:
            body_id = operator.index(body) if hasattr(body, "__index__") else -1
        if not 0 <= body_id < model.nbody:
            error = KeyError if isinstance(body, str) else IndexError
            raise error(f"body is {body!r}; give a name in the model, or an id from 0 to {model.nbody - 1}")
        return int(model.body_weldid[body_id])

    def _arrange(self, column: Array) -> Array:
        return np.asarray(column[self._model.body_weldid])

    def _name(self, row: int) -> str | int:
        return self._model.body(row).name or row

    def _annotate(self, report: Report, named: Mapping[int, str]) -> None:
        report["disturbed"], report["creeping"] = {}, {}
        for row, label in named.items():
            if (tree := int(self._model.body_treeid[row])) < 0:
                continue
            if (last := self._host.disturbance(tree)) and last[1] <= self.limits["delay"]:
                report["disturbed"][self._name(row)] = last[0]
                report._text += f"\n  {label} was disturbed {last[1]:.2f} s ago by {last[0]}."
            if speed := self._host.creep(tree):
                report["creeping"][self._name(row)] = speed
                motion = "gathers speed" if math.isinf(speed) else f"moves on at {speed:.2g} m/s"
                report._text += f"\n  {label} is held awake while it {motion}."
