"""The decisions of the array evaluator."""

import copy
import json
import multiprocessing
import pickle
import signal
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

from islesleep import Evaluator, State
from scenes import DT, Stacks, replay


def test_a_resting_world_sleeps_after_the_delay():
    scene = Stacks()
    assert scene.sleep.states.tolist() == [State.ASLEEP, *[State.PENDING] * 4]
    assert scene.sleep.awake.tolist() == [False, True, True, True, True]
    assert scene.step(29).sum() == 4
    assert not scene.step(2).any()
    assert scene.sleep.settled
    assert scene.sleep.islands.tolist() == [-1, 1, 1, 3, 3]


def test_a_moving_body_keeps_only_its_island_awake():
    scene = Stacks()
    scene.velocity[2, 0] = 1
    assert scene.awake_after(60) == [1, 2]
    assert scene.sleep.states.tolist() == [3, 1, 1, 3, 3]


@pytest.mark.parametrize("column", ["position", "rotation", "velocity", "angular_velocity"])
def test_a_write_to_a_sleeper_wakes_its_island(column):
    scene = Stacks().settled()
    getattr(scene, column)[4, 0] += 0.01
    assert scene.awake_after(1) == [3, 4]


def test_a_teleport_to_an_earlier_resting_place_wakes():
    scene = Stacks().settled()
    for offset in 1, -1:
        scene.position[4, 0] += offset
        assert scene.awake_after(1) == [3, 4]
        while scene.step().any():
            pass
    scene.sleep.wake(4)
    scene.position[4, 0] += 1
    while scene.step().any():
        pass
    scene.position[4, 0] -= 1
    assert scene.awake_after(1) == [3, 4]


def test_zeroing_a_sleepers_velocity_wakes_nothing():
    scene = Stacks()
    scene.velocity[1:, 0] = 0.01
    scene.settled().velocity[:] = 0
    assert scene.awake_after(1) == []


def test_simulated_sleepers_wake_only_past_their_limits():
    scene = Stacks(sleepers="simulated").settled()
    for _ in range(14):
        scene.position[4, 0] += 0.001
        assert scene.awake_after(1) == []
    scene.position[4, 0] += 0.002
    scene.angular_velocity[1, 1] = 0.21
    assert scene.awake_after(1) == [1, 2, 3, 4]


def test_unread_sleepers_wake_by_hand_or_when_the_ground_moves():
    scene = Stacks(sleepers="unread").settled()
    scene.position[4, 0] += 1
    assert scene.awake_after(1) == []
    scene.sleep.wake(4)
    assert scene.awake_after(1) == [3, 4]
    scene.position[0, 1] -= 1
    assert scene.awake_after(1) == [1, 2, 3, 4]


@pytest.mark.parametrize("asleep", [False, True])
def test_a_row_that_is_not_finite_keeps_its_body_awake(asleep):
    scene = Stacks().settled() if asleep else Stacks()
    scene.position[2, 0] = np.nan
    assert scene.awake_after(60) == [1, 2]
    assert scene.sleep.explain(2)["cause"]["cause"] == "invalid_value"


def test_contacts_between_sleepers_may_be_left_out():
    scene = Stacks().settled()
    scene.contacts = []
    assert scene.awake_after(5) == []
    assert scene.sleep.islands.tolist() == [-1, 1, 1, 3, 3]


def test_a_body_that_loses_its_support_at_its_last_step_does_not_sleep_in_the_air():
    scene = Stacks()
    scene.velocity[1, 0] = 1
    scene.step(60)
    scene.contacts = scene.contacts[[0, 2, 3]]
    assert scene.awake_after(1) == [1, 2]


def test_begin_step_wakes_what_is_struck_before_the_solver():
    scene = Stacks()
    scene.velocity[2, 0] = 1
    scene.step(60)
    assert scene.sleep.begin_step([*scene.contacts, [2, 4]]).tolist() == [False, True, True, True, True]


def test_a_slow_platform_keeps_its_rider_awake():
    scene = Stacks()
    scene.sleep.edit(1, kind="kinematic")
    scene.velocity[1, 0] = 1e-4
    assert scene.awake_after(60) == [2]
    scene.velocity[1, 0] = 0
    assert scene.awake_after(60) == []


@pytest.mark.parametrize(("driven", "awake"), [(True, [1, 2]), (False, [])])
def test_a_creeping_joint_stays_awake_if_it_is_driven(driven, awake):
    scene = Stacks()
    scene.sleep.set_joints([[1, 2]], driven=driven)
    for _ in range(60):
        scene.position[2, 0] += 0.01 * DT * scene.sleep.awake[2]
        scene.step()
    assert scene.awake_after(0) == awake


