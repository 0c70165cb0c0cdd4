"""Simulates a MuJoCo model with MuJoCo's own sleep off, and prints an islesleep trace.

    python examples/mujoco_trace.py examples/boxes_and_arm.xml | islesleep replay -

The replay says how much of the simulation could have been skipped, and whether a body moved while
it was held asleep. Links carry no forces, so the trace is one for the `island` policy.
"""

import argparse
import itertools
import json
import signal
import sys
from collections.abc import Iterator
from typing import Any

import mujoco  # type: ignore[import-untyped]
import numpy as np

Line = dict[str, Any]
WORLD = 0


class Recorder:
    """Describes a simulation. Bodies with no joint between them become one rigid assembly."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self.model, self.data = model, data
        self.root: list[int] = model.body_weldid.tolist()
        self.ids: dict[int, str | int] = {b: model.body(b).name or b for b in sorted(set(self.root))}
        # Each assembly's centre of mass, in the frame of its root body.
        self.centres = {b: np.zeros(3) for b in self.ids}
        self.links: dict[str, Line] = {}

    def body(self, b: int) -> Line:
        m, d = self.model, self.data
        line: Line = {"op": "body", "id": self.ids[b]}
        if b == WORLD:
            return line | {"kind": "static"}
        if m.body_mocapid[b] >= 0:
            return line | {"kind": "kinematic"} | self.motion(b)
        parts = np.flatnonzero(m.body_weldid == b)
        centre = np.average(d.xipos[parts], axis=0, weights=m.body_mass[parts])
        frame = d.xmat[b].reshape(3, 3)
        self.centres[b] = frame.T @ (centre - d.xpos[b])
        tensor = np.zeros((3, 3))
        for part in parts:
            axes, arm = d.ximat[part].reshape(3, 3), d.xipos[part] - centre
            tensor += axes @ np.diag(m.body_inertia[part]) @ axes.T
            tensor += m.body_mass[part] * (arm @ arm * np.eye(3) - np.outer(arm, arm))
        moments, axes = np.linalg.eigh(frame.T @ tensor @ frame)
        principal = np.zeros(4)
        mujoco.mju_mat2Quat(principal, (axes * np.sign(np.linalg.det(axes))).flatten())
        geoms = np.flatnonzero(m.body_weldid[m.geom_bodyid] == b)
        reach = np.linalg.norm(d.geom_xpos[geoms] - centre, axis=1) + m.geom_rbound[geoms]
        mass = float(m.body_mass[parts].sum())
        return (
            line
            | self.motion(b)
            | {
                "mass": mass,
                # With no geoms, take the solid sphere that has the same largest moment.
                "radius": float(reach.max() if geoms.size else np.sqrt(2.5 * moments[-1] / mass)),
                "inertia": moments.tolist(),
                "inertia_frame": np.roll(principal, -1).tolist(),
                "gravity_scale": 1 - float(np.average(m.body_gravcomp[parts], weights=m.body_mass[parts])),
            }
        )

    def motion(self, b: int) -> Line:
        d, twist = self.data, np.zeros(6)
        mujoco.mj_objectVelocity(self.model, d, mujoco.mjtObj.mjOBJ_XBODY, b, twist, 0)
        arm = d.xmat[b].reshape(3, 3) @ self.centres[b]
        return {
            "position": (d.xpos[b] + arm).tolist(),
            "rotation": np.roll(d.xquat[b], -1).tolist(),  # MuJoCo puts w first.
            "velocity": (twist[3:] + np.cross(twist[:3], arm)).tolist(),
            "angular_velocity": twist[:3].tolist(),
        }

    def couplings(self) -> Iterator[tuple[str, list[int], Line]]:
        """Yields the name, the bodies and the link fields of all that ties bodies together now."""
        m, d = self.model, self.data
        joint: Line = {"kind": "joint"}

        def flex(f: int) -> list[int]:
            vertices = m.flex_vertbodyid[m.flex_vertadr[f] :][: m.flex_vertnum[f]]
            nodes = m.flex_nodebodyid[m.flex_nodeadr[f] :][: m.flex_nodenum[f]]
            return [int(b) for b in (*vertices, *nodes) if b >= 0]

        def tendon(t: int) -> list[int]:
            return list(m.dof_bodyid[m.ten_J_colind[m.ten_J_rowadr[t] :][: m.ten_J_rownnz[t]]])

        for b in self.ids:
            if m.body_jntnum[b] and m.jnt_type[m.body_jntadr[b]] != mujoco.mjtJoint.mjJNT_FREE:
                driven = bool(d.qfrc_actuator[m.body_dofadr[b] :][: m.body_dofnum[b]].any())
                yield "joint", [b, m.body_parentid[b]], joint | {"driven": driven}
        for t in range(m.ntendon):
            yield f"tendon{t}", tendon(t), joint
        for f in range(m.nflex):
            yield f"flex{f}", flex(f), joint
        for e in np.flatnonzero(d.eq_active):
            ends = [end for end in (m.eq_obj1id[e], m.eq_obj2id[e]) if end >= 0]
            match mujoco.mjtEq(m.eq_type[e]):
                case mujoco.mjtEq.mjEQ_CONNECT | mujoco.mjtEq.mjEQ_WELD:
                    sites = m.eq_objtype[e] == mujoco.mjtObj.mjOBJ_SITE
                    yield f"equality{e}", list(m.site_bodyid[ends]) if sites else ends, joint
                case mujoco.mjtEq.mjEQ_JOINT:
                    yield f"equality{e}", list(m.jnt_bodyid[ends]), joint
                case mujoco.mjtEq.mjEQ_TENDON:
                    yield f"equality{e}", [b for t in ends for b in tendon(t)], joint
        for contact in d.contact:
            if not contact.exclude:
                sides = zip(contact.geom, contact.flex, strict=True)
                yield "contact", [m.geom_bodyid[g] if g >= 0 else flex(f)[0] for g, f in sides], {}

    def link_changes(self) -> Iterator[Line]:
        before, self.links = self.links, {}
        for name, bodies, fields in self.couplings():
            # Chain the bodies, with those that join no islands at one end.
            roots = {self.root[body] for body in bodies}
            chain = sorted(roots, key=lambda b: (self.model.body_dofnum[b] > 0, b))
            for a, b in itertools.pairwise(chain):
                self.links[f"{name}:{a}-{b}"] = {"a": self.ids[a], "b": self.ids[b]} | fields
        yield from ({"op": "unlink", "id": i} for i in before if i not in self.links)
        yield from ({"op": "link", "id": i} | f for i, f in self.links.items() if before.get(i) != f)

    def trace(self, seconds: float) -> Iterator[Line]:
        m, d = self.model, self.data
        mujoco.mj_forward(m, d)
        yield {"op": "world", "version": 1, "policy": "island", "gravity": m.opt.gravity.tolist()}
        yield from map(self.body, self.ids)
        for _ in range(round(seconds / m.opt.timestep)):
            yield from self.link_changes()
            mujoco.mj_step(m, d)
            mujoco.mj_forward(m, d)  # mj_step leaves the poses and contacts of the step's start.
            for b in self.ids:
                if b != WORLD:
                    yield {"op": "state", "id": self.ids[b]} | self.motion(b)
            yield {"op": "step", "dt": m.opt.timestep}


def main() -> None:
    parser = argparse.ArgumentParser(description="Print an islesleep trace of a MuJoCo model.")
    parser.add_argument("model", help="an MJCF or URDF file")
    parser.add_argument("--seconds", type=float, default=8.0, help="simulated time (default: 8)")
    parser.add_argument("--keyframe", help="start from this keyframe's state and controls")
    args = parser.parse_args()
    try:
        model = mujoco.MjModel.from_xml_path(args.model)
        data = mujoco.MjData(model)
        if args.keyframe:
            mujoco.mj_resetDataKeyframe(model, data, model.key(args.keyframe).id)
    except (ValueError, KeyError) as error:
        parser.error(f"cannot load {args.model}: {error}")
    model.opt.enableflags &= ~int(mujoco.mjtEnableBit.mjENBL_SLEEP)
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # End quietly when the reader does.
    for line in Recorder(model, data).trace(args.seconds):
        sys.stdout.write(json.dumps(line, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
