"""Calls random MuJoCo functions and edits random fields between steps, and compares with sleep off.

Sleep stops what is slower than its limits, and a chaotic scene would blow that up. So at the start of each
round the twin takes our state, and it must then agree through the round, in which anything that sleeps
wrongly falls behind.
"""

import copy
import os

import mujoco
import numpy as np
import pytest

from islesleep.mujoco import Stepper

SCENE = """
<mujoco>
  <option timestep="0.004" integrator="implicitfast"><flag energy="enable"/></option>
  <default><joint damping="3" armature="0.02"/><geom type="box" size="0.1 0.1 0.1"/></default>
  <worldbody>
    <geom type="plane" size="0 0 1"/><site name="goal" pos="1 1 1"/><camera name="eye" pos="0 0 4"/><light/>
    <body name="scale" pos="0 0 0.1"><geom size="0.3 0.3 0.1"/><site name="scale" size="0.5"/></body>
    <body name="load" pos="0 0 0.3"><freejoint/><geom name="load"/><site name="load" size="0.2"/></body>
    <body name="low" pos="2 0 0.1"><freejoint/><geom name="low"/><site name="low" size="0.2"/></body>
    <body name="high" pos="2 0 0.26"><freejoint/><geom size="0.05 0.05 0.05"/><site name="high"/></body>
    <body name="base" pos="0 3 1">
      <site name="base"/><geom/>
      <body name="arm" pos="0.3 0 0">
        <joint name="shoulder" axis="0 1 0" range="-80 80"/><geom size="0.2 0.02 0.02" pos="0.2 0 0"/>
        <body pos="0.4 0 0">
          <joint name="wrist" type="ball" stiffness="9"/><geom size="0.03 0.03 0.03" pos="0.1 0 0"/>
          <site name="tip"/>
        </body>
      </body>
      <body pos="-1 0 0"><joint name="door" stiffness="30" range="-50 50"/><geom size="0.2 0.01 0.2"/></body>
    </body>
    <body pos="4 0 1"><joint name="a" type="slide" axis="1 0 0" stiffness="99" damping="60"/><geom/></body>
    <body pos="4 1 1"><joint name="b" type="slide" axis="1 0 0" stiffness="99" damping="60"/><geom/></body>
    <body pos="4 2 1"><joint name="c" type="slide" axis="1 0 0" stiffness="99" damping="60"/><geom/></body>
    <body name="handle" mocap="true" pos="-3 0 1">
      <site name="handle"/><body><joint stiffness="40"/><geom pos="0.2 0 0"/><site name="flag"/></body>
    </body>
  </worldbody>
  <tendon>
    <fixed name="t" range="-0.3 0.3"><joint joint="a" coef="1"/><joint joint="b" coef="-1"/></fixed>
  </tendon>
  <equality><joint joint1="b" joint2="c" polycoef="0.1 1 0 0 0" active="false"/></equality>
  <actuator>
    <position name="servo" joint="shoulder" kp="60" ctrlrange="-1 1" forcerange="-40 40"/>
    <position tendon="t" kp="50" timeconst="0.05"/><motor joint="door" gear="5"/>
  </actuator>
  <sensor>
    <touch site="scale"/><force site="scale"/><force site="base"/><touch site="low"/><torque site="tip"/>
    <accelerometer site="high"/><gyro site="tip"/><velocimeter site="load"/><magnetometer site="low"/>
    <actuatorfrc actuator="servo"/><jointactuatorfrc joint="door"/><jointlimitfrc joint="door"/>
    <tendonpos tendon="t"/><jointpos joint="c"/><jointvel joint="a"/><rangefinder camera="eye"/>
    <framepos objtype="site" objname="tip" reftype="site" refname="goal"/>
    <framepos objtype="site" objname="low" reftype="site" refname="handle"/>
    <framelinvel objtype="site" objname="low" reftype="site" refname="flag"/>
    <framelinacc objtype="site" objname="flag"/><subtreecom body="base"/><subtreelinvel body="world"/>
    <distance geom1="load" geom2="low" cutoff="9"/><contact geom1="low" data="force" reduce="netforce"/>
    <camprojection site="load" camera="eye"/><e_potential/><e_kinetic/><clock/>
  </sensor>
</mujoco>
""".replace("<body", '<body simple="false"')  # Or mj_setConst refuses some edits.
STATE = mujoco.mjtState.mjSTATE_INTEGRATION
POSES = "qpos act xpos xquat geom_xpos site_xpos cam_xpos light_xpos subtree_com ten_length actuator_length"
# The absolute tolerance of each array, beside 1% of each value. Forces are tens of newtons.
COMPARED = dict.fromkeys(POSES.split(), 5e-4) | {"qvel": 5e-3, "energy": 0.01}
COMPARED |= dict.fromkeys(["sensordata", "actuator_force", "qfrc_actuator"], 0.1)
PLAIN_CALLS = [
    *(mujoco.mj_forward, mujoco.mj_step, mujoco.mj_kinematics, mujoco.mj_fwdPosition, mujoco.mj_step1),
    *(mujoco.mj_comPos, mujoco.mj_camlight, mujoco.mj_subtreeVel, mujoco.mj_energyPos, mujoco.mj_tendon),
    *(mujoco.mj_comVel, mujoco.mj_passive, mujoco.mj_makeM, mujoco.mj_resetData),
]


