"""Between calls, the model and the data behave as if there were no Stepper."""

import copy
import pickle

import mujoco
import numpy as np
import pytest

from islesleep.mujoco import CannotSleepWarning, Stepper
from twins import ARM, FLOOR, SERVO, Twins, box, load, slider

SCALE = """<body name="scale" pos="0 0 0.1">
  <geom name="scale" type="box" size="0.5 0.5 0.1"/><site name="scale" type="box" size="0.5 0.5 0.11"/>
</body>"""
STATE = mujoco.mjtState.mjSTATE_INTEGRATION


def test_a_touch_sensor_under_a_sleeper_reads_its_weight():
    twins = Twins(SCALE + box("a", 0, 0.3), '<sensor><touch site="scale"/></sensor>').settled()
    assert twins.data.ncon == 0
    assert twins.data.sensordata[0] == pytest.approx(78.48, rel=1e-4)


@pytest.mark.parametrize(
    "sensor",
    [
        '<touch site="scale"/>',
        '<touch site="scale" cutoff="100"/>',
        '<force site="scale"/><torque site="scale"/>',
        '<contact geom1="scale" data="found force" reduce="netforce"/>',
        '<contact site="scale" data="found"/>',
        '<contact data="found"/>',
    ],
)
def test_a_sensor_that_several_bodies_share_is_right_at_every_step(sensor):
    twins = Twins(FLOOR + SCALE + box("a", -0.3, 0.3) + box("b", 2, 0.1), f"<sensor>{sensor}</sensor>")
    for place in [0.3, 0, 0.35], [2, 0, 0.15]:
        assert twins.settled().data.ncon == 0
        twins.write("qpos", slice(7, 10), place)
        for _ in range(300):
            assert twins.run(0.004).data.sensordata == pytest.approx(twins.plain[1].sensordata, 0.01, 0.01)


def test_a_sensor_with_a_history_keeps_its_body_awake():
    delayed = '<sensor><touch site="{}" delay="0.1" nsample="30"/></sensor>'
    assert Twins(FLOOR + box("a", 0, 0.1) + box("b", 1, 0.1), delayed.format("a")).run(3).awake() == {"a"}
    with pytest.warns(CannotSleepWarning, match="sensor 0 needs every contact"):
        twins = Twins(SCALE + box("a", 0, 0.3), delayed.format("scale"))
    assert twins.settled().data.sensordata[0] == pytest.approx(78.48, rel=1e-4)


def test_a_sleeping_servo_exerts_its_torque():
    twins = Twins(ARM, SERVO.format("")).settled()
    assert abs(twins.plain[1].actuator_force[0]) > 5
    for name in "actuator_force", "qfrc_actuator":
        assert getattr(twins.data, name) == pytest.approx(getattr(twins.plain[1], name), rel=1e-3)


@pytest.mark.parametrize("kind", ["body", "site", "cam", "light"])
@pytest.mark.parametrize("forward", [True, False])
def test_what_is_static_goes_where_it_is_put(kind, forward):
    marks = '<body pos="3 0 0"><geom size="0.1"/><site pos="0 0 1"/><camera/><light/></body>'
    twins = Twins(FLOOR + marks + box("a", 0, 0.1)).settled()
    twins.write(f"{kind}_pos", int(kind == "body"), [5, 6, 7])
    if forward:
        mujoco.mj_forward(twins.model, twins.data)
    else:
        twins.sleep.step()
    mujoco.mj_step(*twins.plain)
    for name in "xpos", "site_xpos", "cam_xpos", "light_xpos":
        assert getattr(twins.data, name) == pytest.approx(getattr(twins.plain[1], name), abs=1e-5)


@pytest.mark.parametrize("flag", ["enable", "disable"])
@pytest.mark.parametrize("way", ["a copy", "dropped"])
def test_plain_steps_obey_the_controls(way, flag):
    twins = Twins(ARM, SERVO.format("") + f'<option><flag sleep="{flag}"/></option>').settled()
    assert pickle.dumps(twins.model) == pickle.dumps(twins.plain[0])
    if way == "dropped":
        del twins.sleep
    else:
        twins.data = copy.copy(twins.data)
    twins.write("ctrl", 0, 0.5)
    for pair in (twins.model, twins.data), twins.plain:
        mujoco.mj_step(*pair, 500)
    twins.assert_alike()


SPRUNG = """<body name="a" pos="0 2 1">
  <joint name="j" axis="0 1 0" damping="5" stiffness="20" range="-60 60"/>
  <geom type="capsule" size="0.04" fromto="0 0 0 0.4 0 0"/>
</body>"""


@pytest.mark.parametrize(
    ("name", "index", "value"),
    [
        ("qpos_spring", 0, 0.5),
        ("jnt_range", 0, [-0.5, -0.2]),
        ("jnt_stiffness", 0, 200),
        ("body_ipos", (1, 0), 0.6),
        ("actuator_gear", (0, 0), 3),
        ("actuator_ctrlrange", 0, [-0.1, 0.1]),
        ("actuator_forcerange", 0, [-0.1, 0.1]),
    ],
)
def test_an_edit_of_the_model_wakes(name, index, value):
    servo = '<actuator><position joint="j" kp="20" ctrlrange="-1 1" forcerange="-99 99"/></actuator>'
    twins = Twins(SPRUNG, servo).write("ctrl", 0, 0.8).settled()
    assert twins.write(name, index, value).run(0.004).awake() == {"a"}
    assert twins.sleep.explain("a")["disturbed"] == {"a": "an edit of the model"}
    twins.run(0.2).assert_alike()


