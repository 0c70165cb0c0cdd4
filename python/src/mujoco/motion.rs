//! The motion of MuJoCo's bodies, in world space.

use std::cell::Cell;

use glam::{DQuat, DVec3};
use islesleep::Motion;
use pyo3::prelude::*;

use super::live::{Live, Span, own};
use super::trees::Trees;
use crate::error::Result;
use crate::step::follow_inactive;
use crate::world::World;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Kinematics {
    /// The bodies of each tree.
    trees: Vec<Span>,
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
    #[pyo3(default, from_py_with = own)]
    twists: Vec<[DVec3; 2]>,
}

pub fn vector(array: &[Cell<f64>], row: usize) -> DVec3 {
    DVec3::from_array(std::array::from_fn(|axis| array[3 * row + axis].get()))
}

pub fn quaternion(array: &[Cell<f64>], row: usize) -> DQuat {
    DQuat::from_array([1, 2, 3, 0].map(|axis| array[4 * row + axis].get()))
}

fn posed(position: DVec3, rotation: DQuat) -> Motion {
    Motion { rotation: rotation.as_quat().into(), ..Motion::at(position.as_vec3()) }
}

impl Kinematics {
    pub fn report_mocap(&self, py: Python, world: &mut World) -> Result {
        let (positions, rotations) = (self.mocap_pos.cells(py), self.mocap_quat.cells(py));
        for (mocap, &row) in self.mocap_bodies.iter().enumerate() {
            let motion = posed(vector(positions, mocap), quaternion(rotations, mocap).normalize());
            follow_inactive(&mut world.sleep, world.bodies[row], &motion, false)?;
        }
        Ok(())
    }

    /// The row and motion of each awake assembly.
    ///
    /// `mj_step` leaves the poses and `cvel` of the step's start. Poses may lag, but a body that lost
    /// its support in this step must be seen to fall, so velocities come from the new `qvel`.
    pub fn motions<'a>(
        &'a mut self,
        py: Python<'a>,
        trees: &'a Trees,
    ) -> impl Iterator<Item = (usize, Motion)> + 'a {
        let arrays = [&self.xpos, &self.xquat, &self.subtree_com, &self.cdof, &self.qvel];
        let [xpos, xquat, origins, cdof, qvel] = arrays.map(|array| array.cells(py));
        self.twists.resize(self.bodies.len(), [DVec3::ZERO; 2]);
        let (bodies, centres, twists) = (&self.bodies, &self.centres, &mut self.twists);
        let rows = trees.awake().flat_map(|tree| self.trees[tree].range());
        rows.filter_map(move |row| {
            let [first, count, parent, root] = bodies[row];
            let [mut spin, mut velocity] = twists[parent];
            for (dof, speed) in qvel.iter().enumerate().skip(first).take(count) {
                spin += vector(cdof, 2 * dof) * speed.get();
                velocity += vector(cdof, 2 * dof + 1) * speed.get();
            }
            twists[row] = [spin, velocity];
            if count == 0 {
                return None;
            }
            let rotation = quaternion(xquat, row);
            let centre = vector(xpos, row) + rotation * DVec3::from(centres[row]);
            let motion = Motion {
                velocity: (velocity + spin.cross(centre - vector(origins, root))).as_vec3().into(),
                angular_velocity: spin.as_vec3().into(),
                ..posed(centre, rotation)
            };
            Some((row, motion))
        })
    }
}
