"""MuJoCo as a host: `Stepper.step` takes the place of `mj_step`."""

import importlib.util

if importlib.util.find_spec("mujoco") is None:
    raise ModuleNotFoundError("islesleep.mujoco needs MuJoCo; run: pip install 'mujoco>=4.2'", name="mujoco")

from ._stepper import Stepper

__all__ = ["Stepper"]