def test_only_joints_that_change_wake():
    scene = Stacks()
    scene.sleep.set_joints([[1, 2], [3, 4]])
    scene.settled().sleep.set_joints([[4, 3], [2, 1], [1, 2]])
    assert scene.awake_after(1) == []
    scene.sleep.set_joints([[1, 2], [3, 4]], driven=[False, True])
    assert scene.awake_after(1) == [3, 4]
    scene.settled().sleep.set_joints([[3, 4]], driven=True)
    assert scene.awake_after(1) == [1, 2]


@pytest.mark.parametrize(
    "change",
    [
        {"mass": 2},
        {"radius": 1},
        {"inertia": [1, 2, 3]},
        {"gravity_scale": 0},
        {"force": [0, 1, 0]},
        {"torque": [0, 1, 0]},
        {"limits": {"delay": 2}},
    ],
)
@pytest.mark.parametrize("wake", [True, False])
def test_an_edit_wakes_unless_told_not_to(change, wake):
    scene = Stacks().settled()
    scene.sleep.edit([2], **change, wake=wake)
    assert scene.awake_after(1) == [1, 2] * wake
    scene.settled().sleep.edit([2], **change)
    assert scene.awake_after(1) == []


def test_a_change_of_gravity_wakes_as_the_preset_says():
    for preset, awake in ("default", [1, 2, 3, 4]), ("rapier", []):
        scene = Stacks(preset=preset).settled()
        scene.sleep.configure(gravity=[0, 9.81, 0])
        assert scene.awake_after(1) == awake


def test_presets_and_limits_apply():
    assert Evaluator(1, preset="unity").limits["linear_speed"] == 0.15
    scene = Stacks(preset="agx", limits={"delay": 2})
    scene.sleep.edit([1, 2], can_sleep=True)
    assert scene.awake_after(100) == [1, 2, 3, 4]
    assert scene.awake_after(30) == [3, 4]
    for length_unit, awake in (1, [1, 2]), (100, []):
        scene = Stacks(length_unit=length_unit)
        scene.velocity[2, 0] = 1
        assert scene.awake_after(200) == awake
    assert Stacks(sleep_enabled=False).awake_after(60) == [1, 2, 3, 4]


def test_frontier_freezes_beneath_a_restless_body_until_its_load_changes():
    sleep = Evaluator(4, kind=["static", *["dynamic"] * 3], policy="frontier", preset="roblox")
    sleep.edit(3, can_sleep=False)
    position = np.outer(np.arange(4.0), [0, 1, 0])
    force = np.outer([3, 2, 1], [0, 9.81, 0])
    loads = {"force": force, "point": position[1:] - [0, 0.5, 0], "normal": [0, 1, 0], "friction": 0.5}

    def states():
        for _ in range(20):
            contacts = [[1, 0], [2, 1], [3, 2]]
            sleep.step(0.05, position=position, velocity=0 * position, contacts=contacts, loads=loads)
            yield sleep.states.tolist()

    assert [*states()][-1] == [State.ASLEEP, State.ASLEEP, State.CHECKING, State.AWAKE]
    force[2, 0] = 200
    assert any(state[2] == State.AWAKE for state in states())


class Chain:
    """Three bodies of 1 kg hang from a ceiling by ball joints. The lowest may not sleep."""

    def __init__(self, joints):
        self.sleep = Evaluator(4, kind=["static", *["dynamic"] * 3], policy="frontier", preset="roblox")
        self.sleep.edit(3, can_sleep=False)
        self.sleep.set_joints(joints)
        self.position = np.outer(np.arange(4.0), [0, -1, 0])
        first, second = np.transpose(joints)
        lift = (4 - np.maximum(first, second)) * np.sign(first - second)
        point = (self.position[first] + self.position[second]) / 2
        self.loads = {"force": np.outer(lift, [0, 9.81, 0]), "point": point, "free_angular": 3}

    def states(self, loads):
        """After each step of one second."""
        states = []
        for _ in range(20):
            self.sleep.step(0.05, position=self.position, velocity=0 * self.position, joint_loads=loads)
            states.append(self.sleep.states.tolist()[1:])
        return states


@pytest.mark.parametrize("joints", [[[0, 1], [1, 2], [2, 3]], [[1, 0], [2, 1], [3, 2]]])
@pytest.mark.parametrize(("change", "wakes"), [([0, 200, 0], False), ([200, 0, 0], True)])
def test_frontier_freezes_part_of_a_chain_until_its_joints_cannot_hold(joints, change, wakes):
    chain = Chain(joints)
    assert chain.states(None)[-1] == [State.AWAKE] * 3
    assert chain.states(chain.loads)[-1] == [State.ASLEEP, State.CHECKING, State.AWAKE]
    chain.sleep = pickle.loads(pickle.dumps(chain.sleep))
    chain.loads["force"][2] += np.sign(chain.loads["force"][2, 1]) * np.array(change)
    assert any(state[1] == State.AWAKE for state in chain.states(chain.loads)) == wakes
    assert chain.states(None)[-1] == [State.AWAKE] * 3


