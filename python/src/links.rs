//! Contacts from arrays of pairs.

use islesleep::{BodyHandle, Link, LinkKind};
use pyo3::FromPyObject;
use pyo3::exceptions::PyIndexError;

use crate::arrays::{PairView, Pairs};
use crate::error::{Error, Result};
use crate::loads::{LoadView, Loads};
use crate::world::World;

/// Fills the lists of worlds that have fewer pairs than others.
const PADDING: [i64; 2] = [-1, -1];

#[derive(FromPyObject)]
pub struct Contacts<'py>(Pairs<'py>, Option<Loads<'py>>);

pub struct ContactView<'a>(PairView<'a>, Option<LoadView<'a>>);

impl Contacts<'_> {
    pub fn view(&self) -> ContactView<'_> {
        ContactView(self.0.view(), self.1.as_ref().map(|loads| loads.view("loads")))
    }
}

/// Visits each pair that is not padding, with its row. Each world has as many rows.
#[inline]
pub fn for_each_pair(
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
        self.contacts.clear();
        for_each_pair((&self.bodies, self.per_world), ("contacts", contacts.0), |row, a, b| {
            match &contacts.1 {
                Some(loads) => self.contacts.push(Link::contact(a, b).with_load(loads.row(row)?)),
                None => self.contacts.push(Link::contact(a, b)),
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
}
