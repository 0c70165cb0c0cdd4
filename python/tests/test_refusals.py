"""A wrong argument raises an exception that names it and the remedy, and changes nothing."""

import pickle

import numpy as np
import pytest

from islesleep import Evaluator
from scenes import DT, Stacks


def refused(scene, error, message, call):
    scene.step(10)
    before = pickle.dumps(scene.sleep)
    with pytest.raises(error, match=message):
        call(scene.sleep)
    assert pickle.dumps(scene.sleep) == before


@pytest.mark.parametrize(
    ("wrong", "error", "message"),
    [
        ({"dt": -1}, ValueError, "dt is -1; it must be finite"),
        ({"dt": np.nan}, ValueError, "dt is NaN; it must be finite"),
        ({"dt": "1"}, TypeError, "dt has the type .*; give numbers"),
        ({"position": np.zeros((4, 3))}, ValueError, r"position has the shape \(4, 3\); give \(5, 3\)"),
        ({"position": None}, TypeError, "position has the type object; give float32 or float64"),
        ({"rotation": np.zeros((5, 3))}, ValueError, r"rotation has the shape \(5, 3\); give \(5, 4\)"),
        ({"velocity": np.zeros((5, 3), int)}, TypeError, "velocity has the type int64; give float32"),
        ({"angular_velocity": [[0], [0, 0]]}, ValueError, "angular_velocity is ragged; give rows"),
        ({"contacts": [[1, 3], [1, 5]]}, IndexError, r"contacts holds \[1, 5\]; name bodies from 0 to 4"),
        ({"contacts": [[1, -1]]}, IndexError, r"contacts holds \[1, -1\]; .* pad with \[-1, -1\]"),
        ({"contacts": np.full((1, 2), 2**64 - 1, np.uint64)}, IndexError, "contacts holds"),
        ({"contacts": [[2, 2]]}, ValueError, r"contacts holds \[2, 2\]; name two different"),
        ({"contacts": [[1.0, 2.0]]}, TypeError, "contacts has the type float64; give .* integers"),
        ({"contacts": [1, 2]}, ValueError, r"contacts has the shape \(2,\); give \(k, 2\)"),
        ({"contacts": None, "loads": {}}, ValueError, "loads has no contacts"),
        ({"loads": np.zeros((4, 3))}, TypeError, "loads is a ndarray; give a dict"),
        ({"loads": {"push": 1}}, ValueError, "unknown key of loads 'push'; use one of force"),
        ({"loads": {"force": np.zeros((3, 3))}}, ValueError, r"loads\['force'\] has the shape \(3, 3\)"),
        ({"loads": {"point": [0, np.inf, 0]}}, ValueError, r"loads\['point'\] holds .*; it must be from"),
        ({"loads": {"friction": -1}}, ValueError, r"loads\['friction'\] holds .*; it must be from 0"),
    ],
)
def test_a_step(wrong, error, message):
    scene = Stacks()
    refused(scene, error, message, lambda sleep: sleep.step(**{"dt": DT, **scene.arguments(), **wrong}))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda s: s.begin_step([[1, 3], [1, 9]]), IndexError, "contacts holds"),
        (lambda s: s.set_joints([[1, 3], [1, 9]]), IndexError, "joints holds"),
        (lambda s: s.set_joints([[1, 3]], driven=[True, True]), ValueError, "driven has the shape"),
        (lambda s: s.edit([1, 2], mass=[2, -1]), ValueError, "the mass is -1.0; it must be"),
        (lambda s: s.edit([1, 2], mass=[1, 2, 3]), ValueError, "mass has the shape"),
        (lambda s: s.edit(1, kind="fixed"), ValueError, "unknown kind 'fixed'; use one of dynamic"),
        (lambda s: s.edit(1, can_sleep="no"), TypeError, "can_sleep has the type .*; give booleans"),
        (lambda s: s.edit(1, limits={"delay": -1}), ValueError, "delay is -1.0; it must be"),
        (lambda s: s.wake([1, 5]), IndexError, r"bodies is wrong .* the shape \(5,\)"),
        (lambda s: s.wake(1.5), IndexError, "bodies is wrong"),
        (lambda s: s.reset([True, False]), IndexError, "bodies is wrong"),
        (lambda s: s.reset(None), TypeError, "bodies is None"),
        (lambda s: s.explain([1, 2]), IndexError, "body is .*; name one"),
        (lambda s: s.survey(-1), ValueError, "most is -1; give a whole number"),
        (lambda s: s.configure(policy="all"), ValueError, 'unknown policy "all"; use one of island'),
        (lambda s: s.configure(preset="unity", backend="tpu"), ValueError, "unknown backend .* cpu, gpu"),
        (lambda s: s.configure(backend="reference", length_unit=0), ValueError, "the length unit is 0"),
        (lambda s: s.configure(limits={"speed": 1}), ValueError, "unknown limit .* linear_speed"),
        (lambda s: s.configure(limits=1), TypeError, "limits is 1; give a dict"),
        (lambda s: s.configure(gravity=-9.81), ValueError, r"gravity has the shape \(\); give \(3,\)"),
        (lambda s: s.configure(delay=1), TypeError, "unknown setting 'delay'; use one of preset"),
    ],
)
def test_another_call(call, error, message):
    refused(Stacks(), error, message, call)