def test_a_joint_wakes_before_it_breaks():
    chain = Chain([[1, 0], [2, 1], [3, 2]])
    chain.loads["breaking_force"] = 150
    assert chain.states(chain.loads)[-1][1] == State.CHECKING
    chain.loads["force"][2, 1] += 100
    assert any(state[1] == State.AWAKE for state in chain.states(chain.loads))


def test_worlds_decide_apart_and_reset_by_a_mask():
    scene = Stacks(worlds=3)
    scene.contacts = np.array([scene.contacts] * 3)
    scene.contacts[1, 1] = -1
    scene.settled()
    assert scene.sleep.islands.tolist() == [[-1, 1, 1, 3, 3], [-1, 1, 2, 3, 3], [-1, 1, 1, 3, 3]]
    scene.sleep.reset(np.array([False, False, True]))
    assert scene.step(29).sum(axis=1).tolist() == [0, 0, 4]
    assert str(scene.sleep.explain((2, 1))).startswith("(2, 1) is awake")
    assert not scene.step(2).any()


def test_after_a_reset_old_contacts_support_nothing():
    scene = Stacks().settled()
    scene.sleep.reset()
    scene.contacts = None
    for _ in range(120):
        scene.position[1:, 0] += 0.01 * DT
        assert scene.awake_after(1) == [1, 2, 3, 4]


def test_resetting_a_support_wakes_what_stood_on_it():
    scene = Stacks().settled()
    scene.sleep.reset(1)
    assert np.flatnonzero(scene.sleep.begin_step()).tolist() == [1, 2]


def unaligned(array):
    moved = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    moved[:] = array
    return moved


LAYOUTS = {
    "narrow": lambda a: a.astype(np.float32 if a.dtype.kind == "f" else np.int32),
    "fortran": np.asfortranarray,
    "reversed": lambda a: np.flip(np.flip(a).copy()),
    "sliced": lambda a: np.concatenate([a, a], axis=-1)[..., : a.shape[-1]],
    "swapped bytes": lambda a: a.astype(a.dtype.newbyteorder()),
    "unaligned": unaligned,
    "lists": lambda a: a.tolist(),
}


def random_run(layout=lambda a: a, steps=120, **options):
    """The hash of two worlds in which bodies are nudged at random."""
    scene, random = Stacks(worlds=2, limits={"delay": 0.1}, **options), np.random.default_rng(0)
    for _ in range(steps):
        column = [scene.position, scene.rotation, scene.velocity, scene.angular_velocity][random.integers(4)]
        place = random.integers(2), random.integers(1, 5), random.integers(3)
        scene.velocity[:] = scene.angular_velocity[:] = 0
        column[place] += random.choice([0, 0, 0, 1 / 8])
        scene.step(layout=layout)
    return scene.sleep.decision_hash


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_decides_alike(layout):
    assert random_run(LAYOUTS[layout]) == random_run() != random_run(steps=119)


@pytest.mark.parametrize("backend", ["gpu", "reference"])
@pytest.mark.parametrize("policy", ["island", "frontier"])
def test_every_back_end_decides_alike(backend, policy):
    assert random_run(backend=backend, policy=policy) == random_run(policy=policy)


@pytest.mark.parametrize(("order", "given"), [("xyzw", [0.6, 0, 0, 0.8]), ("wxyz", [0.8, 0.6, 0, 0])])
def test_quaternions_are_read_in_their_order(tmp_path, order, given):
    sleep = Evaluator(1, quaternions=order)
    with sleep.record(tmp_path / "trace"):
        sleep.step(
            DT, position=[[1, 2, 3]], rotation=[given], velocity=[[4, 5, 6]], angular_velocity=[[7, 8, 9]]
        )
    [state] = [
        line
        for line in map(json.loads, (tmp_path / "trace").read_text().splitlines())
        if line["op"] == "state"
    ]
    motion = [state[key] for key in ("position", "rotation", "velocity", "angular_velocity")]
    assert motion == [[1, 2, 3], [0.6, 0, 0, 0.8], [4, 5, 6], [7, 8, 9]]


