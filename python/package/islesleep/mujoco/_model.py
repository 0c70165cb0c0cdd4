"""Describes a MuJoCo model to the native half, once.

A body's row is its id. Bodies with no joint between them are one rigid *assembly*, for which the first
of them, `body_weldid`, stands; the rows of the others are unused. Row 0 is all that is static.
"""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import mujoco  # type: ignore[import-untyped]
import numpy as np

from .._arguments import Array, properties

WORLD = 0
# An edit of any of these wakes everything.
FOLLOWED = (
    *("body_pos", "body_quat", "body_mass", "body_gravcomp", "eq_data"),
    *("geom_pos", "geom_quat", "geom_size", "geom_contype", "geom_conaffinity", "geom_friction"),
    *("geom_margin", "geom_gap", "geom_surfacevel"),
    *("actuator_gainprm", "actuator_biasprm", "tree_sleep_policy"),
)


def _flat(array: Array, dtype: Any = None) -> Array:
    """A view, never a copy: MuJoCo's arrays are contiguous."""
    return array.reshape(-1).view(dtype or array.dtype)


def contact_margin(m: mujoco.MjModel) -> float:
    """No two geoms make a contact when they are further apart."""
    geoms, pairs = m.geom_margin + abs(m.geom_gap), m.pair_margin + abs(m.pair_gap)
    return float(max(2 * geoms.max(initial=0), pairs.max(initial=0), m.opt.o_margin))


