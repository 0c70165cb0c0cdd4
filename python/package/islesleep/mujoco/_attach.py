"""Puts a `Stepper` under an environment, by replacing the method in which that calls MuJoCo."""

from typing import Any, Unpack

import mujoco  # type: ignore[import-untyped]

from .._decisions import Settings
from ._stepper import Stepper


class Attachment:
    """What `attach` returns."""

    _METHOD: str
    """The environment's method that is replaced by this class's `_step`."""

    def __init__(self, env: Any, contacts: bool, options: dict[str, Any]) -> None:
        if self._METHOD in vars(env):
            raise ValueError(f"this environment's {self._METHOD} is already replaced; detach that first")
        self._env, self._contacts, self._options = env, contacts, options
        self._stepper = Stepper(*self._simulation(), **options)
        setattr(env, self._METHOD, self._step)

    @property
    def stepper(self) -> Stepper:
        """The `Stepper` in use. An environment that compiles its model anew gets a new one."""
        model, data = self._simulation()
        if data is not self._stepper._data:
            self._stepper = Stepper(model, data, **self._options)
        return self._stepper

    def detach(self) -> None:
        """Gives the environment its own step back."""
        if vars(self._env).get(self._METHOD) == self._step:
            delattr(self._env, self._METHOD)

    def _simulation(self) -> tuple[mujoco.MjModel, mujoco.MjData]:
        return self._env.model, self._env.data

    def _step(self, *arguments: Any) -> Any:
        raise NotImplementedError


class _Gymnasium(Attachment):
    _METHOD = "_step_mujoco_simulation"

    def _step(self, *arguments: Any) -> None:
        (ctrl, frames), stepper = arguments, self.stepper
        stepper._data.ctrl[:] = ctrl
        stepper.step(frames, contacts=self._contacts)
        mujoco.mj_rnePostConstraint(stepper._model, stepper._data)


class _Robotics(Attachment):
    _METHOD = "_mujoco_step"

    def _step(self, *_: Any) -> None:
        self.stepper.step(self._env.n_substeps, contacts=self._contacts)


class _DmControl(Attachment):
    """The physics is replaced at some resets, so it is looked up in each step of the environment."""

    _METHOD = "step"

    def _simulation(self) -> tuple[mujoco.MjModel, mujoco.MjData]:
        physics = self._env.physics
        return physics.model.ptr, physics.data.ptr

    def _step(self, *arguments: Any, **keywords: Any) -> Any:
        env = self._env
        if env._reset_next_step:
            return type(env).step(env, *arguments, **keywords)
        physics, self._steps_left = env.physics, env._n_sub_steps
        physics.step = self._step_physics
        try:
            return type(env).step(env, *arguments, **keywords)
        finally:
            del physics.step

    def _step_physics(self, nstep: int = 1) -> None:
        physics, stepper = self._env.physics, self.stepper
        self._steps_left -= nstep
        contacts = self._contacts and self._steps_left <= 0
        with physics.check_invalid_state():
            if not physics.legacy_step:
                stepper.step(nstep, contacts=contacts)
                return
            # dm_control ends each step with the first half of the next, so that its poses are current.
            if stepper._model.opt.integrator != int(mujoco.mjtIntegrator.mjINT_RK4):
                stepper.step2()
                nstep -= 1
            if nstep:
                stepper.step(nstep)
            stepper.step1(contacts=contacts)


def _is_from(library: str, owner: object, method: str) -> bool:
    """Whether the method is the library's own. A subclass's may do more than step."""
    return getattr(getattr(owner.__class__, method, None), "__module__", "").split(".")[0] == library


def attach(
    env: Any, *, contacts: bool = True, watch: bool = False, **settings: Unpack[Settings]
) -> Attachment:
    """Makes an environment of gymnasium, gymnasium-robotics or dm_control step with a `Stepper`.

    Args:
        env: The environment, wrapped or not. Go on using it as before. Attach to each one of a vector.
        contacts: Find the sleepers' contacts once in each of its steps, since its observations or rewards
            may read them. If they read only sensors and poses, `False` is faster.
        watch: As for `Stepper`.
        **settings: As for `Stepper`.
    """
    options, inner = {"watch": watch, **settings}, getattr(env, "unwrapped", env)
    while "_env" in getattr(inner, "__dict__", ()):
        inner = inner._env
    if hasattr(inner, "_n_sub_steps") and _is_from("dm_control", getattr(inner, "physics", None), "step"):
        return _DmControl(inner, contacts, options)
    # A kitchen or a maze holds the environment of its robot.
    for candidate in inner, *getattr(inner, "__dict__", {}).values():
        for kind, library in (_Gymnasium, "gymnasium"), (_Robotics, "gymnasium_robotics"):
            if _is_from(library, candidate, kind._METHOD):
                return kind(candidate, contacts, options)
    raise TypeError(
        f"env is a {type(inner).__name__}, which does not step MuJoCo as gymnasium or dm_control does; "
        "make a Stepper, and call its step in place of mj_step"
    )