def state_of(m, d):
    state = np.zeros(mujoco.mj_stateSize(m, STATE))
    mujoco.mj_getState(m, d, state, STATE)
    return state


def put_back_after(call):
    def action(m, d):
        state = state_of(m, d)
        call(m, d)
        mujoco.mj_setState(m, d, state, STATE)

    action.__name__ = f"{call.__name__} and mj_setState"
    return action


def try_another_state(m, d):
    d.qpos += 0.3
    d.qvel += 1
    d.ctrl += 1
    mujoco.mj_forward(m, d)


def linearize(m, d):
    mujoco.mjd_transitionFD(m, d, 1e-6, True, np.zeros((2 * m.nv + m.na,) * 2), None, None, None)


def inverse(m, d):
    mujoco.mj_forward(m, d)
    mujoco.mj_inverse(m, d)


def step_a_copy(m, d):
    other = copy.copy(d)
    other.ctrl += 0.2
    mujoco.mj_step(m, other, 5)
    mujoco.mj_copyData(d, m, other)


CALLS = [
    *(*PLAIN_CALLS, linearize, inverse, step_a_copy),
    *map(put_back_after, (try_another_state, mujoco.mj_resetData, mujoco.mj_setConst)),
]


def random_edit(random, model, data):
    """A small change to one real number, in any array that a user may edit."""
    inputs = ["qpos", "qvel", "act", "ctrl", "qfrc_applied", "xfrc_applied", "mocap_pos", "eq_active"]
    arrays = {name: getattr(model, name) for name in model._all_fields}
    real = [
        name for name, it in arrays.items() if isinstance(it, np.ndarray) and it.dtype == float and it.size
    ]
    owner, names = [(1, inputs), (0, real), (2, ["gravity", "magnetic"])][
        random.choice(3, p=[0.45, 0.5, 0.05])
    ]
    name = str(random.choice(names))
    index = random.integers(getattr((model, data, model.opt)[owner], name).size)
    scale, shift = random.uniform(0.8, 1.2), random.uniform(0, 0.05) * (owner > 0 or "pos" in name)

    def edit(m, d):
        values = getattr((m, d, m.opt)[owner], name).reshape(-1)
        values[index] = not values[index] if name == "eq_active" else values[index] * scale + shift

    edit.__name__ = f"{name}[{index}]"
    return edit


@pytest.mark.parametrize("seed", range(int(os.environ.get("ISLESLEEP_SEEDS", 12))))
def test_random_calls_and_edits(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # For MuJoCo's log.
    random, asleep, story = np.random.default_rng(seed), [], []
    model, twin_model = (mujoco.MjModel.from_xml_string(SCENE) for _ in range(2))
    data, twin = mujoco.MjData(model), mujoco.MjData(twin_model)
    sleep = Stepper(model, data)
    is_early = np.repeat(model.sensor_needstage != int(mujoco.mjtStage.mjSTAGE_ACC), model.sensor_dim)
    has_no_force = {"sensordata": is_early, "actuator_force": [], "qfrc_actuator": []}

    def compare(is_whole=True):
        for name, tolerance in COMPARED.items():
            ours, plain = getattr(data, name), getattr(twin, name)
            # After half a step, forces are leftovers of whichever call came last.
            current = ... if is_whole else has_no_force.get(name, ...)
            message = f"{name} after {story[-6:]}"
            np.testing.assert_allclose(ours[current], plain[current], 0.01, tolerance, err_msg=message)

    def act():
        action = random.choice(CALLS) if random.random() < 0.4 else random_edit(random, model, data)
        story.append(action.__name__)
        action(model, data)
        action(twin_model, twin)

    for _ in range(40):
        data.qfrc_applied = data.xfrc_applied = 0
        sleep.step(random.choice([20, 400, 400]))
        asleep.append(1 - sleep.awake[model.tree_bodyadr].mean())
        mujoco.mj_setState(twin_model, twin, state_of(model, data), STATE)
        sleep.step()
        mujoco.mj_step(twin_model, twin)
        compare()
        for _ in range(random.integers(1, 4)):
            act()
        for _ in range(3):
            contacts, steps = random.random() < 0.3, random.choice([0, 0, 1, 1, 20])
            story.append((steps, contacts))
            if steps:
                sleep.step(steps, contacts=contacts)
                mujoco.mj_step(twin_model, twin, steps)
            else:
                sleep.step1(contacts=contacts)
                mujoco.mj_step1(twin_model, twin)
                compare(is_whole=False)
                # MuJoCo's second half needs the first, whole and for the present state.
                if random.random() < 0.5:
                    act()
                    mujoco.mj_forward(model, data)
                    mujoco.mj_forward(twin_model, twin)
                    assert data.ncon == twin.ncon
                else:
                    data.ctrl[0] = twin.ctrl[0] = random.choice([data.ctrl[0], random.uniform(-1, 1)])
                sleep.step2()
                mujoco.mj_step2(twin_model, twin)
            compare()
    assert np.mean(asleep) > 0.25
    assert copy.copy(model.opt) == twin_model.opt
