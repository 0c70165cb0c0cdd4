"""Each scene runs twice, under a Stepper and with sleep off, and must end alike."""

import contextlib
import copy
import dataclasses
import pickle
import signal

import mujoco
import numpy as np
import pytest

from islesleep.mujoco import CannotSleepWarning, Stepper, _probe
from islesleep.mujoco._parts import Parts
from scenes import replay
from twins import ARM, FLOOR, SERVO, Twins, box, callback, load, slider


def test_an_idle_servo_sleeps_and_wakes_when_its_control_changes():
    twins = Twins(FLOOR + ARM + box("crate", 0, 0.1), SERVO.format("")).settled()
    assert twins.write("ctrl", 0, 0.5).run(0.004).awake() == {"arm", "hand"}
    assert twins.data.qvel[0] == pytest.approx(twins.plain[1].qvel[0], rel=0.01)
    assert twins.run(3).awake() == set()
    twins.assert_alike()


@pytest.mark.parametrize("preset", [{}, {"preset": "default"}])
def test_a_slow_servo_arrives(preset):
    twins = Twins(ARM, '<actuator><position joint="shoulder" kp="100" kv="500"/></actuator>', **preset)
    twins.write("gravity", 2, 0).write("ctrl", 0, 0.5 if preset else 0.1)
    assert twins.run(10).awake() == {"arm", "hand"}
    assert twins.run(50).awake() == set()
    twins.assert_alike()


@pytest.mark.parametrize("more", ['timeconst="0.5"', 'delay="1" nsample="300"'])
def test_a_control_that_acts_late_still_acts(more):
    twins = Twins(ARM, SERVO.format(more)).settled()
    assert twins.write("ctrl", 0, 0.5).run(12).awake() == set()
    twins.assert_alike()


def test_an_integrator_that_winds_up_against_friction_breaks_free():
    stuck = '<body name="a"><joint name="j" type="slide" axis="1 0 0" frictionloss="30" damping="100" '
    stuck += 'solimpfriction="0.9999 0.9999 0.001"/><geom size="0.1"/></body>'
    twins = Twins(stuck, '<actuator><intvelocity joint="j" kp="100" actrange="-1 1"/></actuator>').settled()
    twins.write("ctrl", 0, 0.1).run(6).assert_alike()


def test_a_control_callback_gives_a_pulse_of_one_step():
    twins = Twins(ARM, '<actuator><motor joint="shoulder"/></actuator>').write("gravity", 2, 0).settled()
    with callback("control", lambda _, data: data.ctrl.fill(15 * (abs(data.time - 3.1) < 0.002))):
        twins.run(3).assert_alike()
    assert twins.data.qpos[0] == pytest.approx(0.03, rel=0.01)


def test_a_control_callback_may_edit_the_model_and_wake():
    twins = Twins(slider("a", 0) + slider("b", 1)).settled()
    with callback("control", lambda *_: twins.sleep.wake("b")):
        twins.sleep.step()
    assert twins.awake() == {"b"}
    mujoco.mj_step(*twins.plain)
    twins.settled()
    with callback("control", lambda model, data: model.qpos_spring.fill(float(data.time > 6.1))):
        twins.run(3).assert_alike()


@pytest.mark.parametrize("delay", [0, 0.001, 0.05, 2])
def test_any_delay_holds(delay):
    twins = Twins(FLOOR + box("a", 0, 0.5), limits={"delay": delay})
    assert twins.run(0.3 + delay).awake() == {"a"}
    assert twins.run(1).awake() == set()
    twins.assert_alike()


def test_a_flip_of_gravity_wakes_everything():
    twins = Twins(FLOOR + ARM + box("low", 0, 0.1) + box("high", 0, 0.3), SERVO.format("")).settled()
    assert twins.write("gravity", 2, 9.81).run(0.004).awake() == {"arm", "hand", "low", "high"}
    twins.run(1).assert_alike()


