"""Times whole MuJoCo runs, from set-up to the last step, under each way of sleeping.

    python python/benches/hall.py clear     arms that wait clear of their boxes, and work by pushing them
    python python/benches/hall.py holding   arms that wait with a hand on their boxes, and work above them
    python python/benches/hall.py boxes     boxes alone, dropped from up to 2 m

The runs take turns, a tenth of a simulated second at a time, and are timed by the CPU time that they use.
"""

import argparse
import math
import time
from collections.abc import Callable

import mujoco  # type: ignore[import-untyped]
import numpy as np

from islesleep.mujoco import Stepper

DT, TURN = 0.002, 50
WORKING, SHIFT = 5, 2.0

# Each link's joint axis, its place on its parent, and its length. Both arms reach 0.6 m.
SHOULDER = [("0 0 1", 0, 0.01), ("0 1 0", 0, 0.3)]
ARMS = {
    3: [*SHOULDER, ("0 1 0", 0.3, 0.3)],
    6: [*SHOULDER, ("0 1 0", 0.3, 0.09), ("1 0 0", 0.09, 0.07), ("0 1 0", 0.07, 0.07), ("1 0 0", 0.07, 0.07)],
}
LINK = '<body pos="{0} 0 0"><joint name="{1}" axis="{2}"/><geom fromto="0 0 0 {3} 0 0"/>'
BOX = '<body pos="{0} {1} {2}" euler="{3} {3} 0"><freejoint/><geom type="box" size=".08 .08 {4}"/></body>'
MODEL = """
<mujoco>
  <option timestep="{dt}" integrator="implicitfast"/>
  <default>
    <geom type="capsule" size="0.03" density="500"/>
    <joint damping="1" armature="0.01"/>
    <position kp="200" dampratio="1"/>
  </default>
  <worldbody><geom type="plane" size="0 0 1"/>{bodies}</worldbody>
  <actuator>{servos}</actuator>
</mujoco>
"""


def scene(name: str, count: int, joints: int) -> str:
    bodies, servos = [], []
    for n in range(count):
        x, y = 2.0 * (n % 20), 2.0 * (n // 20)
        if name == "boxes":
            bodies.append(BOX.format(x, y, 0.2 + 1.8 * n / count, 7 * n, 0.08))
            continue
        links = [
            LINK.format(at, f"{n}.{j}", axis, length) for j, (axis, at, length) in enumerate(ARMS[joints])
        ]
        bodies.append(f'<frame pos="{x} {y} 0.4">{"".join(links)}{"</body>" * joints}</frame>')
        servos += [f'<position joint="{n}.{j}"/>' for j in range(joints)]
        is_held = name == "holding"
        bodies.append(
            BOX.format(x + 0.62, y, 0.185, 0, 0.185)
            if is_held
            else BOX.format(x + 0.4, y + 0.25, 0.08, 0, 0.08)
        )
    return MODEL.format(dt=DT, bodies="".join(bodies), servos="".join(servos))


class Run:
    """`way` is off, islesleep, watch, default, or the tolerance of MuJoCo's sleep when tuned by hand."""

    def __init__(self, name: str, count: int, joints: int, way: str | float) -> None:
        self.joints, self.bend = joints, -1 if name == "holding" else 1
        self.way, self.is_tuned = way, isinstance(way, float)
        self.model = model = mujoco.MjModel.from_xml_string(scene(name, count, joints))
        if self.is_tuned or way == "default":
            model.opt.enableflags |= mujoco.mjtEnableBit.mjENBL_SLEEP
        if self.is_tuned:
            model.opt.sleep_tolerance = way
            model.tree_sleep_policy[:] = mujoco.mjtSleepPolicy.mjSLEEP_ALLOWED
        self.data = data = mujoco.MjData(model)
        start = time.process_time()
        self.step: Callable[[], None] = lambda: mujoco.mj_step(model, data)
        self.awake: Callable[[], int] = lambda: (data.tree_asleep < 0).sum()
        if way in ("islesleep", "watch"):
            stepper = Stepper(model, data, watch=way == "watch")
            self.step, self.awake = stepper.step, lambda: stepper.awake[model.tree_bodyadr].sum()
        self.seconds = time.process_time() - start

    def advance(self, steps: range) -> None:
        start, controls = time.process_time(), self.data.ctrl.reshape(-1, self.joints)
        for step in steps:
            if len(controls):
                # Five arms bend, swing aside, and return. Then the next five do.
                shift, share = divmod(step * DT / SHIFT, 1)
                arms = (int(shift) * WORKING + np.arange(WORKING)) % len(controls)
                bend, swing = self.bend * math.sin(math.pi * share) ** 0.5, math.sin(math.pi * share) ** 8
                controls[arms, :3] = 0.6 * swing, 0.35 * bend, 0.45 * bend
                if self.is_tuned:
                    trees = 2 * arms
                    self.data.qvel[self.model.tree_dofadr[trees[self.data.tree_asleep[trees] >= 0]]] = -0.0
            self.step()
        self.seconds += time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scene", choices=["clear", "holding", "boxes"])
    parser.add_argument("--joints", type=int, choices=ARMS, default=3, help="of each arm")
    parser.add_argument("--count", type=int, default=200, help="of arms or boxes")
    parser.add_argument("--seconds", type=float, default=20.0, help="of simulated time")
    args = parser.parse_args()
    ways: list[str | float] = ["off", "default", "islesleep", "watch", 1e-3, 1e-2, 1e-1]
    runs = [Run(args.scene, args.count, args.joints, way) for way in ways]
    first = runs[0].data.qpos.copy()
    for step in range(0, round(args.seconds / DT), TURN):
        for run in runs:
            run.advance(range(step, step + TURN))

    model = runs[0].model
    boxes = model.jnt_qposadr[model.jnt_type == int(mujoco.mjtJoint.mjJNT_FREE), None] + np.arange(3)
    moved = np.linalg.norm((runs[0].data.qpos - first)[boxes], axis=1)
    print(f"With sleep off, {(moved > 0.01).sum()} boxes move, by up to {moved.max():.2f} m.")
    print(
        "way | seconds | times as fast as default | worst box against sleep off, mm | trees awake at the end"
    )
    for run in runs:
        error = 1e3 * np.linalg.norm((run.data.qpos - runs[0].data.qpos)[boxes], axis=1).max()
        gain, awake = runs[1].seconds / run.seconds, run.awake()
        print(f"{run.way} | {run.seconds:.2f} | {gain:.2f} | {error:.2g} | {awake}")


if __name__ == "__main__":
    main()
