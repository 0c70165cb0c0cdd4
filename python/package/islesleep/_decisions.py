"""What every evaluator can be asked, whichever engine feeds it."""

import contextlib
import enum
import json
import operator
import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments
from ._native import World


class State(enum.IntEnum):
    """The values of `states`."""

    PENDING = 0
    """To be simulated for the first time."""
    AWAKE = 1
    """Simulated; for a kinematic body, moving."""
    CHECKING = 2
    """Not simulated, but its loads are watched. The solver treats it as immovable."""
    ASLEEP = 3
    """Not simulated. Static bodies are always so."""


class Settings(TypedDict, total=False):
    """The keyword arguments that apply to the whole world."""

    preset: Literal["default", "roblox", "rapier", "unity", "agx"]
    """Replaces every limit and switch with an engine's."""
    policy: Literal["island", "frontier"]
    """Whether only whole islands sleep, or also their resting parts."""
    limits: Mapping[str, float]
    """Limits to change, such as `{"delay": 1.0}`. Infinity turns a test off."""
    gravity: ArrayLike
    """`(0, -9.81, 0)` unless set."""
    length_unit: float
    """The size of one unit of the limits: 100 for an engine in centimetres."""
    sleep_enabled: bool
    """Whether anything may sleep."""
    backend: Literal["cpu", "gpu", "reference"]
    """Where the tests run. All make the same decisions."""


def check_settings(settings: Mapping[str, Any]) -> dict[str, object]:
    checked: dict[str, object] = {"limits": {}}
    for name, value in settings.items():
        if name in ("preset", "policy", "backend"):
            checked[name] = str(value)
        elif name == "limits":
            checked[name] = _arguments.limits(value)
        elif name == "gravity":
            checked[name] = _arguments.motion(name, np.asarray(value).tolist(), (3,))[0].tolist()
        elif name == "length_unit":
            checked[name] = _arguments.number(name, value)
        elif name == "sleep_enabled":
            checked[name] = _arguments.flags(name, value, ()).item()
        else:
            raise TypeError(f"unknown setting {name!r}; use one of {', '.join(Settings.__annotations__)}")
    return checked


class Report(dict[str, Any]):
    """An answer of `explain` or `survey`: it prints as sentences, and holds the same facts as keys."""

    _text = ""

    def __str__(self) -> str:
        return self._text


class Decisions:
    _world: World

    def _arrange(self, column: NDArray[Any]) -> NDArray[Any]:
        """Gives a column of the native rows the shape that the user knows."""
        raise NotImplementedError

    def _name(self, row: int) -> object:
        raise NotImplementedError

    def _current(self) -> World:
        """The world that answers questions about bodies."""
        return self._world

    @property
    def awake(self) -> NDArray[np.bool_]:
        """A new mask of the bodies to simulate. Static and kinematic bodies are never among them."""
        return self._arrange(self._world.awake())

    @property
    def states(self) -> NDArray[np.uint8]:
        """A new array of each body's `State`."""
        return self._arrange(self._current().states())

    @property
    def islands(self) -> NDArray[np.int32]:
        """A new array of the first body of each body's island, or -1 for a body that is in none."""
        return self._arrange(self._current().islands())

    @property
    def settled(self) -> bool:
        """Whether every dynamic body is asleep, and no edit so far will change that."""
        return self._world.settled()

    @property
    def limits(self) -> dict[str, float]:
        """A copy of the world's limits, before `length_unit` scales them."""
        return {name: float(str(np.float32(value))) for name, value in self._world.limits()}

    @property
    def decision_hash(self) -> int:
        """A hash of every state after every step so far; the same on every back end, and in Rust."""
        return self._world.decision_hash()

    def survey(self, most: int = 5) -> Report:
        """Says why the world is not asleep, naming up to `most` bodies of each kind of offender."""
        if not hasattr(most, "__index__") or most < 0:
            raise ValueError(f"most is {most!r}; give a whole number, zero or more")
        return self._report(self._current().survey, min(operator.index(most), World.MAX_BODIES))

    @contextlib.contextmanager
    def record(self, path: str | os.PathLike[str]) -> Iterator[None]:
        """Writes a trace for `islesleep replay` of all that happens in a `with` block.

        Started before the first step, it replays to the same `decision_hash`.
        """
        self._world.record(path)
        try:
            yield
        finally:
            self._world.finish_recording()

    def _report(self, ask: Callable[[int, Callable[[int], str]], tuple[str, str]], about: int) -> Report:
        named: dict[int, str] = {}
        text, facts = ask(about, lambda row: named.setdefault(row, self._label(row)))

        def readable(fields: dict[str, Any]) -> Any:
            if "generation" in fields:
                return fields["index"]
            if "chain" in fields:
                fields["chain"] = [self._name(body) for _link, body in fields["chain"]]
            bodies = [key for key in ("body", "by", "woken_by") if fields.get(key) is not None]
            return fields | {key: self._name(fields[key]) for key in bodies}

        report = Report(json.loads(facts, object_hook=readable))
        report._text = text
        self._annotate(report, named)
        return report

    def _label(self, row: int) -> str:
        name = self._name(row)
        return f"#{name}" if isinstance(name, int) else str(name)

    def _annotate(self, report: Report, named: Mapping[int, str]) -> None:
        """Adds what only the engine knows about the rows that a report names."""