SHELF = '<body name="shelf" pos="0 0 0.1" {}><geom type="box" size="0.1 0.1 0.1"/></body>'
WELD = '<equality><weld body1="shelf"/></equality>'


@pytest.mark.parametrize(
    ("support", "rest", "removal"),
    [
        (box("shelf", 0, 0.1), "", ("qpos", 0, 5)),
        (SHELF.format('mocap="true"'), "", ("mocap_pos", (0, 0), 5)),
        (SHELF.format(""), "", ("body_pos", (1, 0), 5)),
        (box("shelf", 0, 0.1).replace('pos="0 0 0.1"', 'pos="0 0 0.12"'), WELD, ("eq_active", 0, False)),
        (SHELF.format(""), "", ("geom_conaffinity", 1, 0)),
    ],
    ids=["teleported", "mocap", "static", "unwelded", "made a ghost"],
)
def test_a_removed_support_leaves_nothing_floating(support, rest, removal):
    twins = Twins(
        FLOOR + support + box("low", 0, 0.32) + box("high", 0, 0.52) + box("far", 2, 0.1), rest
    ).run(3)
    assert twins.awake() == ({"low", "high"} if "mocap" in support else set())
    twins.start = twins.plain[1].qpos.copy()
    if removal[0] == "geom_conaffinity":
        twins.write("geom_contype", 1, 0)
    height = twins.data.body("high").xpos[2]
    assert twins.write(*removal).run(4).awake() == set()
    ours, plain = twins.data.body("high").xpos[2], twins.plain[1].body("high").xpos[2]
    assert height - plain > 0.015
    assert height - ours == pytest.approx(height - plain, rel=0.01)


def test_an_impact_loses_no_momentum():
    twins = Twins(FLOOR + box("bullet", 0, 0.1) + box("target", 0.4, 0.1) + box("far", 3, 0.1)).settled()
    assert twins.write("qvel", 0, 4).run(0.1).awake() == {"bullet", "target"}
    assert twins.run(4).awake() == set()
    assert twins.data.body("target").xpos[0] > 0.45
    twins.assert_alike()


@pytest.mark.parametrize(("name", "index"), [("qfrc_applied", 0), ("xfrc_applied", (1, 0))])
def test_an_applied_force_keeps_its_body_awake(name, index):
    twins = Twins(slider("a", 0) + slider("b", 1)).settled()
    assert twins.write(name, index, 5).run(5).awake() == {"a"}
    assert "an applied force" in twins.sleep.explain("a")["disturbed"]["a"]
    twins.assert_alike()
    assert twins.write(name, index, 0).run(6).awake() == set()


@pytest.mark.parametrize(
    "coupling",
    [
        '<equality><joint joint1="a" joint2="b"/></equality>',
        '<equality><connect site1="a" site2="b"/></equality>',
        '<tendon><spatial stiffness="50"><site site="a"/><site site="b"/></spatial></tendon>',
        '<tendon><fixed stiffness="50"><joint joint="a" coef="1"/>'
        '<joint joint="b" coef="-1"/></fixed></tendon>',
        '<actuator><position site="a" refsite="b" gear="1 0 0 0 0 0" kp="50"/></actuator>',
    ],
)
def test_coupled_bodies_sleep_and_wake_together(coupling):
    twins = Twins(slider("a", 0) + slider("b", 0.2) + slider("c", 1), coupling).settled(6)
    assert twins.sleep.islands.tolist() == [-1, 1, 1, 3]
    assert twins.write("qvel", 0, 3).run(0.004).awake() == {"a", "b"}
    twins.run(0.1).assert_alike()
    mujoco.mj_setConst(twins.model, mujoco.MjData(twins.model))
    twins.settled(6)


def test_switching_an_equality_on_wakes():
    coupling = '<equality><joint joint1="a" joint2="b" polycoef="0.1 1 0 0 0" active="false"/></equality>'
    twins = Twins(slider("a", 0) + slider("b", 1), coupling).settled()
    assert twins.write("eq_active", 0, True).run(5).awake() == set()
    twins.assert_alike()