@pytest.mark.parametrize(
    ("loads", "message"),
    [
        ({"normal": [0, 1, 0]}, "unknown key of joint_loads 'normal'; use one of force, torque"),
        ({"force": np.zeros((3, 3))}, r"joint_loads\['force'\] has the shape \(3, 3\)"),
        ({"torque": [0, np.nan, 0]}, r"joint_loads\['torque'\] holds .*; it must be from"),
        ({"free_angular": 1}, "give 0 or 3, or give 1 or 2 and a nonzero 'angular_axis'"),
        ({"free_linear": 4}, r"joint_loads\['free_linear'\] holds 4"),
    ],
)
def test_the_loads_of_joints(loads, message):
    scene = Stacks()

    def step(sleep):
        sleep.step(DT, **scene.arguments(), joint_loads=loads)

    refused(scene, ValueError, "call set_joints first", step)
    scene.sleep.set_joints([[1, 2], [3, 4]])
    refused(scene, ValueError, message, step)


def test_a_contact_cannot_reach_into_another_world():
    refused(Stacks(worlds=2), IndexError, "from 0 to 4", lambda sleep: sleep.begin_step([[1, 6]]))
    contacts = np.ones((3, 1, 2), int)
    refused(Stacks(worlds=2), ValueError, r"\(2, k, 2\)", lambda sleep: sleep.begin_step(contacts))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"shape": 0}, ValueError, "shape is 0; give a number of bodies"),
        ({"shape": (2, 2, 2)}, ValueError, "shape is"),
        ({"shape": 10**12}, ValueError, "shape is"),
        ({"shape": 2.5}, TypeError, "shape is 2.5"),
        ({"shape": 2, "radius": np.nan}, ValueError, "the radius is NaN"),
        ({"shape": 2, "kind": [0, 1]}, TypeError, "kind has the type int64; give strings"),
        ({"shape": 2, "quaternions": "zyxw"}, ValueError, "use one of xyzw, wxyz"),
        ({"shape": 2, "sleepers": True}, ValueError, "use one of frozen"),
    ],
)
def test_a_new_evaluator(arguments, error, message):
    with pytest.raises(error, match=message):
        Evaluator(**arguments)


def test_a_recording_that_cannot_start_leaves_files_alone(tmp_path):
    sleep, kept = Evaluator(1), tmp_path / "kept"
    kept.write_text("precious")
    with pytest.raises(FileNotFoundError, match="missing"), sleep.record(tmp_path / "missing" / "trace"):
        pass
    with sleep.record(tmp_path / "trace"), pytest.raises(RuntimeError, match="record"), sleep.record(kept):
        pass
    assert kept.read_text() == "precious"
