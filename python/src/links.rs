//! Contacts and joints from arrays of pairs.

use std::collections::BTreeMap;

use islesleep::{BodyHandle, Link, LinkKind, Load};
use pyo3::FromPyObject;
use pyo3::exceptions::PyIndexError;

use crate::arrays::{FloatView, Floats, PairView, Pairs};
use crate::error::{Error, Result};
use crate::world::World;

/// Fills the lists of worlds that have fewer pairs than others.
const PADDING: [i64; 2] = [-1, -1];

/// The pairs, and the force, point, normal and friction of each.
#[derive(FromPyObject)]
pub struct Contacts<'py>(Pairs<'py>, [Option<Floats<'py>>; 4]);

pub struct ContactView<'a>(PairView<'a>, [Option<FloatView<'a>>; 4]);

impl Contacts<'_> {
    pub fn view(&self) -> ContactView<'_> {
        ContactView(self.0.view(), self.1.each_ref().map(|array| array.as_ref().map(Floats::view)))
    }
}

impl ContactView<'_> {
    /// Refuses what `set_contacts` would, but before the step has begun, and by the argument's name.
    fn load(&self, row: usize) -> Result<Load> {
        let check = |name: &str, values: &[f32], least: f32| {
            if values.iter().all(|value| (least..1e18).contains(value)) {
                return Ok(());
            }
            let range = format!("from {least:e} to 1e18");
            Err(Error::value(format!("loads['{name}'] holds {values:?}; it must be {range}")))
        };
        let vector = |name: &str, array: &FloatView| {
            let value = array.row::<3>(row);
            check(name, &value, -1e18).map(|()| value)
        };
        let ([force, point, normal, friction], mut load) = (&self.1, Load::new());
        if let Some(force) = force {
            load = load.with_force(vector("force", force)?);
        }
        if let Some(point) = point {
            load = load.with_point(vector("point", point)?);
        }
        if let Some(normal) = normal {
            load = load.with_normal(vector("normal", normal)?);
        }
        if let Some([friction]) = friction.map(|friction| friction.row(row)) {
            check("friction", &[friction], 0.0)?;
            load = load.with_friction(friction);
        }
        Ok(load)
    }
}

/// Visits each pair that is not padding, with its row. Each world has as many rows.
#[inline]
fn for_each_pair(
    (bodies, per_world): (&[BodyHandle], usize),
    (name, pairs): (&str, PairView),
    mut visit: impl FnMut(usize, BodyHandle, BodyHandle) -> Result,
) -> Result {
    let worlds = bodies.chunks(per_world);
    let rows = pairs.len() / worlds.len();
    for (world, bodies) in worlds.enumerate() {
        for row in world * rows..(world + 1) * rows {
            let pair = pairs.row(row);
            match pair.map(|end| bodies.get(usize::try_from(end).ok()?)) {
                [Some(&a), Some(&b)] if a != b => visit(row, a, b)?,
                _ if pair == PADDING => {}
                [Some(_), Some(_)] => {
                    let remedy = "name two different bodies";
                    return Err(Error::value(format!("{name} holds {pair:?}; {remedy}")));
                }
                _ => {
                    let last = per_world - 1;
                    let remedy = format!("name bodies from 0 to {last}, or pad with [-1, -1]");
                    let message = format!("{name} holds {pair:?}; {remedy}");
                    return Err(PyIndexError::new_err(message).into());
                }
            }
        }
    }
    Ok(())
}

impl World {
    /// Checks the contacts and fills [`World::contacts`], which changes nothing else.
    pub fn read_contacts(&mut self, contacts: &ContactView) -> Result {
        let has_loads = contacts.1.iter().any(Option::is_some);
        self.contacts.clear();
        for_each_pair((&self.bodies, self.per_world), ("contacts", contacts.0), |row, a, b| {
            match has_loads {
                true => self.contacts.push(Link::contact(a, b).with_load(contacts.load(row)?)),
                false => self.contacts.push(Link::contact(a, b)),
            }
            Ok(())
        })
    }

    /// Removes a body's contacts, and wakes what it touched.
    pub fn drop_contacts(&mut self, body: BodyHandle) -> Result {
        let mut links: Vec<_> = self.sleep.links_of(body)?.collect();
        links.sort_unstable();
        for handle in links {
            if self.sleep.link(handle)?.kind() == LinkKind::Contact {
                self.sleep.remove_link(handle, true)?;
            }
        }
        Ok(())
    }

    /// Adds, edits and removes joints until they are these, with one link for each pair.
    pub fn match_joints(&mut self, joints: PairView, driven: &[bool]) -> Result {
        let mut wanted = BTreeMap::new();
        for_each_pair((&self.bodies, self.per_world), ("joints", joints), |row, a, b| {
            *wanted.entry((a.min(b), a.max(b))).or_insert(false) |= driven[row];
            Ok(())
        })?;
        for handle in self.sleep.links().collect::<Vec<_>>() {
            let link = self.sleep.link(handle)?;
            if link.kind() != LinkKind::Joint {
                continue;
            }
            match wanted.remove(&(link.a(), link.b())) {
                Some(driven) if driven == link.driven() => {}
                Some(driven) => self.sleep.edit_link(handle, &link.with_driven(driven), true)?,
                None => self.sleep.remove_link(handle, true)?,
            }
        }
        for ((a, b), driven) in wanted {
            // A joint's load is unknown here, so `frontier` may not freeze one end alone.
            self.sleep
                .add_link(&Link::joint(a, b).with_driven(driven).with_together(true), true)?;
        }
        Ok(())
    }
}