def test_a_trace_replays_to_the_same_decisions(tmp_path):
    scene = Stacks()
    with scene.sleep.record(tmp_path / "trace"):
        scene.settled().velocity[2, 0] = 1
        scene.step(5)
    assert replay(tmp_path / "trace") == scene.sleep.decision_hash


def test_explain_and_survey_name_the_culprit():
    scene = Stacks()
    scene.velocity[2, 0] = 2
    scene.step(60)
    why = scene.sleep.explain(1)
    failure = "fails linear_speed (2.00 against a limit of 0.100)"
    assert str(why) == f"#1 is awake: it is held by #2 (linked to it), which {failure}."
    assert (why["body"], why["state"], why["cause"]["body"], why["cause"]["chain"]) == (1, "awake", 2, [2])
    survey = scene.sleep.survey()
    assert f"#2 {failure}, and keeps 1 more awake" in str(survey)
    assert (survey["counts"]["awake"], survey["blockers"][0]["body"]) == (2, 2)


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_goes_on_alike_from_the_middle_of_a_step(clone):
    scene = Stacks(worlds=2, backend="reference")
    scene.step(20)
    scene.sleep.begin_step()
    other = Stacks(worlds=2)
    other.sleep = clone(scene.sleep)
    assert scene.step(5).any()
    assert other.step(5).any()
    assert not (scene.step(6) | other.step(6)).any()
    assert other.sleep.decision_hash == scene.sleep.decision_hash


def test_a_pickle_of_version_1_still_loads():
    scene = Stacks(worlds=2)
    scene.sleep = pickle.loads((Path(__file__).parent / "evaluator-1.pickle").read_bytes())
    assert scene.step(10).sum() == 8
    assert not scene.step(1).any()


def test_a_pickle_of_version_1_keeps_its_joints():
    scene = Stacks()
    scene.sleep = pickle.loads((Path(__file__).parent / "evaluator-1-joints.pickle").read_bytes())
    scene.contacts = [[1, 0], [3, 0]]
    assert scene.settled().sleep.islands.tolist() == [-1, 1, 1, 3, 3]
    scene.sleep.set_joints([[2, 1], [1, 2], [3, 4]], driven=[False, True, False])
    assert scene.awake_after(1) == []


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda state: state.update(shape=(4,)), "its shape has 4 bodies and its state 5"),
        (lambda state: state.update(shape=(2, 5)), "its shape has 10 bodies and its state 5"),
        (lambda state: state.update(shape=(5, 0)), r"shape is \(5, 0\)"),
        (lambda state: state.pop("snapshot"), r"damaged, as it lacks \['snapshot'\]"),
    ],
)
def test_a_damaged_pickle_is_refused(damage, message):
    state = Evaluator(5).__getstate__()
    damage(state)
    with pytest.raises(ValueError, match=message):
        Evaluator.__new__(Evaluator).__setstate__(state)


def test_a_pickle_of_a_later_version_is_refused():
    with pytest.raises(ValueError, match="version 2; upgrade islesleep"):
        Evaluator(1).__setstate__({"version": 2})


def step_many(sleep):
    zeros = np.zeros((*sleep.shape, 3), np.float32)
    sleep.step(DT, position=zeros, velocity=zeros)


@pytest.mark.skipif(sys.platform == "win32", reason="it has no interval timer")
@pytest.mark.parametrize("call", [Stacks.step, lambda scene: scene.sleep.explain(1)])
def test_no_interrupt_is_lost(call):
    scene, fired = Stacks(), []

    def interrupt(*_):
        fired.append(True)
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGALRM, interrupt)
    try:
        for delay in np.linspace(1e-3, 2e-3, 200):
            fired.clear()
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, delay)
                while not fired:
                    call(scene)
    finally:
        signal.signal(signal.SIGALRM, before)


def test_a_step_releases_the_gil():
    sleep, seen_busy, interval = Evaluator(50_000), False, sys.getswitchinterval()
    # Threads now change places only where one lets go of the GIL.
    sys.setswitchinterval(1000)
    try:
        for _ in range(50):
            worker = threading.Thread(target=step_many, args=[sleep])
            worker.start()
            while worker.is_alive() and not seen_busy:
                try:
                    _ = sleep.settled
                except RuntimeError as error:
                    seen_busy = "use it from one thread at a time" in str(error)
                worker.join(1e-5)
            worker.join()
            if seen_busy:
                break
    finally:
        sys.setswitchinterval(interval)
    assert seen_busy


@pytest.mark.skipif(sys.platform == "win32", reason="it has no fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_does_not_wait_for_its_parents_threads():
    sleep = Evaluator(50_000)
    step_many(sleep)
    child = multiprocessing.get_context("fork").Process(target=step_many, args=[sleep], daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0