HANDLE = '<body name="handle" mocap="true" pos="0 0 1"><site name="handle"/>{}</body>'


@pytest.mark.parametrize(
    ("bodies", "rest"),
    [
        (HANDLE.format("") + box("a", 0, 1), '<equality><weld body1="handle" body2="a"/></equality>'),
        (HANDLE.format('<geom type="box" size="1 1 0.1"/>') + box("a", 0, 1.2), ""),
        (
            HANDLE.format("") + slider("a", 0.5),
            '<tendon><spatial stiffness="500"><site site="a"/><site site="handle"/></spatial></tendon>',
        ),
        (HANDLE.format('<geom size="0.1" pos="0.34 0 0"/>') + slider("a", 0.5), ""),
    ],
    ids=["welded", "carried", "on a tendon", "pushed"],
)
def test_a_slow_mocap_body_takes_along(bodies, rest):
    twins = Twins(bodies, rest).run(3)
    twins.start = twins.plain[1].qpos.copy()
    for step in range(2500):
        twins.write("mocap_pos", (0, slice(0, 3, 2)), [1e-5 * step, 1 + 1e-5 * step]).run(0.004)
    twins.assert_alike()


def test_a_child_of_a_mocap_body_goes_with_it():
    twins = Twins(HANDLE.format(slider("a", 0))).run(3)
    twins.write("mocap_pos", (0, 0), 1).run(0.004)
    assert twins.data.body("a").xpos == pytest.approx(twins.plain[1].body("a").xpos)


def test_a_slow_conveyor_keeps_its_load_moving():
    belt = '<geom type="plane" size="0 0 1" surfacevel="0.002 0 0 0 0 0"/>'
    twins = Twins(belt + box("a", 0, 0.1))
    assert twins.run(5).awake() == {"a"}
    twins.assert_alike()
    twins.write("geom_surfacevel", (0, 0), 0).settled()
    twins.write("geom_surfacevel", (0, 0), 0.1).run(1).assert_alike()


def test_a_weightless_body_keeps_drifting():
    twins = Twins(box("a", 0, 0) + box("still", 1, 0)).write("gravity", 2, 0).write("qvel", 1, 0.002)
    assert twins.run(5).awake() == {"a"}
    twins.assert_alike()


def test_a_flex_lands_and_is_struck():
    cloth = '<flexcomp name="cloth" type="grid" count="3 3 1" spacing="0.1 0.1 0.1" dim="2" pos="0 0 0.05" '
    cloth += 'radius="0.01"><edge equality="true"/></flexcomp>'
    twins = Twins(FLOOR + cloth + box("a", 1, 0.1)).settled()
    assert len(twins.write("qpos", slice(-7, -4), [0, 0, 0.15]).run(0.2).awake()) == 10
    twins.run(1).assert_alike()


def test_the_models_own_policies_hold():
    bodies = FLOOR + box("never", 0, 0.1, 'sleep="never"') + box("init", 1, 1, 'sleep="init"')
    twins = Twins(bodies, '<option><flag sleep="enable"/></option>')
    assert twins.run(2).awake() == {"never"}
    assert twins.data.body("init").xpos[2] == 1
    twins.sleep.wake("init")
    assert twins.run(3).data.body("init").xpos[2] == pytest.approx(0.1, abs=1e-3)
    mujoco.mj_resetData(twins.model, twins.data)
    assert twins.data.tree_asleep[1] >= 0


def test_a_reset_and_a_rollback_are_followed():
    twins = Twins(FLOOR + box("a", 0, 0.5) + ARM, SERVO.format("")).run(0.1)
    falling = copy.copy(twins.data)
    twins.settled()
    for rewind in mujoco.mj_resetData, lambda model, data: mujoco.mj_copyData(data, model, falling):
        rewind(twins.model, twins.data)
        assert twins.run(0.004).awake() == {"a", "arm", "hand"}
        twins.settled()
        assert twins.data.qpos == pytest.approx(twins.plain[1].qpos, abs=1e-3)


