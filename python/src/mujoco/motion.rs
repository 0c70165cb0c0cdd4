//! The motion of MuJoCo's bodies, in world space.

use std::ops::Range;

use glam::{DQuat, DVec3};
use islesleep::{Motion, State};
use numpy::PyArrayMethods;
use pyo3::prelude::*;

use super::{Live, read};
use crate::error::Result;
use crate::step::follow_inactive;
use crate::world::World;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Kinematics {
    /// For each body: its first degree of freedom, how many it has, its parent, and its root.
    bodies: Vec<[usize; 4]>,
    /// The centre of mass of each body with all that is welded to it, in its own frame.
    centres: Vec<[f64; 3]>,
    mocap_bodies: Vec<usize>,
    mocap_pos: Live<f64>,
    mocap_quat: Live<f64>,
    xpos: Live<f64>,
    xquat: Live<f64>,
    subtree_com: Live<f64>,
    cdof: Live<f64>,
    qvel: Live<f64>,
    /// Each body's angular and linear velocity, at the centre of mass of its root's subtree.
    #[pyo3(default, from_py_with = super::own)]
    twists: Vec<[DVec3; 2]>,
}

pub fn vector(array: &[f64], row: usize) -> DVec3 {
    DVec3::from_slice(&array[3 * row..])
}

fn quaternion(array: &[f64], row: usize) -> DQuat {
    let q = &array[4 * row..][..4];
    DQuat::from_xyzw(q[1], q[2], q[3], q[0])
}

fn posed(position: DVec3, rotation: DQuat) -> Motion {
    Motion { rotation: rotation.as_quat().into(), ..Motion::at(position.as_vec3()) }
}

impl Kinematics {
    /// Returns whether a mocap body was moved.
    pub fn follow_mocap(&self, py: Python, world: &mut World) -> Result<bool> {
        read(py, &self.mocap_pos, |positions| {
            read(py, &self.mocap_quat, |rotations| {
                let mut moved = false;
                for (mocap, &row) in self.mocap_bodies.iter().enumerate() {
                    let motion =
                        posed(vector(positions, mocap), quaternion(rotations, mocap).normalize());
                    moved |= motion != world.sleep.motion(world.bodies[row])?;
                    follow_inactive(&mut world.sleep, world.bodies[row], &motion, false)?;
                }
                Ok(moved)
            })
        })
    }

    /// Reports these trees, each given as its bodies.
    ///
    /// `mj_step` leaves the poses and `cvel` of the step's start. Poses may lag, but a body that lost
    /// its support in this step must be seen to fall, so velocities come from the new `qvel`.
    pub fn report(
        &mut self,
        py: Python,
        world: &mut World,
        trees: Vec<Range<usize>>,
        watch: bool,
    ) -> Result {
        let arrays = [&self.xpos, &self.xquat, &self.subtree_com, &self.cdof, &self.qvel];
        let arrays = arrays.map(|array| array.bind(py).readonly());
        let [xpos, xquat, origins, cdof, qvel] =
            arrays.each_ref().map(|array| array.as_slice().expect("flat views are contiguous"));
        self.twists.resize(self.bodies.len(), [DVec3::ZERO; 2]);
        for row in trees.into_iter().flatten() {
            let [first, count, parent, root] = self.bodies[row];
            let [mut spin, mut velocity] = self.twists[parent];
            for (dof, &speed) in qvel.iter().enumerate().skip(first).take(count) {
                spin += vector(cdof, 2 * dof) * speed;
                velocity += vector(cdof, 2 * dof + 1) * speed;
            }
            self.twists[row] = [spin, velocity];
            if count == 0 {
                continue;
            }
            let (body, rotation) = (world.bodies[row], quaternion(xquat, row));
            let centre = vector(xpos, row) + rotation * DVec3::from(self.centres[row]);
            let motion = Motion {
                velocity: (velocity + spin.cross(centre - vector(origins, root))).as_vec3().into(),
                angular_velocity: spin.as_vec3().into(),
                ..posed(centre, rotation)
            };
            match watch && world.sleep.state(body)? != State::Awake {
                true => follow_inactive(&mut world.sleep, body, &motion, true)?,
                false => world.sleep.report(body, &motion)?,
            }
        }
        Ok(())
    }
}
