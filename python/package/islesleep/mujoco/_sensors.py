"""What each sensor reads, and so when its last value is its true one.

MuJoCo computes a sensor rightly from a sleeper's pose, but not from its forces and contacts. So a sensor is
*kept* while all the trees that it names sleep. One that reads a static body's contacts names no tree: it is
*shared* by those that touch that body, as `src/mujoco/contacts.rs` explains.
"""

import mujoco  # type: ignore[import-untyped]
import numpy as np

from ._structure import Structure

_KINDS, _OBJECTS = mujoco.mjtSensor, mujoco.mjtObj
_READ_A_SUBTREE = (_KINDS.mjSENS_FORCE, _KINDS.mjSENS_TORQUE, _KINDS.mjSENS_CONTACT)
_READ_CONTACTS = (*_READ_A_SUBTREE, _KINDS.mjSENS_TOUCH, _KINDS.mjSENS_TACTILE)
# These read more than they name, and MuJoCo always computes them.
_NEVER_KEPT = (_KINDS.mjSENS_RANGEFINDER, _KINDS.mjSENS_USER, _KINDS.mjSENS_PLUGIN)


class Sensors:
    def __init__(self, structure: Structure) -> None:
        self._structure, m = structure, structure.model
        self.kept: dict[int, tuple[int, ...]] = {}
        """The trees of each sensor that is kept."""
        self.shared: dict[int, tuple[int, ...]] = {}
        """The bodies whose contacts each shared sensor reads."""
        self.sleepless = np.zeros(m.ntree, bool)
        self.obstacle: str | None = None
        for sensor in range(m.nsensor):
            self._add(sensor)

    def _add(self, sensor: int) -> None:
        structure, m = self._structure, self._structure.model
        kind = _KINDS(m.sensor_type[sensor])
        objects = [
            (_OBJECTS(types[sensor]), int(ids[sensor]))
            for types, ids in ((m.sensor_objtype, m.sensor_objid), (m.sensor_reftype, m.sensor_refid))
            if ids[sensor] >= 0
        ]
        bodies = [body for named in objects for body in self._bodies(*named)]
        trees = structure.trees(bodies)
        names_a_site = any(kind == _OBJECTS.mjOBJ_SITE for kind, _ in objects)
        follows_a_mocap_body = any(
            m.body_mocapid[m.body_weldid[body]] >= 0
            for named in objects
            if named[0] not in (_OBJECTS.mjOBJ_TENDON, _OBJECTS.mjOBJ_ACTUATOR)
            for body in self._bodies(*named)
        )
        if kind == _KINDS.mjSENS_CONTACT and (names_a_site or not objects):
            self.shared[sensor] = tuple(range(m.nbody))
        elif kind in _READ_CONTACTS and not trees:
            self.shared[sensor] = tuple(sorted({it for body in bodies for it in self._read(kind, body)}))
        elif trees and kind not in _NEVER_KEPT and not follows_a_mocap_body:
            self.kept[sensor] = tuple(trees)

        # A history needs a true value at every step, and a plugin or an aimed camera may read anything.
        is_plugin = kind == _KINDS.mjSENS_PLUGIN
        is_aimed = any(kind == _OBJECTS.mjOBJ_CAMERA and m.cam_mode[camera] for kind, camera in objects)
        if is_plugin or is_aimed or m.sensor_history[sensor, 0]:
            self.sleepless[trees] = True
            if sensor in self.shared or (is_plugin and not trees):
                self.obstacle = (
                    f"sensor {m.sensor(sensor).name or sensor!r} needs every contact at every step"
                )

    def _read(self, kind: mujoco.mjtSensor, body: int) -> list[int]:
        welds = self._structure.model.body_weldid
        if kind == _KINDS.mjSENS_TACTILE:
            return np.flatnonzero(welds == welds[body]).tolist()
        return self._structure.subtree(body) if kind in _READ_A_SUBTREE else [body]

    def _bodies(self, kind: mujoco.mjtObj, index: int) -> list[int]:
        structure, m = self._structure, self._structure.model
        match kind:
            case _OBJECTS.mjOBJ_BODY | _OBJECTS.mjOBJ_XBODY:
                return [index]
            case _OBJECTS.mjOBJ_GEOM:
                return [int(m.geom_bodyid[index])]
            case _OBJECTS.mjOBJ_SITE:
                return [int(m.site_bodyid[index])]
            case _OBJECTS.mjOBJ_CAMERA:
                return [int(m.cam_bodyid[index])]
            case _OBJECTS.mjOBJ_JOINT:
                return [int(m.jnt_bodyid[index])]
            case _OBJECTS.mjOBJ_TENDON:
                return structure.tendons[index]
            case _OBJECTS.mjOBJ_ACTUATOR:
                return structure.actuators[index]
        return []
