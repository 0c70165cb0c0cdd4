//! A trace's ids and the evaluator's handles, each found from the other.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

use super::Id;
use super::error::excerpt;
use super::fields::{Field, Read};

pub(super) struct IdMap<H> {
    /// The operation that adds one, which is also its name in messages.
    what: &'static str,
    // Ids come from outside, so these maps keep the standard hasher.
    handles: HashMap<Id, H>,
    ids: HashMap<H, (Id, u64)>,
    /// By the number of those that were added earlier.
    order: BTreeMap<u64, H>,
    added: u64,
}

impl<H: Copy + Eq + Hash> IdMap<H> {
    pub fn new(what: &'static str) -> Self {
        Self {
            what,
            handles: HashMap::new(),
            ids: HashMap::new(),
            order: BTreeMap::new(),
            added: 0,
        }
    }

    pub fn insert(&mut self, id: Id, handle: H) {
        self.handles.insert(id.clone(), handle);
        self.ids.insert(handle, (id, self.added));
        self.order.insert(self.added, handle);
        self.added += 1;
    }

    pub fn remove(&mut self, handle: H) -> Option<Id> {
        let (id, place) = self.ids.remove(&handle)?;
        self.handles.remove(&id);
        self.order.remove(&place);
        Some(id)
    }

    pub fn handle(&self, id: &Id) -> Option<H> {
        self.handles.get(id).copied()
    }

    pub fn id(&self, handle: H) -> Option<&Id> {
        self.ids.get(&handle).map(|(id, _)| id)
    }

    /// In order of creation.
    pub fn iter(&self) -> impl Iterator<Item = (&Id, H)> {
        self.order.values().filter_map(|&handle| Some((self.id(handle)?, handle)))
    }

    /// The handle that a field names.
    pub fn find(&self, field: Field) -> Read<H> {
        let (id, what) = (field.id()?, self.what);
        self.handle(&id).ok_or_else(|| {
            let remedy = match id.look_alike().filter(|other| self.handles.contains_key(other)) {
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