def test_other_data_of_the_model_never_sleep():
    twins = Twins(FLOOR + box("a", 0, 0.1)).settled()
    other = mujoco.MjData(twins.model)
    mujoco.mj_step(twins.model, other, 1000)
    assert other.tree_asleep[0] < 0


def test_steppers_share_a_model():
    model, first = load(SHELF.format("") + box("a", 0, 0.4))
    second = mujoco.MjData(model)
    for data in first, second:
        sleep = Stepper(model, data)
        sleep.step(500)
        assert sleep.settled
        assert data.body("a").xpos[2] == pytest.approx(0.3, abs=1e-3)


@pytest.mark.parametrize("flag", ["enable", "disable"])
def test_closing_gives_the_model_back(flag):
    twins = Twins(ARM, SERVO.format("") + f'<option><flag sleep="{flag}"/></option>')
    with twins.sleep:
        twins.settled()
    assert pickle.dumps(twins.model) == pickle.dumps(twins.plain[0])
    twins.write("ctrl", 0, 0.5)
    for pair in (twins.model, twins.data), twins.plain:
        mujoco.mj_step(*pair, 500)
    twins.assert_alike()
    with pytest.raises(RuntimeError, match="closed"):
        twins.sleep.step()


def test_watching_changes_nothing_and_says_why_a_scene_has_not_settled():
    motor = '<actuator><velocity joint="shoulder" kv="100"/></actuator>'
    twins = Twins(FLOOR + box("crate", 0, 0.3) + ARM, motor, watch=True).write("ctrl", 0, 2).run(3)
    assert not twins.sleep.settled
    assert [blocker["body"] for blocker in twins.sleep.survey()["blockers"]] == ["arm"]
    assert str(twins.sleep.explain("hand")).startswith("arm is awake: it fails linear_speed")
    assert twins.sleep.explain("crate")["state"] == "asleep"
    assert twins.data.qpos.tobytes() == twins.plain[1].qpos.tobytes()
    assert pickle.dumps(twins.model) == pickle.dumps(twins.plain[0])


def test_watching_sees_a_settled_body_move_for_a_reason_of_which_it_knows_nothing():
    twins = Twins(slider("a", 0), watch=True).write("qfrc_applied", 0, 5).run(6)
    assert twins.sleep.settled
    assert not twins.write("jnt_stiffness", 0, 5).run(0.1).sleep.settled


def test_velocities_are_those_of_the_centre_of_mass():
    twins = Twins(ARM).write("gravity", 2, 0).write("qvel", 0, 2).run(0.004)
    speed = np.linalg.norm(twins.data.subtree_com[1] - twins.data.xpos[1]) * twins.data.qvel[0]
    assert twins.sleep.explain("arm")["cause"]["measured"] == pytest.approx(speed, rel=0.01)


def test_a_trace_replays_to_the_same_decisions(tmp_path):
    twins = Twins(FLOOR + box("a", 0, 0.3) + ARM, SERVO.format(""))
    with twins.sleep.record(tmp_path / "trace"):
        twins.settled().write("ctrl", 0, 1).run(0.1)
    assert replay(tmp_path / "trace") == twins.sleep.decision_hash


TENDON_EQUALITY = """
<tendon><fixed name="t"><joint joint="a" coef="1"/></fixed></tendon><equality><tendon tendon1="t"/></equality>
"""


@pytest.mark.parametrize(
    "rest", ['<option integrator="RK4"/>', '<option><flag island="disable"/></option>', TENDON_EQUALITY]
)
def test_what_mujoco_cannot_sleep_is_stepped_rightly_with_one_warning(rest):
    with pytest.warns(CannotSleepWarning, match="nothing can sleep, because MuJoCo's sleep") as said:
        twins = Twins(slider("a", 0), rest)
    assert [warning.filename.endswith("twins.py") for warning in said] == [True]
    assert not twins.write("qvel", 0, 1).run(0.1).sleep.settled
    assert twins.write("jnt_stiffness", 0, 100).run(5).sleep.settled
    assert twins.sleep.cannot_sleep in str(said[0].message)
    assert twins.data.qpos.tobytes() == twins.plain[1].qpos.tobytes()