class Description:
    def __init__(self, model: mujoco.MjModel) -> None:
        self.model = m = model
        self.is_dynamic: Array = m.body_dofnum > 0
        self.is_mocap: Array = m.body_mocapid >= 0
        self.actuated = [self._rows(self._actuator_bodies(a)) for a in range(m.nactuator)]

        # Each body's place in its assembly is the same in any pose.
        d = mujoco.MjData(m)
        mujoco.mj_kinematics(m, d)
        weld, frames = m.body_weldid, d.xmat.reshape(-1, 3, 3)
        weights = np.maximum(m.body_mass, 1e-15)
        self.mass = np.bincount(weld, weights, m.nbody).clip(1e-15)
        centres = (
            np.stack([np.bincount(weld, weights * x, m.nbody) for x in d.xipos.T], 1) / self.mass[:, None]
        )
        self.centres = np.einsum("bij,bi->bj", frames, centres - d.xpos)
        # A body with no geoms reaches as far as the solid sphere with its largest moment.
        self.radius = np.zeros(m.nbody)
        spheres = np.sqrt(2.5 * m.body_inertia.max(axis=1) / weights) * (m.body_geomnum == 0)
        for owners, places, radii in (
            (weld, d.xipos, spheres),
            (weld[m.geom_bodyid], d.geom_xpos, m.geom_rbound),
        ):
            np.maximum.at(self.radius, owners, np.linalg.norm(places - centres[owners], axis=1) + radii)

    def bodies(self, *, watch: bool) -> dict[str, object]:
        m = self.model
        kind = np.select([self.is_dynamic, self.is_mocap], ["dynamic", "kinematic"], "static")
        can_sleep = np.full(m.nbody, True) if watch else ~np.isin(m.body_treeid, self.sleepless_trees())
        given = {"kind": kind, "mass": self.mass, "radius": self.radius, "can_sleep": can_sleep}
        return properties(given, (m.nbody,))

    def sleepless_trees(self) -> Array:
        """The trees that the model or MuJoCo forbids to sleep, or that a callback drives."""
        m, policies = self.model, mujoco.mjtSleepPolicy
        trees = [np.flatnonzero(m.tree_sleep_policy == int(policies.mjSLEEP_NEVER))]
        refused = np.flatnonzero(m.tree_sleep_policy == int(policies.mjSLEEP_AUTO_NEVER))
        trees += [np.intersect1d(refused, m.body_treeid[self._flex(f)]) for f in range(m.nflex)]
        trees += [m.body_treeid[self._tendon(t)] for t in np.flatnonzero(m.tendon_treenum > 2).tolist()]
        by_callback = (
            (m.actuator_dyntype == int(mujoco.mjtDyn.mjDYN_USER))
            | (m.actuator_gaintype == int(mujoco.mjtGain.mjGAIN_USER))
            | (m.actuator_biastype == int(mujoco.mjtBias.mjBIAS_USER))
        )
        trees += [m.body_treeid[self.actuated[a]] for a in np.flatnonzero(by_callback)]
        return np.setdiff1d(np.concatenate(trees), [-1])

    def parts(self, d: mujoco.MjData) -> dict[str, object]:
        """The fields of the structs in `src/mujoco`."""
        m = self.model
        starts_asleep = (m.tree_sleep_policy == int(mujoco.mjtSleepPolicy.mjSLEEP_INIT)) & (
            d.tree_asleep >= 0
        )
        live = ("mocap_pos", "mocap_quat", "xpos", "xquat", "subtree_com", "cdof", "qvel")
        tree = [m.body_dofadr.clip(0), m.body_dofnum, m.body_parentid, m.body_rootid]
        return {
            "inputs": self._inputs(d),
            "joints": {
                "lasting": list(self._lasting_joints()),
                "equalities": [
                    (a, b, e, bool(self.is_mocap[a]))
                    for e in range(m.neq)
                    for a, b in self._chain(self._equality_bodies(e))
                ],
                "eq_active": _flat(d.eq_active),
            },
            "geoms": {
                "geom_bodies": m.body_weldid[m.geom_bodyid].tolist(),
                "flex_bodies": [self._rows(self._flex(f))[-1] for f in range(m.nflex)],
                "is_mocap": self.is_mocap.tolist(),
                "geom_surfacevel": _flat(m.geom_surfacevel),
            },
            "kinematics": {
                "bodies": np.stack(tree, 1).tolist(),
                "centres": self.centres.tolist(),
                "mocap_bodies": np.flatnonzero(self.is_mocap).tolist(),
                **{name: _flat(getattr(d, name)) for name in live},
            },
            "hiding": {
                "geoms": self._geoms_to_hide(),
                "body_weldid": m.body_weldid.tolist(),
                "geom_xpos": _flat(d.geom_xpos),
                "geom_rbound": m.geom_rbound,
                "masks": [m.body_contype, m.body_conaffinity],
            },
            "trees": {
                "trees": np.stack([m.tree_bodyadr, m.tree_bodynum, m.tree_dofadr], 1).tolist(),
                "start_asleep": np.flatnonzero(
                    np.isin(m.body_treeid, np.flatnonzero(starts_asleep))
                ).tolist(),
                "tree_asleep": _flat(d.tree_asleep),
                "qvel": _flat(d.qvel),
            },
        }

    def _geoms_to_hide(self) -> list[list[int]]:
        """None if a flex may touch without geoms, or a pile starts asleep with contacts that we never saw."""
        m = self.model
        geoms: list[list[int]] = [[] for _ in range(m.nbody)]
        for geom, row in enumerate(m.body_weldid[m.geom_bodyid].tolist()):
            geoms[row].append(geom)
        starts_asleep = (m.tree_sleep_policy == int(mujoco.mjtSleepPolicy.mjSLEEP_INIT)).any()
        return [] if m.nflex or starts_asleep else geoms

    def _inputs(self, d: mujoco.MjData) -> dict[str, object]:
        m = self.model
        actuators = np.array([rows[-1] for rows in self.actuated], int)
        positions = np.repeat(m.jnt_bodyid, np.diff(m.jnt_qposadr, append=m.nq))
        wrenches = np.repeat(np.where(self.is_dynamic[m.body_weldid], m.body_weldid, -1), 6)

        def owned(array: Array, rows: Array) -> tuple[Array, list[int | None]]:
            return _flat(array, np.uint8), [row if row >= 0 else None for row in rows.tolist()]

        return {
            "state": [owned(d.qpos, positions), owned(d.qvel, m.dof_bodyid)],
            "forces": [owned(d.qfrc_applied, m.dof_bodyid), owned(d.xfrc_applied, wrenches)],
            "ctrl": owned(d.ctrl, np.repeat(actuators, m.actuator_ctrlnum)),
            "ctrl_delays": np.repeat(m.actuator_delay, m.actuator_ctrlnum).tolist(),
            "act": owned(d.act, np.repeat(actuators, m.actuator_actnum)),
            "model": [_flat(getattr(m, name), np.uint8) for name in FOLLOWED],
        }

    def _lasting_joints(self) -> Iterator[tuple[int, int, bool]]:
        m = self.model
        driven = {int(m.body_treeid[row]) for rows in self.actuated for row in rows}
        for row in np.flatnonzero(self.is_dynamic).tolist():
            is_driven = int(m.body_treeid[row]) in driven
            # A free body with a thruster has no joint, but needs a driven link to rest strictly.
            if is_driven or m.jnt_type[m.body_jntadr[row]] != int(mujoco.mjtJoint.mjJNT_FREE):
                yield int(m.body_weldid[m.body_parentid[row]]), row, is_driven
        tendons, flexes = map(self._tendon, range(m.ntendon)), map(self._flex, range(m.nflex))
        for bodies in itertools.chain(self.actuated, tendons, flexes):
            # A slack tendon holds nothing up, so the world is left out.
            yield from ((a, b, False) for a, b in self._chain(bodies) if a != WORLD)

    def _rows(self, bodies: Iterable[int]) -> list[int]:
        """The assemblies of these bodies, the dynamic ones last; or the world, if there are none."""
        rows = {int(self.model.body_weldid[body]) for body in bodies} or {WORLD}
        return sorted(rows, key=lambda row: (self.is_dynamic[row], row))

    def _chain(self, bodies: Iterable[int]) -> Iterator[tuple[int, int]]:
        """Pairs that make one island of these bodies. Only the first of a pair may be other than dynamic."""
        rows = self._rows(bodies)
        dynamic = [row for row in rows if self.is_dynamic[row]]
        yield from ((row, dynamic[0]) for row in rows if dynamic and not self.is_dynamic[row])
        yield from itertools.pairwise(dynamic)

    def _tendon(self, t: int) -> list[int]:
        m, wraps = self.model, mujoco.mjtWrap
        owners = {int(wraps.mjWRAP_JOINT): m.jnt_bodyid, int(wraps.mjWRAP_SITE): m.site_bodyid}
        path = range(m.tendon_adr[t], m.tendon_adr[t] + m.tendon_num[t])
        path_objects = [w for w in path if m.wrap_type[w] != int(wraps.mjWRAP_PULLEY)]
        return [owners.get(m.wrap_type[w], m.geom_bodyid)[m.wrap_objid[w]] for w in path_objects]

    def _flex(self, f: int) -> list[int]:
        m = self.model
        vertices = m.flex_vertbodyid[m.flex_vertadr[f] :][: m.flex_vertnum[f]]
        nodes = m.flex_nodebodyid[m.flex_nodeadr[f] :][: m.flex_nodenum[f]]
        return [body for body in (*vertices, *nodes) if body >= 0]

    def _equality_bodies(self, e: int) -> list[int]:
        m, kinds = self.model, mujoco.mjtEq
        ends = [end for end in (m.eq_obj1id[e], m.eq_obj2id[e]) if end >= 0]
        match kinds(m.eq_type[e]):
            case kinds.mjEQ_CONNECT | kinds.mjEQ_WELD:
                return list(m.site_bodyid[ends]) if m.eq_objtype[e] == int(mujoco.mjtObj.mjOBJ_SITE) else ends
            case kinds.mjEQ_JOINT:
                return list(m.jnt_bodyid[ends])
            case kinds.mjEQ_TENDON:
                return [body for t in ends for body in self._tendon(t)]
        # The others keep a flex's shape. One link is enough to wake it when they are switched.
        return [WORLD, self._rows(self._flex(ends[0]))[-1]]

    def _actuator_bodies(self, a: int) -> list[int]:
        m, kinds = self.model, mujoco.mjtTrn
        ends = [end for end in m.actuator_trnid[a] if end >= 0]
        match kinds(m.actuator_trntype[a]):
            case kinds.mjTRN_JOINT | kinds.mjTRN_JOINTINPARENT:
                return [m.jnt_bodyid[ends[0]]]
            case kinds.mjTRN_TENDON:
                return self._tendon(ends[0])
            case kinds.mjTRN_BODY:
                return ends[:1]
            case kinds.mjTRN_SO3 if len(ends) == 1:
                return [m.jnt_bodyid[ends[0]]]
        return list(m.site_bodyid[ends])
