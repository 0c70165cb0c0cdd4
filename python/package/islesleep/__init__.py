"""Decides which rigid bodies a physics engine may skip: NumPy arrays in, sleep decisions out.

`Evaluator` serves any engine, and `islesleep.mujoco.Stepper` takes the place of `mj_step`.
"""

from ._decisions import Report, Settings, State
from ._evaluator import Evaluator, JointLoads, Loads

__all__ = ["Evaluator", "JointLoads", "Loads", "Report", "Settings", "State"]