def test_sleep_ends_and_begins_with_an_obstacle():
    twins = Twins(FLOOR + box("a", 0, 0.1)).settled()
    for integrator, contacts in (mujoco.mjtIntegrator.mjINT_RK4, 4), (mujoco.mjtIntegrator.mjINT_EULER, 0):
        twins.model.opt.integrator = integrator
        with pytest.warns(CannotSleepWarning) if contacts else contextlib.nullcontext():
            assert twins.settled().data.ncon == contacts


def test_a_weld_that_is_moved_to_another_body_holds_it():
    weld = '<equality><weld body1="a" active="false"/></equality>'
    twins = Twins(FLOOR + box("a", 0, 0.1) + box("b", 1, 0.1), weld).settled()
    with pytest.warns(CannotSleepWarning, match="eq_obj1id was edited, which only a new Stepper can follow"):
        twins.write("eq_obj1id", 0, 2).settled()
    twins.write("eq_active", 0, True).run(0.1).assert_alike()


def test_a_passive_callback_pushes_what_slept():
    def push(_, data):
        data.qfrc_passive[0] += 5 * (data.time > 4)

    twins = Twins(slider("a", 0)).settled()
    with callback("passive", push), pytest.warns(CannotSleepWarning, match="passive callback"):
        twins.run(2).assert_alike()


