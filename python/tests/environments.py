"""Runs environments that others wrote with a Stepper attached, and compares them with sleep off.

As a script it sweeps all of dm_control's suite and gymnasium's MuJoCo environments, or those named.
"""

import argparse
import dataclasses
import os
import sys
import warnings

os.environ.setdefault("MUJOCO_GL", "disable")

import gymnasium
import mujoco
import numpy as np
from dm_control import suite

from islesleep.mujoco import CannotSleepWarning, attach

# The first needs MuJoCo 2, and the second a display.
LEFT_OUT = "Pusher-v4", "quadruped/escape"
NUDGE = 1e-4
# An observation that stays near zero may differ by as much as the nudge.
LEAST_SIZE = 100 * NUDGE


class Gymnasium:
    def __init__(self, name):
        # Episodes go on after a fall, so that there is time to sleep.
        self.env = gymnasium.make(name).unwrapped
        self.model, self.data = self.env.model, self.env.data
        self.bounds, self.dt = (self.env.action_space.low, self.env.action_space.high), self.env.dt

    def reset(self, seed):
        self.env.reset(seed=seed)

    def step(self, action):
        observation, reward, *_ = self.env.step(action)
        return np.append(observation, reward)


class DmControl:
    def __init__(self, name):
        self.env = suite.load(*name.split("/"), task_kwargs={"random": 0, "time_limit": float("inf")})
        self.model, self.data = self.env.physics.model.ptr, self.env.physics.data.ptr
        spec = self.env.action_spec()
        self.bounds, self.dt = (spec.minimum.clip(-1), spec.maximum.clip(max=1)), self.env.control_timestep()

    def reset(self, seed):
        self.env.task.random.seed(seed)
        self.env.reset()

    def step(self, action):
        step = self.env.step(action)
        return np.concatenate([*map(np.ravel, step.observation.values()), [step.reward or 0]])


def names():
    own = [name for name, spec in gymnasium.registry.items() if "envs.mujoco" in str(spec.entry_point)]
    return [name for name in (*own, *map("/".join, suite.ALL_TASKS)) if name not in LEFT_OUT]


def episode(world, seed, actions, nudge=None, stepper=None):
    """The observations and reward of each step, and how many steps passed before anything slept."""
    world.reset(seed)
    if nudge is not None:
        # No point moves by much more than the nudge, as lengths are about a metre or less.
        direction = np.random.default_rng(nudge).normal(size=world.model.nv)
        mujoco.mj_integratePos(world.model, world.data.qpos, direction / np.linalg.norm(direction), NUDGE)
        mujoco.mj_step1(world.model, world.data)
    rows, awake = [], []
    for action in actions:
        rows.append(world.step(action))
        skips = stepper and not stepper.cannot_sleep
        awake.append(stepper.awake[world.model.tree_bodyadr].mean() if skips else 1)
    return np.array(rows), np.array(awake)


def difference(ours, plain):
    """The worst of the observations, and the reward's, each as a share of its own largest size."""
    shares = np.abs(ours - plain).max(axis=0) / np.abs(plain).max(axis=0).clip(LEAST_SIZE)
    return np.array([shares[:-1].max(), shares[-1]])


@dataclasses.dataclass
class Outcome:
    asleep: float = 0
    """The share of tree-steps that were skipped."""
    worst: float = 0
    chaotic: int = 0
    """The episodes that differ by over 1%, but no more than a nudge makes them."""
    faults: list = dataclasses.field(default_factory=list)


def compare(name, is_random, seconds, resets):
    with warnings.catch_warnings():
        for category in CannotSleepWarning, DeprecationWarning:
            warnings.simplefilter("ignore", category)
        ours, plain = ((DmControl if "/" in name else Gymnasium)(name) for _ in range(2))
        stepper = attach(ours.env).stepper
    outcome = Outcome()
    for seed in range(resets):
        shape = round(seconds / ours.dt), len(ours.bounds[0])
        actions = np.random.default_rng(seed).uniform(*ours.bounds, shape) * is_random
        (got, awake), (wanted, _) = (
            episode(ours, seed, actions, stepper=stepper),
            episode(plain, seed, actions),
        )
        exact = np.append(awake < 1, True).argmax()
        if got[:exact].tobytes() != wanted[:exact].tobytes():
            outcome.faults.append(f"seed {seed} differs before anything has slept")
        error = difference(got, wanted)
        outcome.asleep += (1 - awake.mean()) / resets
        outcome.worst = max(outcome.worst, error.max())
        if not (error <= 0.01).all():
            nudged = [difference(episode(plain, seed, actions, nudge)[0], wanted) for nudge in range(3)]
            allowed = np.max(nudged, axis=0)
            if (error <= allowed.clip(0.01)).all():
                outcome.chaotic += 1
            else:
                outcome.faults.append(f"seed {seed} differs by {error}, and after a nudge by {allowed}")
    return outcome


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="such as Hopper-v5 or finger/turn_easy")
    parser.add_argument("--seconds", type=float, default=10, help="of each episode")
    parser.add_argument("--resets", type=int, default=3)
    args = parser.parse_args()
    faults = 0
    print("environment | actions | asleep | worst difference | episodes excused by a nudge")
    for name in args.names or names():
        for is_random in True, False:
            it = compare(name, is_random, args.seconds, args.resets)
            row = name, "random" if is_random else "none", f"{it.asleep:.0%}", f"{it.worst:.2%}", it.chaotic
            print(*row, *it.faults, sep=" | ", flush=True)
            faults += len(it.faults)
    sys.exit(f"error: {faults} episodes differ from sleep off" if faults else 0)


if __name__ == "__main__":
    main()
