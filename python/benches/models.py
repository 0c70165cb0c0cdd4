"""Times a Stepper on models that others wrote, against sleep off and MuJoCo's own sleep.

    python python/benches/models.py gymnasium   the whole env.step of each robot, with random actions
    python python/benches/models.py scenes      whole runs of arms among props, and of limp robots
    python python/benches/models.py call        what a call adds to mj_step while nothing sleeps

It needs gymnasium, gymnasium-robotics and dm_control. The runs take turns, and are timed by the CPU time
that they use.
"""

import argparse
import copy
import functools
import importlib
import os
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import mujoco  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

from islesleep.mujoco import CannotSleepWarning, Stepper, attach

ROBOTS = "Ant HalfCheetah Hopper Humanoid HumanoidStandup InvertedDoublePendulum InvertedPendulum Pusher "
ROBOTS += "Reacher Swimmer Walker2d"
SECONDS, CONTROL_PERIOD = 20, 0.04

Controls = Callable[[float], NDArray[np.float64]]


def take_turns(runs: Sequence[Callable[[int], object]], turns: int) -> NDArray[np.float64]:
    seconds = np.zeros(len(runs))
    for turn in range(turns):
        for index in np.roll(range(len(runs)), turn):
            start = time.process_time()
            runs[index](turn)
            seconds[index] += time.process_time() - start
    return seconds


def robots() -> None:
    gymnasium = importlib.import_module("gymnasium")

    def play(env: Any, actions: NDArray[np.float64], turn: int) -> None:
        for action in actions[turn]:
            if any(env.step(action)[2:4]):
                env.reset()

    print("robot | env.step with sleep off, µs | times as fast with a Stepper")
    for name in ROBOTS.split():
        envs = [gymnasium.make(f"{name}-v5") for _ in range(2)]
        attach(envs[1])
        space = envs[0].action_space
        actions = np.random.default_rng(0).uniform(space.low, space.high, (200, 50, *space.shape))
        for env in envs:
            env.reset(seed=0)
        off, ours = take_turns([functools.partial(play, env, actions) for env in envs], len(actions))
        print(f"{name} | {off / actions[..., 0].size * 1e6:.0f} | {off / ours:.2f}")


def call() -> None:
    gymnasium = importlib.import_module("gymnasium")

    def play(step: Callable[[], None], data: mujoco.MjData, turn: int) -> None:
        for control in np.random.default_rng(turn).uniform(-1, 1, (200, len(data.ctrl))):
            data.ctrl = control
            step()

    print("robot | mj_step, µs | added by a Stepper, µs")
    for name in "HalfCheetah", "Hopper", "InvertedPendulum":
        model = gymnasium.make(f"{name}-v5").unwrapped.model
        plain, ours = mujoco.MjData(model), mujoco.MjData(model)
        steps = (functools.partial(mujoco.mj_step, model, plain), plain), (Stepper(model, ours).step, ours)
        off, on = take_turns([functools.partial(play, *step) for step in steps], 200) / 200**2 * 1e6
        print(f"{name} | {off:.1f} | {on - off:.2f}")


def scenes() -> Iterator[tuple[str, mujoco.MjModel, mujoco.MjData, Controls]]:
    def wave(centre: Any, size: Any, count: int) -> Controls:
        return lambda now: centre + size * np.sin(now * np.linspace(1, 2, count))

    assets = os.path.join(importlib.import_module("gymnasium_robotics").__path__[0], "envs", "assets")
    model = mujoco.MjModel.from_xml_path(f"{assets}/kitchen_franka/kitchen_assets/kitchen_env_model.xml")
    data = mujoco.MjData(model)
    data.qpos[:7] = 0.15, -1.7, 1.8, -2.4, 0.3, 0.7, 1.6
    yield "a kitchen with an arm at work", model, data, wave(data.qpos[:9].copy(), 0.2, 9)

    for task in "stack_3_bricks_features", "reassemble_5_bricks_random_order_features":
        env = importlib.import_module("dm_control.manipulation").load(task, seed=0)
        env.reset()
        model, data = copy.copy(env.physics.model.ptr), copy.copy(env.physics.data.ptr)
        yield f"an arm with bricks: {task}", model, data, wave(0, 0.1, model.nu)

    for domain, task in ("humanoid", "stand"), ("walker", "stand"), ("cheetah", "run"), ("dog", "stand"):
        env = importlib.import_module("dm_control.suite").load(domain, task, {"random": 0})
        env.reset()
        model, data = env.physics.model.ptr, env.physics.data.ptr
        yield f"no actions: {domain}", model, data, wave(0, 0, model.nu)


class Run:
    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, way: str, controls: Controls) -> None:
        self.model = model = copy.copy(model)
        self.data, self.way, self.controls = mujoco.MjData(model), way, controls
        mujoco.mj_copyData(self.data, model, data)
        mujoco.mj_forward(model, self.data)
        if way == "MuJoCo's":
            model.opt.enableflags |= int(mujoco.mjtEnableBit.mjENBL_SLEEP)
        self.step: Callable[[int], None] = functools.partial(mujoco.mj_step, model, self.data)

    def advance(self, steps: int, is_single: bool, turn: int) -> None:
        if turn == 0 and self.way == "Stepper":
            self.step = Stepper(self.model, self.data).step
        self.data.ctrl = self.controls(turn * CONTROL_PERIOD) + 0.0
        for _ in range(steps if is_single else 1):
            self.step(1 if is_single else steps)


def whole_runs() -> None:
    print(
        "scene | steps a call | sleep off, µs a step | times as fast: MuJoCo's sleep | Stepper | their ratio"
    )
    print("  | worst coordinate against sleep off, mm or mrad: MuJoCo's sleep | Stepper")
    for name, model, data, controls in scenes():
        steps, turns = round(CONTROL_PERIOD / model.opt.timestep), round(SECONDS / CONTROL_PERIOD)
        for is_single in False, True:
            runs = [Run(model, data, way, controls) for way in ("off", "MuJoCo's", "Stepper")]
            off, theirs, ours = take_turns(
                [functools.partial(it.advance, steps, is_single) for it in runs], turns
            )
            errors = [f"{1e3 * np.abs(run.data.qpos - runs[0].data.qpos).max():.2g}" for run in runs[1:]]
            gains = [f"{gain:.2f}" for gain in (off / theirs, off / ours, theirs / ours)]
            print(
                name,
                1 if is_single else steps,
                f"{off / turns / steps * 1e6:.0f}",
                *gains,
                *errors,
                sep=" | ",
            )


def main() -> None:
    parts = {"gymnasium": robots, "scenes": whole_runs, "call": call}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    os.environ.setdefault("MUJOCO_GL", "disable")
    warnings.simplefilter("ignore", CannotSleepWarning)
    parts[parser.parse_args().part]()


if __name__ == "__main__":
    main()