def test_wrong_arguments_are_named():
    model, data = load(slider("a", 0))
    sleep = Stepper(model, data)
    for call, error, message in [
        (lambda: Stepper(data, model), TypeError, "in that order"),
        (lambda: Stepper(model, load(box("a", 0, 0))[1]), ValueError, "data belongs to another model"),
        (lambda: Stepper(model, data, policy="frontier"), ValueError, "policy must be 'island'"),
        (lambda: Stepper(model, data, gravity=[0, 0, 0]), ValueError, "set model.opt.gravity"),
        (lambda: sleep.explain("b"), KeyError, "body is 'b'; give a name in the model"),
        (lambda: sleep.wake(2), IndexError, "an id from 0 to 1"),
        (lambda: sleep.step(-1), ValueError, "nstep is -1"),
        (lambda: sleep.restore(data), TypeError, "give what Stepper.save returned"),
        (lambda: sleep.restore(Stepper(*load(ARM)).save()), ValueError, "another model or other settings"),
        (lambda: sleep.restore(Stepper(model, data, preset="unity").save()), ValueError, "other settings"),
        (lambda: sleep.restore(dataclasses.replace(sleep.save(), _memory=b"?")), ValueError, "is damaged"),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_a_model_with_nothing_in_it_is_settled():
    assert Twins("").run(0.004).sleep.settled


def test_an_untested_mujoco_is_checked(monkeypatch):
    monkeypatch.setattr(_probe, "TESTED", ("0.0.0",))
    with pytest.warns(UserWarning, match="tested with MuJoCo 0.0.0.* can still be steered"):
        Stepper(*load(slider("a", 0)))

    def step_without_sleep(model, data, nstep, step=mujoco.mj_step):
        model.opt.enableflags = 0
        step(model, data, nstep)

    monkeypatch.setattr(mujoco, "mj_step", step_without_sleep)
    with pytest.raises(RuntimeError, match=r"not true that a sleeper is skipped; install mujoco==0.0.0"):
        Stepper(*load(slider("a", 0)))


@pytest.mark.parametrize("margin", [0, 0.15])
def test_hiding_far_sleepers_from_the_broad_phase_changes_no_bit(monkeypatch, margin):
    stacks = [box(f"{x}.{z}", 0.6 * x, 0.1 + 0.25 * z) for x in range(20) for z in range(2)]
    bat = '<body name="bat" mocap="true" pos="0 5 0.1"><geom size="0.1"/></body>'
    scene = FLOOR + box("bullet", -2, 0.1) + "".join(stacks) + bat
    rest, hidden = f'<default><geom gap="{margin}"/></default>', []
    ours, theirs = load(scene, rest), load(scene, rest)
    masks = ours[0].body_contype.copy()

    def step_and_count(model, data, nstep, step=mujoco.mj_step):
        hidden.append((model.body_contype != masks).sum())
        step(model, data, nstep)

    with monkeypatch.context() as patch:
        patch.setattr(mujoco, "mj_step", step_and_count)
        hiding = Stepper(*ours)
    monkeypatch.setattr(Parts, "_hiding", lambda self, fields=Parts._hiding: fields(self) | {"geoms": []})
    plain = Stepper(*theirs)
    for name, index, value in [
        ("qvel", 0, 0),
        ("qvel", 0, 7),
        ("qpos", slice(0, 3), [3, 0, 30]),
        ("qpos", slice(0, 3), [4.8, 0.18, 0.1]),
        ("mocap_pos", 0, [6, 0.15, 0.1]),
    ]:
        for sleep, (_, data) in (hiding, ours), (plain, theirs):
            getattr(data, name)[index] = value
            wakes = 0
            for _ in range(400):
                sleep.step(3)
                wakes = max(wakes, sleep.awake.sum())
            assert wakes > 1
        assert ours[1].qpos.tobytes() == theirs[1].qpos.tobytes()
    assert np.mean(np.array(hidden) > 15) > 0.5
    assert ours[0].body_contype.tolist() == masks.tolist()


FAR = "".join(box(f"far{x}", 5 + x, 0.1) for x in range(30))


def test_a_pile_that_starts_asleep_wakes_on_its_floor():
    pile = "".join(box(f"p{z}", 0, 0.0999 + 0.1999 * z, 'sleep="init"') for z in range(6))
    twins = Twins(FLOOR + pile + FAR, '<option><flag sleep="enable"/></option>').run(2)
    twins.sleep.wake("p5")
    assert 0 in twins.run(0.004).data.contact.geom


def test_a_shorter_step_misses_no_impact():
    ball = '<body name="ball" pos="-3 0 0.1" gravcomp="1"><freejoint/><geom size="0.01"/></body>'
    twins = Twins(FLOOR + ball + box("target", 0, 0.1) + FAR).settled()
    twins.write("qvel", 0, 2.95 / 0.02).run(0.02)
    twins.model.opt.timestep = 1e-5
    assert "target" in twins.run(0.004).awake()


def test_an_interrupt_leaves_the_model_whole():
    twins = Twins(FLOOR + FAR).settled()
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        with pytest.raises(KeyboardInterrupt):
            twins.sleep.step(10**9)
    finally:
        signal.signal(signal.SIGALRM, before)
    assert pickle.dumps(twins.model) == pickle.dumps(twins.plain[0])
    assert twins.write("qvel", 0, 1).run(0.1).awake() == {"far0"}


def test_an_error_in_a_callback_leaves_the_model_whole():
    twins = Twins(ARM, SERVO.format("")).settled()
    with (
        callback("control", lambda *_: twins.sleep.step()),
        pytest.raises(RuntimeError, match="another call"),
    ):
        twins.sleep.step()
    assert pickle.dumps(twins.model) == pickle.dumps(twins.plain[0])
    twins.write("ctrl", 0, 0.5).run(3).assert_alike()


def test_a_simulation_that_diverges_starts_again_as_it_would(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # For MuJoCo's log.
    twins = Twins(FLOOR + box("a", 0, 0.5) + box("b", 1, 0.5)).settled()
    assert twins.write("qvel", 0, np.nan).run(0.2).awake() == {"a", "b"}
    assert twins.data.qpos == pytest.approx(twins.plain[1].qpos)
