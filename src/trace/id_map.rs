//! A trace's ids and the evaluator's handles, each found from the other.

use std::hash::Hash;

use bimap::{BiBTreeMap, BiHashMap};

use super::Id;
use super::error::excerpt;
use super::fields::{Field, Read};

pub(super) struct IdMap<H> {
    /// The operation that adds one, which is also its name in messages.
    what: &'static str,
    ids: BiHashMap<Id, H>,
    /// By the number of those that were added earlier.
    order: BiBTreeMap<u64, H>,
    added: u64,
}

impl<H: Copy + Ord + Hash> IdMap<H> {
    pub fn new(what: &'static str) -> Self {
        Self { what, ids: BiHashMap::new(), order: BiBTreeMap::new(), added: 0 }
    }

    pub fn insert(&mut self, id: Id, handle: H) {
        self.ids.insert(id, handle);
        self.order.insert(self.added, handle);
        self.added += 1;
    }

    pub fn remove(&mut self, handle: H) -> Option<Id> {
        self.order.remove_by_right(&handle);
        self.ids.remove_by_right(&handle).map(|(id, _)| id)
    }

    pub fn handle(&self, id: &Id) -> Option<H> {
        self.ids.get_by_left(id).copied()
    }

    pub fn id(&self, handle: H) -> Option<&Id> {
        self.ids.get_by_right(&handle)
    }

    /// In order of creation.
    pub fn iter(&self) -> impl Iterator<Item = (&Id, H)> {
        self.order.iter().filter_map(|(_, &handle)| Some((self.id(handle)?, handle)))
    }

    /// The handle that a field names.
    pub fn find(&self, field: Field) -> Read<H> {
        let (id, what) = (field.id()?, self.what);
        self.handle(&id).ok_or_else(|| {
            let remedy = match id.look_alike().filter(|other| self.ids.contains_left(other)) {
                Some(other) => {
                    format!("a string and a number are different ids, so write {}", excerpt(other))
                }
                None => format!(
                    "add it with a `{what}` line first, and do not name it after its removal"
                ),
            };
            field.error(format_args!("there is no {what} {}; {remedy}", excerpt(id)))
        })
    }
}
