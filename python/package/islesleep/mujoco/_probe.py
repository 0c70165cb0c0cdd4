"""Checks that MuJoCo's sleep can still be steered as `src/mujoco/switch.rs` does."""

from collections.abc import Callable
from typing import Any

import mujoco  # type: ignore[import-untyped]
import numpy as np

from ._review import warn

TESTED = ("4.2.0",)

# A ball rolls into the first of two boxes, after they have fallen asleep.
_SCENE = """
<mujoco><worldbody>
  <geom type="plane" size="0 0 1"/>
  <body pos="-1 0 0.1"><freejoint/><geom size="0.1"/></body>
  <body pos="0 0 0.1"><freejoint/><geom type="box" size="0.1 0.1 0.1"/></body>
  <body pos="2 0 0.1"><freejoint/><geom type="box" size="0.1 0.1 0.1"/></body>
</worldbody></mujoco>
"""


def _broken_assumption(make_stepper: Callable[[mujoco.MjModel, mujoco.MjData], Any]) -> str | None:
    model = mujoco.MjModel.from_xml_string(_SCENE)
    data, twin = mujoco.MjData(model), mujoco.MjData(model)
    stepper = make_stepper(model, data)

    def run(speed: float) -> None:
        data.qvel[0] = twin.qvel[0] = speed
        stepper.step(500)
        mujoco.mj_step(model, twin, 500)

    run(0)
    if not stepper.settled or data.ncon:
        return "a sleeper is skipped"
    run(2)
    if not np.allclose(data.qpos, twin.qpos, atol=1e-3) or stepper.awake[3]:
        return "a touch wakes a sleeper, and only that"
    return None


def check_version(make_stepper: Callable[[mujoco.MjModel, mujoco.MjData], Any], *, watch: bool) -> None:
    """On a MuJoCo that has not been tested, warns if the assumptions hold, and raises if they do not."""
    if mujoco.__version__ in TESTED:
        return
    untested = f"islesleep is tested with MuJoCo {', '.join(TESTED)}, not {mujoco.__version__}"
    if watch:
        warn(f"{untested}; watching changes nothing in the simulation")
        return
    try:
        broken = _broken_assumption(make_stepper)
    except (AttributeError, TypeError, ValueError, mujoco.FatalError) as error:
        broken = f"its sleep state can be written ({error})"
    if broken:
        remedy = f"install mujoco=={TESTED[-1]}, or pass watch=True"
        raise RuntimeError(f"{untested}, where it is not true that {broken}; {remedy}")
    warn(f"{untested}; a check found that its sleep can still be steered")
