"""Whether MuJoCo can skip sleepers in a model as it now is."""

import inspect
import warnings

import mujoco  # type: ignore[import-untyped]

from ._sensors import Sensors
from ._structure import Structure

# The native half asks for a review when one of these is set or removed.
CALLBACKS = ("control", "passive", "contactfilter", "sensor")
# These say what acts on what, which is read only once.
_WIRING = (
    *("eq_type", "eq_objtype", "eq_obj1id", "eq_obj2id", "wrap_type", "wrap_objid"),
    *("actuator_trntype", "actuator_trnid", "actuator_dyntype", "actuator_delay"),
    *("sensor_type", "sensor_objtype", "sensor_objid", "sensor_reftype", "sensor_refid"),
)


class CannotSleepWarning(UserWarning):
    """A `Stepper` simulates every body, and only tells which rest."""


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warns at the first caller outside this package."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)


def _widest_margin(m: mujoco.MjModel) -> float:
    """No two geoms make a contact when they are further apart."""
    geoms, pairs = m.geom_margin + abs(m.geom_gap), m.pair_margin + abs(m.pair_gap)
    return float(max(2 * geoms.max(initial=0), pairs.max(initial=0), m.opt.o_margin))


class Review:
    """It holds no `Stepper`, since Python could not collect a cycle through the native half."""

    def __init__(self, structure: Structure, sensors: Sensors, *, watch: bool) -> None:
        self._model, self._watch, self._sensors = structure.model, watch, sensors
        self._sleepless = structure.sleepless_trees() | sensors.sleepless
        self._wiring = {name: getattr(self._model, name).tobytes() for name in _WIRING}
        self.obstacle: str | None = None

    def __call__(self) -> tuple[bool, list[bool], float]:
        """Whether sleepers are skipped, for each tree whether it must stay awake if so, and the margin."""
        known, self.obstacle = self.obstacle, self._find_obstacle()
        if self.obstacle not in (None, known) and not self._watch:
            outcome = "every body is simulated, and the Stepper only tells which rest"
            warn(f"nothing can sleep, because {self.obstacle}; {outcome}", CannotSleepWarning)
        never = self._model.tree_sleep_policy == int(mujoco.mjtSleepPolicy.mjSLEEP_NEVER)
        return (
            not (self._watch or self.obstacle),
            (self._sleepless | never).tolist(),
            _widest_margin(self._model),
        )

    def _find_obstacle(self) -> str | None:
        m, options, sensors = self._model, self._model.opt, mujoco.mjtSensor
        has_energy = (
            options.enableflags & int(mujoco.mjtEnableBit.mjENBL_ENERGY)
            or int(sensors.mjSENS_E_POTENTIAL) in m.sensor_type
        )
        for name, wiring in self._wiring.items():
            if getattr(m, name).tobytes() != wiring:
                return f"{name} was edited, which only a new Stepper can follow"
        obstacles = {
            "MuJoCo's sleep does not work under RK4": options.integrator
            == int(mujoco.mjtIntegrator.mjINT_RK4),
            "MuJoCo's sleep needs islands": options.disableflags & int(mujoco.mjtDisableBit.mjDSBL_ISLAND),
            "MuJoCo's sleep does not work with a tendon equality": int(mujoco.mjtEq.mjEQ_TENDON) in m.eq_type,
            "MuJoCo's sleep does not work with IPC contact": m.flex_ipc.any()
            or options.enableflags & int(mujoco.mjtEnableBit.mjENBL_IPC),
            "MuJoCo leaves the springs of sleeping tendons out of the energy": has_energy
            and (m.tendon_stiffness.any() or m.tendon_stiffnesspoly.any()),
            "a passive callback may push any body": mujoco.get_mjcb_passive(),
            "a contact filter may let go of any body": mujoco.get_mjcb_contactfilter(),
            "a sensor callback may read any contact": mujoco.get_mjcb_sensor()
            and int(sensors.mjSENS_USER) in m.sensor_type,
        }
        return next((reason for reason, holds in obstacles.items() if holds), self._sensors.obstacle)
