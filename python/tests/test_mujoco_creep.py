"""Slow motion arrives, and what only trembles sleeps."""

import numpy as np
import pytest

from twins import FLOOR, Twins, box, slider

ROD = '<geom type="capsule" size="0.02" fromto="0 0 0 0 0 0.5"/>'


def on_a_slope(degrees, **options):
    gravity = 9.81 * np.array([np.sin(np.radians(degrees)), 0, -np.cos(np.radians(degrees))])
    return Twins(FLOOR + box("a", 0, 0.1), **options).write("gravity", ..., gravity)


@pytest.mark.parametrize("degrees", [1.5, 3, 10, 17])
def test_a_box_that_creeps_down_a_ramp_goes_on(degrees):
    twins = on_a_slope(degrees).run(60)
    assert 1e-4 < twins.plain[1].qvel[0] < 3e-3
    twins.assert_alike()
    why = twins.sleep.explain("a")
    assert why["creeping"]["a"] == pytest.approx(twins.plain[1].qvel[0], rel=0.01)
    assert "a is held awake while it moves on at" in str(why)


@pytest.mark.parametrize(("limits", "sleeps"), [({}, True), ({"linear_drift": 0.003}, False)])
def test_creep_of_under_a_millimetre_in_ten_seconds_stops_unless_the_drift_limit_is_lowered(limits, sleeps):
    twins = on_a_slope(0.5, limits=limits).run(10)
    assert 1e-4 < twins.plain[1].qpos[0] < 1e-3
    assert twins.sleep.settled == sleeps


@pytest.mark.parametrize("damping", [0, 0.2, 3])
@pytest.mark.parametrize("angle", [1e-4, 1e-8])
def test_a_pendulum_falls_from_almost_upright(angle, damping):
    twins = Twins(f'<body name="a"><joint axis="0 1 0" damping="{damping}"/>{ROD}</body>')
    twins.write("qpos", 0, angle)
    while twins.plain[1].qpos[0] < 1:
        twins.run(0.5)
    twins.assert_alike()


def test_a_pendulum_falls_while_the_rest_of_its_tree_slows_down():
    arm = '<body><joint axis="0 0 1" damping="0.05"/><geom size="0.1" pos="0 0 -1"/></body>'
    rod = f'<body><joint axis="0 1 0" damping="0.5"/>{ROD}</body>'
    twins = Twins(f'<body><joint axis="0 0 1" damping="9"/><geom size="0.1" pos="0 0 -2"/>{arm}{rod}</body>')
    twins.write("qvel", 1, 1e-3).write("qpos", 2, 1e-9).run(10)
    assert twins.plain[1].qpos[2] > 1
    twins.assert_alike()


@pytest.mark.parametrize("damping", [2, 20, 100])
def test_a_damped_door_swings_shut(damping):
    hinge = f'<joint axis="0 0 1" stiffness="5" damping="{damping}"/>'
    twins = Twins(f'<body name="door">{hinge}<geom type="box" size="0.4 0.02 1" pos="0.4 0 0"/></body>')
    twins.write("qpos", 0, 0.5).start[0] = 0.5
    assert twins.run(300).awake() == set()
    assert abs(twins.data.qpos[0]) < 0.005


@pytest.mark.parametrize(
    "shape", ['<inertial pos="0 0 0" mass="1" diaginertia="1e-9 1e-9 1e-9"/>', '<geom size="0.001"/>']
)
def test_a_rotor_of_no_size_coasts_on(shape):
    twins = Twins(f'<body><joint armature="0.1"/>{shape}</body>')
    twins.write("qvel", 0, 0.02).run(5).assert_alike()


def test_a_pencil_falls_from_its_tip():
    twins = Twins(f'{FLOOR}<body pos="0 0 0.02"><freejoint/>{ROD}</body>').write("qpos", 5, 5e-7)
    twins.run(6).assert_alike()


def test_the_solvers_noise_keeps_no_pile_awake():
    wall = [box(f"{x}.{z}", 0.21 * (x + z / 2), 0.1 + 0.2 * z) for z in range(6) for x in range(6 - z)]
    twins = Twins(FLOOR + "".join(wall))
    for _ in range(3):
        twins.settled(2).sleep.wake()


def test_a_slow_swing_does_not_sleep_at_its_turning_point():
    twins = Twins(slider("a", 0)).write("dof_damping", 0, 0).write("jnt_stiffness", 0, 0.005)
    twins.write("qvel", 0, 1e-3).run(80).assert_alike()


@pytest.mark.parametrize("hertz", [4, 7.3, 13, 31])
@pytest.mark.parametrize("drift", [0, 3e-4])
def test_what_trembles_sleeps_unless_it_also_creeps(hertz, drift):
    joints = '<joint type="slide" axis="1 0 0"/><geom size="0.05" contype="0" conaffinity="0"/>'
    twins = Twins(f"<body>{joints}<body>{joints}</body></body>")
    omega = 2 * np.pi * hertz
    twins.write("jnt_stiffness", 1, omega**2 * twins.model.body_mass[1] / 2)
    twins.write("qvel", ..., [drift - 0.004, 0.008]).run(30)
    assert twins.sleep.settled == (drift == 0)
    assert twins.data.qpos == pytest.approx(twins.plain[1].qpos, abs=2 * 0.008 / omega)
