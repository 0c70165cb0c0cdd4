"""A few environments that others wrote. scripts/check-mujoco runs them all."""

import copy
import gc
import weakref

import mujoco
import numpy as np
import pytest

from environments import DmControl, Gymnasium, compare
from islesleep.mujoco import CannotSleepWarning, Stepper, attach


@pytest.fixture(autouse=True)
def keep_mujocos_log_away(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("name", "is_random", "sleeps"),
    [
        ("Pusher-v5", True, True),
        ("HalfCheetah-v5", False, True),
        ("Ant-v5", True, False),
        ("finger/turn_easy", False, True),
        ("hopper/stand", False, True),
        ("cartpole/balance", False, False),
        ("manipulator/bring_ball", True, False),
    ],
)
def test_observations_and_rewards_agree_with_sleep_off(name, is_random, sleeps):
    outcome = compare(name, is_random, seconds=8, resets=3)
    assert outcome.faults == []
    assert (outcome.asleep > 0) == sleeps


def test_an_observation_of_contact_forces_holds_while_the_robot_sleeps():
    ours, plain = Gymnasium("Ant-v5"), Gymnasium("Ant-v5")
    for world in ours, plain:
        world.model.opt.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        world.reset(0)
    stepper = attach(ours.env).stepper
    for _ in range(400):
        got, wanted = ours.step(np.zeros(8)), plain.step(np.zeros(8))
    assert stepper.settled
    assert plain.data.cfrc_ext.max() > 1
    assert ours.data.cfrc_ext == pytest.approx(plain.data.cfrc_ext, rel=0.01, abs=0.02)
    assert got[-1] == pytest.approx(wanted[-1], rel=0.01)


def test_a_limp_humanoid_sleeps_once_it_has_all_but_stopped():
    world = Gymnasium("HumanoidStandup-v5")
    world.model.opt.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    world.reset(0)
    sleep = Stepper(world.model, world.data)
    while not sleep.settled and world.data.time < 30:
        sleep.step(100)
    assert sleep.settled
    twin = copy.copy(world.data)
    mujoco.mj_step(world.model, twin, round(10 / world.model.opt.timestep))
    assert np.linalg.norm(twin.xipos - world.data.xipos, axis=1).max() < 1e-3


def test_a_task_that_compiles_its_model_at_each_reset_is_followed():
    from dm_control import manipulation

    ours, plain = (manipulation.load("stack_2_bricks_features", seed=0) for _ in range(2))
    attachment, action = attach(ours), np.full(9, 0.02)
    for _ in range(2):
        ours.reset(), plain.reset()
        for _ in range(30):
            got, wanted = ours.step(action), plain.step(action)
        assert attachment.stepper.awake[ours.physics.model.tree_bodyadr].tolist() == [True, False]
        assert ours.physics.data.ncon == plain.physics.data.ncon > 0
        for key, value in wanted.observation.items():
            assert got.observation[key] == pytest.approx(value, rel=0.01, abs=1e-4), key


def test_a_copy_of_an_environment_is_its_own():
    world = DmControl("hopper/stand")
    attach(world.env)
    world.reset(0)
    other = copy.deepcopy(world)
    assert other.step(np.ones(4)).tolist() == world.step(np.ones(4)).tolist()
    assert world.data.time == other.env.physics.time() == world.dt


def test_an_environment_can_be_detached_and_collected():
    world = Gymnasium("Hopper-v5")
    with pytest.warns(CannotSleepWarning, match="RK4"):
        attachment = attach(world.env)
    with pytest.raises(ValueError, match="already replaced; detach that first"):
        attach(world.env)
    attachment.detach()
    attachment.stepper.close()
    world.step(np.zeros(3))
    stepper = weakref.ref(attach(world.env, watch=True).stepper)
    del world, attachment
    gc.collect()
    assert stepper() is None


def test_what_is_no_known_environment_is_refused():
    with pytest.raises(TypeError, match=r"env is a str, .* make a Stepper"):
        attach("Hopper-v5")
