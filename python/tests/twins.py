"""A MuJoCo scene that runs twice, under a Stepper and with sleep off."""

import contextlib

import mujoco
import numpy as np

from islesleep import State
from islesleep.mujoco import Stepper

FLOOR = '<geom type="plane" size="0 0 1"/>'
ARM = """
<body name="arm" pos="0 2 1">
  <joint name="shoulder" axis="0 1 0" damping="2"/><geom type="capsule" size="0.04" fromto="0 0 0 0.4 0 0"/>
  <body name="hand" pos="0.4 0 0"><geom size="0.05"/><site name="tip"/></body>
</body>
"""
SERVO = '<actuator><position joint="shoulder" kp="100" dampratio="1" {}/></actuator>'


def box(name, x, z, more="", inside=""):
    geom = '<geom type="box" size="0.1 0.1 0.1"/>'
    return (
        f'<body name="{name}" pos="{x} 0 {z}" {more}><freejoint/>{geom}<site name="{name}"/>{inside}</body>'
    )


def slider(name, x):
    joint = f'<joint name="{name}" type="slide" axis="1 0 0" damping="20" stiffness="50"/>'
    return f'<body name="{name}" pos="{x} 0 1">{joint}<geom size="0.05"/><site name="{name}"/></body>'


def load(bodies, rest=""):
    option = '<option timestep="0.004" integrator="implicitfast"/>'
    model = mujoco.MjModel.from_xml_string(f"<mujoco>{option}<worldbody>{bodies}</worldbody>{rest}</mujoco>")
    return model, mujoco.MjData(model)


@contextlib.contextmanager
def callback(name, function):
    install = getattr(mujoco, f"set_mjcb_{name}")
    install(function)
    try:
        yield
    finally:
        install(None)


class Twins:
    def __init__(self, bodies, rest="", **options):
        self.model, self.data = load(bodies, rest)
        self.plain = load(bodies, rest)
        self.sleep = Stepper(self.model, self.data, **options)
        self.start = self.data.qpos.copy()

    def run(self, seconds):
        steps = round(seconds / 0.004)
        self.sleep.step(steps)
        mujoco.mj_step(*self.plain, steps)
        return self

    def write(self, name, index, value):
        """Writes to an array of both twins' data, model or options."""
        for model, data in (self.model, self.data), self.plain:
            owner = next(owner for owner in (data, model, model.opt) if hasattr(owner, name))
            getattr(owner, name)[index] = value
        return self

    def awake(self):
        """The awake bodies by name, on which the evaluator must agree."""
        awake, moves = self.sleep.awake, self.model.body_treeid >= 0
        assert awake.tolist() == ((self.sleep.states != State.ASLEEP) & moves).tolist()
        return {self.model.body(b).name for b in np.flatnonzero(awake)}

    def settled(self, seconds=3):
        assert self.run(seconds).awake() == set()
        self.start = self.plain[1].qpos.copy()
        return self

    def assert_alike(self):
        """Within 1% of how far things have moved since they last settled."""
        moved = np.abs(self.plain[1].qpos - self.start).max()
        assert moved > 0.005
        assert np.abs(self.data.qpos - self.plain[1].qpos).max() < 0.01 * moved
