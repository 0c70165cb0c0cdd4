"""The step: what is done to MuJoCo's options around `mj_step`, and the names of bodies."""

import operator
from collections.abc import Mapping
from typing import NoReturn, Self, Unpack

import mujoco  # type: ignore[import-untyped]
import numpy as np

from .._arguments import Array
from .._decisions import Decisions, Report, Settings, check_settings
from .._native import Host, World
from ._model import Description, contact_margin
from ._probe import ANY_SPEED, NO_SPEED, check_version

_SLEEP = int(mujoco.mjtEnableBit.mjENBL_SLEEP)


class Stepper(Decisions):
    """Steps a MuJoCo simulation, and decides what sleeps in it.

    Arrays have a row for each of the model's bodies. Until `close`, it owns the model's sleep flag,
    `sleep_tolerance` and `tree_sleep_policy`; a body with `sleep="never"` stays awake. During a step it also
    writes `body_contype` and `body_conaffinity`, so give each thread its own model.

    Args:
        model: The model.
        data: Its state. Write to it between steps as you would with `mj_step`.
        watch: Only judge: change nothing, and let MuJoCo simulate what it would have.
        **settings: See `islesleep.Settings`. Gravity is the model's, and the policy `island`. Without a
            `preset`, `length_unit` is 0.1, for scenes on the scale of a table top.
    """

    def __init__(
        self, model: mujoco.MjModel, data: mujoco.MjData, *, watch: bool = False, **settings: Unpack[Settings]
    ) -> None:
        if not isinstance(model, mujoco.MjModel) or not isinstance(data, mujoco.MjData):
            raise TypeError("model and data must be a mujoco.MjModel and a mujoco.MjData, in that order")
        sizes = len(data.qpos), len(data.qvel), len(data.xpos), len(data.ctrl), len(data.act)
        sizes_wanted = model.nq, model.nv, model.nbody, model.nu, model.na
        more = len(data.eq_active), len(data.mocap_pos), len(data.tree_asleep), len(data.geom_xpos)
        if (*sizes, *more) != (*sizes_wanted, model.neq, model.nmocap, model.ntree, model.ngeom):
            raise ValueError("data belongs to another model; give mujoco.MjData(model)")
        changes = check_settings(settings)
        if "gravity" in changes:
            raise ValueError("gravity is the model's; set model.opt.gravity")
        if str(changes.get("policy", "island")).lower() != "island":
            raise ValueError("policy must be 'island', since MuJoCo sleeps only whole islands")
        check_version(watch=watch)
        self._model, self._data, self._options, self._watch = model, data, model.opt, watch
        self._check_options()
        if not watch and (model.eq_type == int(mujoco.mjtEq.mjEQ_TENDON)).any():
            raise ValueError("MuJoCo cannot sleep with a tendon equality; couple joints, or pass watch=True")

        description = Description(model)
        defaults = {"gravity": model.opt.gravity.tolist(), "length_unit": 1.0 if "preset" in changes else 0.1}
        self._world = World(1, model.nbody, description.bodies(watch=watch), defaults | changes)
        self._seen_options = self._followed_options()
        self._margin = contact_margin(model)
        self._is_closed = False
        # With sleep on, MuJoCo keeps the static bodies where an earlier step or a reset put them.
        self._statics_are_placed = bool((data.tree_asleep >= 0).any())
        self._original = self._has_sleep(), model.opt.sleep_tolerance, model.tree_sleep_policy.copy()
        policies, kinds = model.tree_sleep_policy, mujoco.mjtSleepPolicy
        refused = np.flatnonzero(policies == int(kinds.mjSLEEP_AUTO_NEVER))
        self._allowed = np.setdiff1d(refused, description.sleepless_trees())
        # Between steps nothing is slow enough, so other data of this model never sleep by accident. But
        # a reset must be able to put the bodies that start asleep to sleep.
        self._idle_tolerance = 0.0 if (policies == int(kinds.mjSLEEP_INIT)).any() else NO_SPEED
        self._host = Host(self._world, description.parts(data), watch)
        self._allow_sleep()
        self._host.model_changed()  # That edit is our own.

    def step(self, nstep: int = 1) -> None:
        """Advances the simulation by `nstep` steps, as `mj_step` does."""
        if self._is_closed:
            raise RuntimeError("this Stepper is closed; make a new one, or call mj_step")
        if not hasattr(nstep, "__index__") or nstep < 0:
            raise ValueError(f"nstep is {nstep!r}; give a whole number, zero or more")
        for _ in range(nstep):
            self._step()

    def _step(self) -> None:
        options, world = self._options, self._world
        if (followed := self._followed_options()) != self._seen_options:
            self._check_options()
            world.configure(check_settings({"gravity": options.gravity}))
            self._seen_options = followed
            self.wake()
        if self._host.model_changed():
            self._allow_sleep()  # mj_setConst takes it back.
            self.wake()
        try:
            some_sleep = self._host.before(world, self._margin)
            if not self._watch:
                self._set_sleep(self._statics_are_placed)
                options.sleep_tolerance = ANY_SPEED if some_sleep else NO_SPEED
            mujoco.mj_step(self._model, self._data)
        finally:
            self._host.restore()
            if not self._watch:
                options.sleep_tolerance = self._idle_tolerance
        self._statics_are_placed = True
        contacts = self._data.contact
        self._host.after(world, options.timestep, (contacts.geom, contacts.flex, contacts.exclude))

    def wake(self, body: str | int | None = None) -> None:
        """Wakes a body at the next step. Without one, wakes all: do so after an edit of the model."""
        if body is not None:
            self._world.wake([self._row(body)])
            return
        self._world.wake(list(range(self._model.nbody)))
        self._statics_are_placed, self._margin = False, contact_margin(self._model)

    def explain(self, body: str | int) -> Report:
        """Says why a body, given by name or id, is in its state."""
        return self._report(self._world.explain, self._row(body))

    def close(self) -> None:
        """Wakes everything, and gives the model its own sleep settings back."""
        self._host.restore()
        if not self._watch and not self._is_closed:
            had_sleep, self._options.sleep_tolerance, self._model.tree_sleep_policy[:] = self._original
            self._set_sleep(had_sleep)
            sleepers = self._model.tree_dofadr[self._data.tree_asleep >= 0]
            self._data.qvel[sleepers[self._data.qvel[sleepers] == 0]] = -0.0
        self._is_closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Stepper cannot be pickled; pickle its model and data, and make a new one")

    def _allow_sleep(self) -> None:
        if not self._watch:
            self._model.tree_sleep_policy[self._allowed] = mujoco.mjtSleepPolicy.mjSLEEP_AUTO_ALLOWED
            self._options.sleep_tolerance = self._idle_tolerance

    def _has_sleep(self) -> bool:
        return bool(self._options.enableflags & _SLEEP)

    def _set_sleep(self, enabled: bool) -> None:
        if self._has_sleep() != enabled:
            self._options.enableflags ^= _SLEEP

    def _followed_options(self) -> tuple[object, ...]:
        o = self._options
        fields = o.gravity.tobytes(), o.wind.tobytes(), o.density, o.viscosity, o.o_margin
        return *fields, o.disableflags, o.disableactuator, o.integrator

    def _check_options(self) -> None:
        if self._watch:
            return
        if self._options.integrator == int(mujoco.mjtIntegrator.mjINT_RK4):
            raise ValueError("MuJoCo cannot sleep under RK4; choose another integrator, or pass watch=True")
        if self._options.disableflags & int(mujoco.mjtDisableBit.mjDSBL_ISLAND):
            raise ValueError("MuJoCo cannot sleep without islands; enable that flag, or pass watch=True")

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
        report["disturbed"] = {}
        for row, label in named.items():
            if (last := self._host.disturbance(row)) and last[1] <= self.limits["delay"]:
                report["disturbed"][self._name(row)] = last[0]
                report._text += f"\n  {label} was disturbed {last[1]:.2f} s ago by {last[0]}."
