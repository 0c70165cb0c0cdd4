//! MuJoCo's contacts between geoms as contacts between bodies.

use islesleep::Link;
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::disturbances::Disturbances;
use super::{Live, read};
use crate::error::Result;
use crate::world::World;

/// The `geom`, `flex` and `exclude` columns of `mjData.contact`.
#[derive(FromPyObject)]
pub struct Found<'py>(
    PyReadonlyArray2<'py, i32>,
    PyReadonlyArray2<'py, i32>,
    PyReadonlyArray1<'py, i32>,
);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Geoms {
    geom_bodies: Vec<usize>,
    /// One body of each flex. Joints tie it to the others.
    flex_bodies: Vec<usize>,
    is_mocap: Vec<bool>,
    geom_surfacevel: Live<f64>,
}

impl Geoms {
    /// Fills [`World::contacts`].
    pub fn list(
        &self,
        py: Python,
        contacts: &Found,
        world: &mut World,
        watch: bool,
        found: &mut Disturbances,
    ) -> Result {
        let (geoms, flexes, excluded) =
            (contacts.0.as_array(), contacts.1.as_array(), contacts.2.as_array());
        world.contacts.clear();
        read(py, &self.geom_surfacevel, |surfaces| {
            let mut last = None;
            for (contact, &excluded) in excluded.iter().enumerate() {
                let sides = [0, 1].map(|side| (geoms[[contact, side]], flexes[[contact, side]]));
                let rows = sides.map(|(geom, flex)| match usize::try_from(geom) {
                    Ok(geom) => self.geom_bodies[geom],
                    Err(_) => self.flex_bodies[flex as usize],
                });
                // A contact that exerts no force still wakes in MuJoCo, but the world does not hold it up.
                let is_idle = excluded != 0 && rows.contains(&0);
                if is_idle || rows[0] == rows[1] || last.replace(sides) == Some(sides) {
                    continue;
                }
                world.contacts.push(Link::contact(world.bodies[rows[0]], world.bodies[rows[1]]));
                for (side, other) in [(0, rows[1]), (1, rows[0])] {
                    let surface =
                        usize::try_from(sides[side].0).map(|geom| &surfaces[6 * geom..][..6]);
                    if other == 0 || self.is_mocap[other] {
                        continue;
                    } else if surface.is_ok_and(|velocity| velocity != [0.0; 6]) {
                        found.add(other, "a moving surface");
                    } else if self.is_mocap[rows[side]] && !watch {
                        found.add(
                            other,
                            "touching a mocap body, on which MuJoCo lets nothing sleep",
                        );
                    }
                }
            }
            Ok(())
        })
    }
}
