"""Checks that MuJoCo's sleep can still be steered as `src/mujoco/trees.rs` does."""

import warnings

import mujoco  # type: ignore[import-untyped]

TESTED = ("4.2.0",)
# Under this tolerance every tree is slow enough to sleep, and under the next none is.
ANY_SPEED, NO_SPEED = 1e30, -1.0

_SERVO = """
<mujoco>
  <option><flag sleep="enable"/></option>
  <worldbody><body><joint name="j" type="slide"/><geom size="1"/></body></worldbody>
  <actuator><position joint="j"/></actuator>
</mujoco>
"""


def broken_assumption() -> str | None:
    model = mujoco.MjModel.from_xml_string(_SERVO)
    data = mujoco.MjData(model)
    model.tree_sleep_policy[0] = mujoco.mjtSleepPolicy.mjSLEEP_AUTO_ALLOWED

    def sleeps(tolerance: float, counter: int | None) -> bool:
        model.opt.sleep_tolerance = tolerance
        if counter is not None:
            data.tree_asleep[0] = counter
        mujoco.mj_step(model, data)
        return bool(data.tree_asleep[0] >= 0)

    if sleeps(ANY_SPEED, -11) or sleeps(NO_SPEED, -1):
        return "a tree can be held awake"
    if not sleeps(ANY_SPEED, -1):
        return "a tree sleeps when its counter is -1"
    position = data.qpos[0]
    if not sleeps(NO_SPEED, None) or data.qpos[0] != position:
        return "a sleeper stays still"
    data.qvel[0] = -0.0
    if sleeps(ANY_SPEED, None) or data.qpos[0] == position:
        return "-0.0 in qvel wakes a tree"
    return None


def check_version(*, watch: bool) -> None:
    """On a MuJoCo that has not been tested, warns if the assumptions hold, and raises if they do not."""
    if mujoco.__version__ in TESTED:
        return
    untested = f"islesleep is tested with MuJoCo {', '.join(TESTED)}, not {mujoco.__version__}"
    if watch:
        warnings.warn(f"{untested}; watching changes nothing in the simulation", stacklevel=3)
        return
    try:
        broken = broken_assumption()
    except (AttributeError, ValueError, mujoco.FatalError) as error:
        broken = f"its sleep state can be written ({error})"
    if broken:
        remedy = f"install mujoco=={TESTED[-1]}, or pass watch=True"
        raise RuntimeError(f"{untested}, where it is not true that {broken}; {remedy}")
    warnings.warn(f"{untested}; a check found that its sleep can still be steered", stacklevel=3)
