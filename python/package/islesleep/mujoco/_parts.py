"""Describes a MuJoCo simulation to the native half: the fields of the structs in `src/mujoco`."""

from collections.abc import Iterable, Sequence
from typing import Any

import mujoco  # type: ignore[import-untyped]
import numpy as np

from .._arguments import Array
from .._native import World
from ._review import CALLBACKS, Review
from ._sensors import Sensors
from ._shapes import Shapes
from ._structure import Structure
from ._views import flat, number, option, watched

Fields = dict[str, object]
Span = tuple[int, int]

_SLEEP_LISTS = (
    "tree_asleep",
    "tree_awake",
    "body_awake",
    "body_awake_ind",
    "parent_awake_ind",
    "dof_awake_ind",
)
_SLEEP_COUNTS = "ntree_awake", "nbody_awake", "nparent_awake", "nv_awake"


def _spans(starts: Array, lengths: Array) -> list[Span]:
    return list(zip(starts.tolist(), lengths.tolist(), strict=True))


def _each(items: Sequence[Any], counts: Array | int) -> list[Any]:
    return [items[item] for item in np.repeat(np.arange(len(items)), counts).tolist()]


def _step1_again(m: mujoco.MjModel, d: mujoco.MjData) -> None:
    has_energy = m.opt.enableflags & int(mujoco.mjtEnableBit.mjENBL_ENERGY)
    for stage, sensors, energy in (
        (mujoco.mj_fwdPosition, mujoco.mj_sensorPos, mujoco.mj_energyPos),
        (mujoco.mj_fwdVelocity, mujoco.mj_sensorVel, mujoco.mj_energyVel),
    ):
        stage(m, d)
        sensors(m, d)
        if has_energy:
            energy(m, d)


