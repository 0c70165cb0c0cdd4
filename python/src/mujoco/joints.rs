//! All that ties bodies together but contacts: joints, tendons, actuators, flexes and equalities.

use islesleep::{Link, LinkHandle};
use pyo3::prelude::*;

use super::disturbances::Disturbances;
use super::{Live, read};
use crate::error::Result;
use crate::world::World;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Joints {
    /// Two bodies, and whether an actuator drives them. It is emptied once they are linked.
    lasting: Vec<(usize, usize, bool)>,
    /// Two bodies, the equality that ties them, and whether the first is a mocap body.
    equalities: Vec<(usize, usize, usize, bool)>,
    eq_active: Live<bool>,
    /// For each of `equalities`, its link while it is active.
    #[pyo3(default, from_py_with = super::own)]
    links: Vec<Option<LinkHandle>>,
}

impl Joints {
    pub fn follow(&mut self, py: Python, world: &mut World) -> Result {
        let joint = |a: usize, b: usize| Link::joint(world.bodies[a], world.bodies[b]);
        for (a, b, driven) in std::mem::take(&mut self.lasting) {
            world.sleep.add_link(&joint(a, b).with_driven(driven), true)?;
        }
        self.links.resize(self.equalities.len(), None);
        read(py, &self.eq_active, |active| {
            for (&(a, b, equality, _), link) in self.equalities.iter().zip(&mut self.links) {
                if let Some(gone) = link.take_if(|_| !active[equality]) {
                    world.sleep.remove_link(gone, true)?;
                } else if active[equality] && link.is_none() {
                    *link = Some(world.sleep.add_link(&joint(a, b), true)?);
                }
            }
            Ok(())
        })
    }

    pub fn hold_tied_to_mocap(&self, found: &mut Disturbances) {
        for (&(_, body, _, to_mocap), link) in self.equalities.iter().zip(&self.links) {
            if to_mocap && link.is_some() {
                found.add(
                    body,
                    "an equality with a mocap body, under which MuJoCo lets nothing sleep",
                );
            }
        }
    }
}
