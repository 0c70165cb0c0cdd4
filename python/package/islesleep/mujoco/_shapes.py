"""The masses and sizes of a MuJoCo model's assemblies."""

import mujoco  # type: ignore[import-untyped]
import numpy as np

from .._arguments import Array, properties

# A rotor is often modelled as a point with an armature, and its turning must still show.
_LEAST_RADIUS = 0.01


class Shapes:
    def __init__(self, model: mujoco.MjModel) -> None:
        self.model = m = model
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
        self.radius = np.full(m.nbody, _LEAST_RADIUS)
        spheres = np.sqrt(2.5 * m.body_inertia.max(axis=1) / weights) * (m.body_geomnum == 0)
        for owners, places, radii in (
            (weld, d.xipos, spheres),
            (weld[m.geom_bodyid], d.geom_xpos, m.geom_rbound),
        ):
            np.maximum.at(self.radius, owners, np.linalg.norm(places - centres[owners], axis=1) + radii)

        # How far from a body's origin anything that it carries can be.
        reach = np.where(m.body_dofnum > 0, self.radius + np.linalg.norm(self.centres, axis=1), 0).tolist()
        offsets, parents = np.linalg.norm(m.body_pos, axis=1).tolist(), m.body_parentid.tolist()
        for body in range(m.nbody - 1, 0, -1):
            reach[parents[body]] = max(reach[parents[body]], offsets[body] + reach[body])
        self._joint_reach = np.array(reach)[m.jnt_bodyid] + np.linalg.norm(m.jnt_pos, axis=1)

    def bodies(self) -> dict[str, object]:
        m = self.model
        kind = np.select([m.body_dofnum > 0, m.body_mocapid >= 0], ["dynamic", "kinematic"], "static")
        given = {"kind": kind, "mass": self.mass, "radius": self.radius, "can_sleep": True}
        return properties(given, (m.nbody,))

    def reach(self) -> Array:
        """How far a unit of each degree of freedom moves the furthest point that it carries."""
        m, kinds = self.model, mujoco.mjtJoint
        kind, place = m.jnt_type[m.dof_jntid], np.arange(m.nv) - m.jnt_dofadr[m.dof_jntid]
        slides = (kind == int(kinds.mjJNT_SLIDE)) | (kind == int(kinds.mjJNT_FREE)) & (place < 3)
        return np.where(slides, 1, self._joint_reach[m.dof_jntid])

    def assemblies(self) -> list[list[tuple[int, list[float], float]]]:
        """Those of each tree, each with its centre and radius."""
        m = self.model
        trees: list[list[tuple[int, list[float], float]]] = [[] for _ in range(m.ntree)]
        for body in np.flatnonzero(m.body_dofnum).tolist():
            trees[m.body_treeid[body]].append((body, self.centres[body].tolist(), self.radius[body]))
        return trees
