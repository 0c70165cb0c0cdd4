"""The evaluator for an engine whose bodies are rows of arrays."""

import math
import operator
import warnings
from collections.abc import Collection, Mapping
from typing import Any, Literal, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments
from ._arguments import Array
from ._decisions import Decisions, Report, Settings, check_settings
from ._native import World

_Columns = list[Array | None]

_PICKLE_VERSION = 1
# The shape of each load of one link, in the order that the native half takes them.
_LOADS = {
    **dict.fromkeys(("force", "torque", "point", "normal", "linear_axis", "angular_axis"), (3,)),
    **dict.fromkeys(("friction", "free_linear", "free_angular", "breaking_force", "breaking_torque"), ()),
}


class Loads(TypedDict, total=False):
    """What each contact exerts on its first body, in world space. Only `frontier` reads it."""

    force: ArrayLike
    """Friction included."""
    point: ArrayLike
    """Where the force acts."""
    normal: ArrayLike
    """The direction in which the contact pushes."""
    friction: ArrayLike
    """The coefficient of friction."""


class JointLoads(TypedDict, total=False):
    """What each joint exerts on its first body, and how it gives way, in world space."""

    force: ArrayLike
    """Without it, the joint is taken to exert whatever balanced its bodies when they froze."""
    torque: ArrayLike
    """About the point."""
    point: ArrayLike
    """Where the force acts."""
    free_linear: ArrayLike
    """In how many directions it slides: 0, the default; 1, along its axis; 2, across its axis; or 3."""
    linear_axis: ArrayLike
    free_angular: ArrayLike
    """About how many axes it turns, likewise: 1 for a hinge, and 3 for a ball joint."""
    angular_axis: ArrayLike
    breaking_force: ArrayLike
    """At which the engine breaks it, or zero if it never does."""
    breaking_torque: ArrayLike


def _sizes(shape: Any) -> tuple[int, ...]:
    remedy = f"give a number of bodies or (worlds, bodies), from 1 to {World.MAX_BODIES} in all"
    try:
        sizes = tuple(map(operator.index, shape if isinstance(shape, tuple | list) else (shape,)))
    except TypeError:
        raise TypeError(f"shape is {shape!r}; {remedy}") from None
    if len(sizes) not in (1, 2) or min(sizes) < 1 or math.prod(sizes) > World.MAX_BODIES:
        raise ValueError(f"shape is {shape!r}; {remedy}")
    return sizes


def _columns(name: str, loads: object, keys: Collection[str], shape: tuple[int, ...]) -> _Columns:
    if not isinstance(loads, Mapping):
        raise TypeError(f"{name} is a {type(loads).__name__}; give a dict with keys of {list(keys)}")
    columns: dict[str, Array] = {}
    for key, value in loads.items():
        _arguments.one_of(f"key of {name}", key, keys)
        columns[key] = _arguments.numbers(f"{name}[{key!r}]", value, shape, _LOADS[key])
    return [columns.get(key) for key in _LOADS]


