"""What the tests share."""

import json
import os
import subprocess

import numpy as np

from islesleep import Evaluator

DT = 1 / 60


class Stacks:
    """Body 2 on body 1, and 4 on 3, on the static floor 0. Nothing moves unless a test moves it."""

    def __init__(self, worlds=None, **options):
        shape = (worlds, 5) if worlds else (5,)
        self.sleep = Evaluator(shape, kind=["static", *["dynamic"] * 4], **options)
        self.position, self.velocity, self.angular_velocity = np.zeros((3, *shape, 3))
        self.position[:] = [[0, 0, 0], [0, 0.5, 0], [0, 1.5, 0], [3, 0.5, 0], [3, 1.5, 0]]
        self.rotation = np.zeros((*shape, 4))
        self.rotation[..., 3] = 1
        self.contacts = np.array([[1, 0], [2, 1], [3, 0], [4, 3]])

    def arguments(self):
        names = "position", "rotation", "velocity", "angular_velocity", "contacts"
        return {name: getattr(self, name) for name in names}

    def step(self, count=1, layout=lambda array: array):
        awake = self.sleep.awake
        for _ in range(count):
            awake = self.sleep.step(DT, **{name: layout(array) for name, array in self.arguments().items()})
        return awake

    def awake_after(self, count):
        return np.flatnonzero(self.step(count)).tolist()

    def settled(self):
        assert not self.step(150).any()
        return self


def replay(path):
    """The decision hash of a trace, from the command line."""
    command = [os.environ.get("ISLESLEEP", "islesleep"), "replay", path, "--backend", "cpu", "--json"]
    summary = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return int(json.loads(summary.splitlines()[-1])["decision_hash"], 16)
