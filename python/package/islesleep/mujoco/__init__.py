"""`Stepper.step` takes the place of `mj_step`, and `attach` puts it under an environment."""

import importlib.util

if importlib.util.find_spec("mujoco") is None:
    raise ModuleNotFoundError("islesleep.mujoco needs MuJoCo; run: pip install 'mujoco>=4.2'", name="mujoco")

from ._attach import Attachment, attach
from ._review import CannotSleepWarning
from ._stepper import Saved, Stepper

__all__ = ["Attachment", "CannotSleepWarning", "Saved", "Stepper", "attach"]