class Evaluator(Decisions):
    """Decides which bodies may be skipped. A call that is refused changes nothing.

    Where a method takes `bodies`, give anything that would index an array of this `shape`: a row, a
    slice, a list, a mask of bodies, a mask of worlds, or `(world, row)`.

    Args:
        shape: The number of bodies, or `(worlds, bodies)` for worlds that never touch.
        kind: `"dynamic"`, `"kinematic"` (moved by the engine's user) or `"static"`, for each body.
        mass: For each body. This and the other properties are broadcast.
        radius: Of a sphere about the centre of mass that holds the whole body.
        quaternions: The order of a rotation's components.
        sleepers: What the engine does with sleepers. If they are `"frozen"`, any change of a sleeper's
            row wakes it, but for zeroing its velocity. If they are still `"simulated"`, one wakes when it
            passes its limits. If their rows are `"unread"`, they cost nothing, and you must `wake` one
            that you move.
        **settings: See `Settings`.
    """

    def __init__(
        self,
        shape: int | tuple[int] | tuple[int, int],
        *,
        kind: ArrayLike = "dynamic",
        mass: ArrayLike = 1.0,
        radius: ArrayLike = 0.5,
        quaternions: Literal["xyzw", "wxyz"] = "xyzw",
        sleepers: Literal["frozen", "simulated", "unread"] = "frozen",
        **settings: Unpack[Settings],
    ) -> None:
        sizes = _sizes(shape)
        self._lay_out(sizes, quaternions, sleepers)
        bodies = _arguments.properties({"kind": kind, "mass": mass, "radius": radius}, sizes)
        self._world = World(math.prod(sizes[:-1]), sizes[-1], bodies, check_settings(settings))

    def _lay_out(self, shape: tuple[int, ...], quaternions: str, sleepers: str) -> None:
        _arguments.one_of("quaternions", quaternions, ("xyzw", "wxyz"))
        _arguments.one_of("sleepers", sleepers, ("frozen", "simulated", "unread"))
        self._quaternions, self._sleepers = quaternions, sleepers
        self._joints: tuple[Array, Array] | None = None
        self._rows = np.arange(math.prod(shape), dtype=np.int32).reshape(shape)
        identity = np.array([axis == "w" for axis in quaternions], np.float32)
        self._defaults = {
            "rotation": np.broadcast_to(identity, (self._rows.size, 4)),
            "angular_velocity": np.broadcast_to(np.float32(0), (self._rows.size, 3)),
            "scalar_first": quaternions == "wxyz",
            "watch": sleepers == "simulated",
            "read_sleepers": sleepers != "unread",
        }

    @property
    def shape(self) -> tuple[int, ...]:
        """`(bodies,)` or `(worlds, bodies)`."""
        return self._rows.shape

    def begin_step(self, contacts: ArrayLike | None = None, loads: Loads | None = None) -> NDArray[np.bool_]:
        """Wakes what the edits and these contacts must, and returns the mask of bodies to simulate.

        Call it between collision detection and the solver. Without it, a sleeper wakes only at the end
        of `step`, having been a wall for that step. The arguments are as for `step`.
        """
        self._world.begin_step(self._contacts(contacts, loads))
        return self.awake

    def step(
        self,
        dt: float,
        *,
        position: ArrayLike,
        velocity: ArrayLike,
        rotation: ArrayLike | None = None,
        angular_velocity: ArrayLike | None = None,
        contacts: ArrayLike | None = None,
        loads: Loads | None = None,
        joint_loads: JointLoads | None = None,
    ) -> NDArray[np.bool_]:
        """Judges the step that the solver has just taken, and returns the mask of bodies to simulate.

        Arrays are in world space, with a row for every body. A row that is not finite is no error: it
        keeps its body awake. The GIL is released meanwhile, so no other thread may write to them.

        Args:
            dt: The step's length in seconds.
            position: Of the centre of mass.
            velocity: Of the centre of mass.
            rotation: Unit quaternions. Leave it out only if nothing turns.
            angular_velocity: In radians a second. Leave it out only if nothing turns.
            contacts: `(k, 2)` or `(worlds, k, 2)` rows of bodies that touch; `[-1, -1]` is padding.
                Contacts between sleepers may be left out. `None` keeps the last list.
            loads: Arrays with a row for each contact.
            joint_loads: Arrays with a row for each joint of `set_joints`. Without them, `frontier`
                freezes jointed bodies only together. Rows of joints between sleepers are ignored.
        """
        motions = self._defaults | {
            "position": _arguments.motion("position", position, (*self.shape, 3)),
            "velocity": _arguments.motion("velocity", velocity, (*self.shape, 3)),
        }
        for name, value, width in ("rotation", rotation, 4), ("angular_velocity", angular_velocity, 3):
            if value is not None:
                motions[name] = _arguments.motion(name, value, (*self.shape, width))
        links = self._contacts(contacts, loads), self._joint_loads(joint_loads)
        self._world.step(_arguments.number("dt", dt), motions, *links)
        return self.awake

    def set_joints(self, joints: ArrayLike, driven: ArrayLike = False) -> None:
        """Replaces all joints with these pairs, shaped as `contacts` are. Those that change wake.

        Mark each motor or servo `driven`, so that it does not sleep while it creeps, and `wake` its
        bodies when its target changes.
        """
        pairs, shape = _arguments.pairs("joints", joints, self.shape[:-1])
        flags = _arguments.flags("driven", driven, shape)
        self._world.set_joints(pairs, flags.tolist())
        self._joints = pairs.reshape(*shape, 2).copy(), flags.reshape(shape)

    def edit(
        self,
        bodies: Any,
        *,
        kind: ArrayLike | None = None,
        mass: ArrayLike | None = None,
        radius: ArrayLike | None = None,
        inertia: ArrayLike | None = None,
        gravity_scale: ArrayLike | None = None,
        force: ArrayLike | None = None,
        torque: ArrayLike | None = None,
        can_sleep: ArrayLike | None = None,
        limits: Mapping[str, float] | None = None,
        wake: bool = True,
    ) -> None:
        """Changes properties of bodies, and with `wake` wakes those that then differ.

        `inertia` is the three moments about a body's own axes; a solid sphere's unless set. `force` and
        `torque` last until they are set again. `limits` replaces the bodies' own limits, which go before
        the world's.
        """
        rows = self._select("bodies", bodies)
        given = {"kind": kind, "mass": mass, "radius": radius, "inertia": inertia, "force": force}
        given |= {"torque": torque, "gravity_scale": gravity_scale, "can_sleep": can_sleep}
        properties = _arguments.properties({**given, "limits": limits}, rows.shape)
        self._world.edit(rows.ravel().tolist(), properties, _arguments.flags("wake", wake, ()).item())

    def wake(self, bodies: Any = ...) -> None:
        """Wakes bodies, or all, at the next `begin_step` or `step`, and restarts their timers.

        For a static or kinematic body, it wakes what rests on it.
        """
        self._world.wake(self._select("bodies", bodies).ravel().tolist())

    def reset(self, bodies: Any = ...) -> None:
        """Drops the contacts of bodies, and wakes them and what they touched. Joints stay.

        Give it a mask of worlds at the end of their episodes, or a body that you remove or respawn.
        """
        self._world.reset(self._select("bodies", bodies).ravel().tolist())

    def configure(self, **settings: Unpack[Settings]) -> None:
        """Changes settings. Any difference but the back end's wakes everything, as the preset allows."""
        self._world.configure(check_settings(settings))

    def explain(self, body: int | tuple[int, int]) -> Report:
        """Says why a body is in its state."""
        row = self._select("body", body)
        if row.ndim:
            raise IndexError(
                f"body is {body!r}; name one, as {'(world, row)' if self.shape[1:] else 'a row'}"
            )
        return self._report(self._world.explain, int(row))

    def _select(self, name: str, index: Any) -> Array:
        remedy = f"give what would index an array of the shape {self.shape}"
        if index is None or isinstance(index, bool):
            raise TypeError(f"{name} is {index}; {remedy}")
        try:
            return np.asarray(self._rows[index])
        except (IndexError, OverflowError, TypeError, ValueError) as error:
            raise IndexError(f"{name} is wrong ({error}); {remedy}") from None

    def _contacts(self, contacts: ArrayLike | None, loads: object) -> tuple[Array, _Columns | None] | None:
        if contacts is None:
            if loads is not None:
                raise ValueError("loads has no contacts to belong to; give contacts too")
            return None
        pairs, shape = _arguments.pairs("contacts", contacts, self.shape[:-1])
        return pairs, None if loads is None else _columns("loads", loads, Loads.__annotations__, shape)

    def _joint_loads(self, loads: object) -> _Columns | None:
        if loads is None:
            return None
        if self._joints is None:
            raise ValueError("joint_loads has no joints to belong to; call set_joints first")
        return _columns("joint_loads", loads, JointLoads.__annotations__, self._joints[1].shape)

    def _arrange(self, column: Array) -> Array:
        return column.reshape(self.shape)

    def _name(self, row: int) -> int | tuple[int, int]:
        return divmod(row, self.shape[1]) if self.shape[1:] else row

    def __repr__(self) -> str:
        return f"<islesleep.Evaluator of shape {self.shape}, {self.awake.sum()} awake>"

    def __getstate__(self) -> dict[str, Any]:
        return {
            "version": _PICKLE_VERSION,
            "shape": self.shape,
            "quaternions": self._quaternions,
            "sleepers": self._sleepers,
            "backend": self._world.backend(),
            "snapshot": self._world.snapshot(),
            "joints": self._joints,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state.get("version", _PICKLE_VERSION) != _PICKLE_VERSION:
            raise ValueError(f"this pickle has version {state['version']}; upgrade islesleep to load it")
        if missing := {"version", "shape", "quaternions", "sleepers", "backend", "snapshot"} - state.keys():
            raise ValueError(f"this pickle is damaged, as it lacks {sorted(missing)}; load another copy")
        sizes = _sizes(state["shape"])
        self._world = World.restore(state["snapshot"], math.prod(sizes[:-1]), sizes[-1])
        self._lay_out(sizes, state["quaternions"], state["sleepers"])
        # The snapshot has these joints, but not their order. The first release stored none.
        if joints := state.get("joints"):
            self.set_joints(*joints)
        try:
            self.configure(backend=state["backend"])
        except RuntimeError as error:
            warnings.warn(f"going on with the cpu back end: {error}", RuntimeWarning, stacklevel=2)


# Pickles name the class, so they must use the name that is kept.
Evaluator.__module__ = Report.__module__ = "islesleep"