@pytest.mark.parametrize("size", [10, 400], ids=["at once", "in its turn"])
def test_an_edit_of_the_terrain_wakes(size):
    ball = '<body name="a" pos="0.03 0.06 0.12"><freejoint/><geom size="0.02" condim="6"/></body>'
    field = f'<asset><hfield name="h" nrow="{size}" ncol="{size}" size="{size} {size} 0.1 1"/></asset>'
    twins = Twins('<geom type="hfield" hfield="h"/>' + ball, field).write("hfield_data", ..., 1).settled()
    assert twins.write("hfield_data", ..., 0.5).run(0.004 if size == 10 else 0.5).awake() == {"a"}
    twins.run(3).assert_alike()


def test_a_change_of_colour_wakes_nothing():
    assert Twins(FLOOR + box("a", 0, 0.1)).settled().write("geom_rgba", 1, 0.2).run(0.1).awake() == set()


def test_the_jacobian_of_a_sleeper_holds_while_its_neighbour_moves():
    twins = Twins(f'<body><geom size="0.1"/>{ARM}{slider("a", 0)}</body>', SERVO.format("")).settled()
    assert twins.write("qvel", 1, 30).run(0.1).awake() == {"a"}
    ours, plain = np.zeros((2, 3, 2))
    mujoco.mj_jacSite(twins.model, twins.data, ours, None, 0)
    mujoco.mj_jacSite(*twins.plain, plain, None, 0)
    assert ours == pytest.approx(plain, abs=1e-4)


def test_the_solvers_first_guess_for_a_sleeper_is_rest():
    twins = Twins(FLOOR + box("a", 0, 0.1)).settled()
    for name in "qacc", "qacc_smooth", "qacc_warmstart":
        assert getattr(twins.data, name) == pytest.approx(getattr(twins.plain[1], name), abs=0.01)


def test_the_contacts_of_sleepers_are_found_on_request():
    twins = Twins(FLOOR + box("a", 0, 0.1) + box("b", 0, 0.3)).settled()
    pose = twins.data.qpos.copy()
    twins.sleep.step(3, contacts=True)
    for pair in (twins.model, twins.data), twins.plain:
        mujoco.mj_rnePostConstraint(*pair)
    assert twins.data.ncon == twins.plain[1].ncon > 0
    assert twins.data.cfrc_ext == pytest.approx(twins.plain[1].cfrc_ext, abs=0.1)
    assert twins.sleep.settled
    assert twins.data.qpos.tolist() == pose.tolist()


@pytest.mark.parametrize("integrator", ["Euler", "implicit", "implicitfast", "discrete"])
@pytest.mark.parametrize("contacts", [False, True])
def test_a_control_between_the_halves_of_a_step_acts_in_that_step(integrator, contacts):
    rest = SERVO.format("") + f'<option integrator="{integrator}"/>'
    twins = Twins(FLOOR + ARM + box("a", 0, 0.1), rest).settled()
    for _ in range(3):
        twins.sleep.step1(contacts=contacts)
        mujoco.mj_step1(*twins.plain)
        twins.write("ctrl", 0, 1).sleep.step2()
        mujoco.mj_step2(*twins.plain)
        assert twins.data.qvel[0] == pytest.approx(twins.plain[1].qvel[0], rel=1e-3)
        assert twins.awake() == {"arm", "hand"}


def dominoes():
    """The first is tipped by a late ball, so that the others sleep and wake."""
    tile = '<body pos="{} 0 0.1"><freejoint/><geom type="box" size="0.015 0.05 0.1"/></body>'
    ball = '<body pos="-1.2 0 0.15" gravcomp="1"><freejoint/><geom size="0.03" density="9000"/></body>'
    model, data = load(FLOOR + ball + "".join(tile.format(0.12 * n) for n in range(6)))
    data.qvel[0] = 1
    return model, data, Stepper(model, data)


def run(sleep, data, steps=700):
    sleep.step(steps)
    return data.qpos.tobytes(), data.qvel.tobytes(), sleep.awake.tolist()


@pytest.mark.parametrize("steps", [0, 100, 200, 330])
def test_a_saved_stepper_goes_on_exactly(steps):
    _, data, sleep = dominoes()
    sleep.step(steps)
    saved, clones = sleep.save(), [copy.deepcopy((sleep, data)), pickle.loads(pickle.dumps((sleep, data)))]
    end = run(sleep, data), sleep.decision_hash
    _, other_data, other = dominoes()
    other.restore(pickle.loads(pickle.dumps(saved)))
    sleep.restore(saved)
    for stepper, its_data in (sleep, data), (other, other_data), *clones:
        assert (run(stepper, its_data), stepper.decision_hash) == end


def test_a_restore_into_an_edited_model_wakes():
    twins = Twins(FLOOR + box("a", 0, 0.1)).settled()
    saved = twins.sleep.save()
    twins.write("geom_pos", (0, 2), -1).settled()
    twins.sleep.restore(saved)
    assert twins.awake() == {"a"}


def test_two_replays_from_one_state_agree():
    model, data, sleep = dominoes()
    state, ends = np.zeros(mujoco.mj_stateSize(model, STATE)), []
    sleep.step(100)
    mujoco.mj_getState(model, data, state, STATE)
    for detour in 37, 0, 211:
        sleep.step(detour)
        mujoco.mj_setState(model, data, state, STATE)
        ends.append(run(sleep, data))
    assert ends[0] == ends[1] == ends[2]


def test_neither_the_length_of_calls_nor_questions_change_a_run():
    (_, data, sleep), (_, other_data, other) = dominoes(), dominoes()
    for _ in range(700):
        other.step()
        other.survey()
    assert run(other, other_data, 0) == run(sleep, data)