class Parts:
    def __init__(self, structure: Structure, shapes: Shapes, sensors: Sensors, data: mujoco.MjData) -> None:
        self._structure, self._shapes, self._sensors = structure, shapes, sensors
        self._m = m = structure.model
        self._d = data
        self._dofs, self._bodies = (
            _spans(m.tree_dofadr, m.tree_dofnum),
            _spans(m.tree_bodyadr, m.tree_bodynum),
        )
        starts = m.jnt_qposadr[m.body_jntadr[m.tree_bodyadr]]
        self._positions = _spans(starts, np.diff(starts, append=m.nq))
        self._trees = [tree if tree >= 0 else None for tree in structure.body_trees]
        self._actuated = [structure.trees(bodies) for bodies in structure.actuators]
        # Sensors that read the same contacts are one to the native half.
        self._scopes = sorted(set(sensors.shared.values()))

    def engine(self) -> Fields:
        steps = {"step": mujoco.mj_step, "step1": mujoco.mj_step1, "step2": mujoco.mj_step2}
        more = {"step1_again": _step1_again, "com_pos": mujoco.mj_comPos}
        return {"model": self._m, "data": self._d, **steps, **more}

    def simulation(self, world: World, review: Review, *, watch: bool) -> Fields:
        m, d = self._m, self._d
        return {
            "inputs": self._inputs(),
            "edits": watched(m),
            "switch": self._switch(),
            "hiding": self._hiding(),
            "keeper": self._keeper(),
            "contacts": self._contacts(),
            "creep": self._creep(),
            "judge": self._judge(world),
            "timestep": option(m, "timestep"),
            "constraint_counts": [number(d, "ncon"), number(d, "nefc")],
            "policy": {
                "getters": [getattr(mujoco, f"get_mjcb_{name}") for name in CALLBACKS],
                "review": review,
            },
            "watch": watch,
        }

    def layout(self) -> bytes:
        """Equal for two simulations only if what one has saved fits the other."""
        m, d = self._m, self._d
        arrays = d.act, d.history, d.plastic, d.plugin_state, d.ctrl, d.eq_active, d.mocap_pos, d.sensordata
        sizes = [array.size for array in (*arrays, d.actuator_force, d.ten_J, d.ten_length)]
        facts = sizes, d.nbuffer, d.narena, self._structure.body_trees, m.jnt_type.tolist(), self._scopes
        return repr((facts, m.jnt_bodyid.tolist(), self._sensors.kept)).encode()

    def _inputs(self) -> Fields:
        structure, m, d = self._structure, self._m, self._d
        every_tree, alone = list(range(m.ntree)), [[tree] for tree in range(m.ntree)]
        # An actuator on a static body may still hold what touches it.
        actuated = [trees or every_tree for trees in self._actuated]
        dofs = _each(alone, m.tree_dofnum)
        bodies = [[tree] if tree >= 0 else [] for tree in structure.body_trees]
        carried = [structure.moved_by(body) for body in np.flatnonzero(m.body_mocapid >= 0).tolist()]

        def acting(array: Array, trees: list[list[int]] | None = None) -> tuple[Array, list[list[int]]]:
            return flat(array, np.uint64), [every_tree] * array.size if trees is None else trees

        return {
            "time": number(d, "time"),
            "state": [
                acting(d.qpos, _each(alone, np.array([length for _, length in self._positions], int))),
                acting(d.qvel, dofs),
                acting(d.act, _each(actuated, m.actuator_actnum)),
                *map(acting, (d.history, d.plastic, d.plugin_state)),
            ],
            "forces": [acting(d.qfrc_applied, dofs), acting(d.xfrc_applied, _each(bodies, 6))],
            "mocap": [acting(d.mocap_pos, _each(carried, 3)), acting(d.mocap_quat, _each(carried, 4))],
            "ctrl": acting(d.ctrl, _each(actuated, m.actuator_ctrlnum)),
            "ctrl_delays": np.repeat(m.actuator_delay, m.actuator_ctrlnum).tolist(),
            "eq_active": flat(d.eq_active, np.uint8),
            "eq_trees": [structure.trees(bodies) for bodies in structure.equalities],
        }

    def _switch(self) -> Fields:
        m, d, states = self._m, self._d, mujoco.mjtSleepState
        moves = (m.body_treeid >= 0) | (m.body_mocapid[m.body_rootid] >= 0)
        awake = np.where(moves, int(states.mjS_AWAKE), int(states.mjS_STATIC)).tolist()
        return {
            "enableflags": option(m, "enableflags"),
            "sleep_flag": int(mujoco.mjtEnableBit.mjENBL_SLEEP),
            "sleep_tolerance": option(m, "sleep_tolerance"),
            "tree_sleep_policy": flat(m.tree_sleep_policy),
            "allowed_policy": int(mujoco.mjtSleepPolicy.mjSLEEP_ALLOWED),
            "init_policy": int(mujoco.mjtSleepPolicy.mjSLEEP_INIT),
            "lists": [flat(getattr(d, name)) for name in _SLEEP_LISTS],
            "counts": [number(d, name) for name in _SLEEP_COUNTS],
            "bodies": list(zip(self._trees, m.body_parentid.tolist(), awake, strict=True)),
            "dofs": self._dofs,
            "roots": m.body_rootid[m.tree_bodyadr].tolist(),
        }

    def _hiding(self) -> Fields:
        m = self._m
        geoms: list[list[int]] = [[] for _ in range(m.nbody)]
        for geom, row in enumerate(m.body_weldid[m.geom_bodyid].tolist()):
            geoms[row].append(geom)
        # A flex touches without geoms, and what starts asleep may touch what is not in its island.
        starts_asleep = int(mujoco.mjtSleepPolicy.mjSLEEP_INIT) in m.tree_sleep_policy
        return {
            "geoms": [] if m.nflex or starts_asleep else geoms,
            "body_trees": self._trees,
            "geom_xpos": flat(self._d.geom_xpos),
            "geom_rbound": flat(m.geom_rbound),
            "masks": [m.body_contype, m.body_conaffinity],
        }

    def _keeper(self) -> Fields:
        structure, sensors, m, d = self._structure, self._sensors, self._m, self._d

        def kept(names: str, spans: Iterable[Span], owners: Iterable[int | None]) -> list[Fields]:
            parts = [part for part in zip(spans, owners, strict=True) if part[1] is not None and part[0][1]]
            return [{"live": flat(getattr(d, name)), "parts": parts} for name in names.split() if parts]

        # The trees of one actuator or tendon are one island, so any of them will do.
        trees, actuators = range(m.ntree), [next(iter(trees), None) for trees in self._actuated]
        tendons = [next(iter(structure.trees(bodies)), None) for bodies in structure.tendons]
        joint_owners = sorted(set(sensors.kept.values()))
        owners = {sensor: m.ntree + self._scopes.index(scope) for sensor, scope in sensors.shared.items()}
        places = {trees: m.ntree + len(self._scopes) + place for place, trees in enumerate(joint_owners)}
        owners |= {sensor: places[trees] for sensor, trees in sensors.kept.items()}
        activations = _spans(m.actuator_actadr.clip(0), m.actuator_actnum)
        points, twists = ([(n * start, n * length) for start, length in self._bodies] for n in (3, 6))
        return {
            "outputs": [
                *kept("qfrc_actuator qfrc_constraint qacc qacc_smooth", self._dofs, trees),
                *kept("cacc cfrc_int cfrc_ext" if m.nsensor else "", twists, trees),
                *kept("actuator_force", _spans(m.actuator_outadr, m.actuator_outnum), actuators),
                *kept("ten_length", [(tendon, 1) for tendon in range(m.ntendon)], tendons),
                *kept("ten_J", _spans(m.ten_J_rowadr, m.ten_J_rownnz), tendons),
                *kept("sensordata", _spans(m.sensor_adr, m.sensor_dim), map(owners.get, range(m.nsensor))),
            ],
            "state": [
                *kept("qpos", self._positions, trees),
                *kept("qvel qacc_warmstart", self._dofs, trees),
                *kept("act", activations, actuators),
            ],
            "rates": [*kept("act_dot", activations, actuators), *kept("qacc_smooth", self._dofs, trees)],
            "poses": [*kept("qLDiagInv", self._dofs, trees), *kept("subtree_com", points, trees)],
            "velocities": kept("cvel", twists, trees),
            "joint_owners": joint_owners,
        }

    def _contacts(self) -> Fields:
        structure, m = self._structure, self._m
        is_mocap = (m.body_mocapid[m.body_weldid] >= 0).tolist()
        bodies: list[dict[str, Any]] = [
            {"row": row, "tree": tree, "is_mocap": mocap, "sensors": []}
            for row, tree, mocap in zip(m.body_weldid.tolist(), self._trees, is_mocap, strict=True)
        ]
        for sensor, scope in enumerate(self._scopes):
            for body in scope:
                bodies[body]["sensors"] += [sensor] * (structure.body_trees[body] < 0)
        equalities = enumerate(map(structure.chain, structure.equalities))
        return {
            "data": self._d,
            "bodies": bodies,
            "geom_bodies": m.geom_bodyid.tolist(),
            "flex_bodies": [max(flex, key=structure.body_trees.__getitem__) for flex in structure.flexes],
            "geom_surfacevel": flat(m.geom_surfacevel),
            "equalities": [(pair, equality) for equality, pairs in equalities for pair in pairs],
            "sensed": [m.tree_bodyadr[structure.trees(scope)].tolist() for scope in self._scopes],
        }

    def _creep(self) -> Fields:
        live = "qpos", "qvel", "qfrc_actuator", "qfrc_constraint", "xpos", "xquat"
        return {
            **{name: flat(getattr(self._d, name)) for name in live},
            "positions": self._positions,
            "dofs": self._dofs,
            "reach": self._shapes.reach().tolist(),
            "assemblies": self._shapes.assemblies(),
        }

    def _judge(self, world: World) -> Fields:
        m, d = self._m, self._d
        live = "mocap_pos", "mocap_quat", "xpos", "xquat", "subtree_com", "cdof", "qvel"
        bodies = m.body_dofadr.clip(0), m.body_dofnum, m.body_parentid, m.body_rootid
        return {
            "world": world,
            "kinematics": {
                "trees": self._bodies,
                "bodies": np.stack(bodies, 1).tolist(),
                "centres": self._shapes.centres.tolist(),
                "mocap_bodies": np.flatnonzero(m.body_mocapid >= 0).tolist(),
                **{name: flat(getattr(d, name)) for name in live},
            },
            "bodies": self._bodies,
            "joints": list(self._structure.joints()),
            "gravity": m.opt.gravity,
        }
