//! A table that mirrors one of Rapier's arenas.

use super::engine::data::Index;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// One value for each object of an arena, found by the object's index and generation.
#[derive(Clone)]
pub struct Slots<T> {
    slots: Vec<Option<(Index, T)>>,
    len: usize,
}

impl<T> Default for Slots<T> {
    fn default() -> Self {
        Self { slots: Vec::new(), len: 0 }
    }
}

impl<T: Serialize> Serialize for Slots<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.slots.serialize(to)
    }
}

impl<'a, T: Deserialize<'a>> Deserialize<'a> for Slots<T> {
    fn deserialize<D: Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
        let slots: Vec<Option<_>> = Vec::deserialize(from)?;
        Ok(Self { len: slots.iter().flatten().count(), slots })
    }
}

fn slot(index: Index) -> usize {
    index.into_raw_parts().0 as usize
}

impl<T> Slots<T> {
    pub fn get(&self, index: Index) -> Option<&T> {
        let (held, value) = self.slots.get(slot(index))?.as_ref()?;
        (*held == index).then_some(value)
    }

    pub fn get_mut(&mut self, index: Index) -> Option<&mut T> {
        let (held, value) = self.slots.get_mut(slot(index))?.as_mut()?;
        (*held == index).then_some(value)
    }

    /// The object that holds the slot of `index` under another generation. Rapier has removed it.
    pub fn displaced_by(&self, index: Index) -> Option<Index> {
        let (held, _) = self.slots.get(slot(index))?.as_ref()?;
        (*held != index).then_some(*held)
    }

    pub fn insert(&mut self, index: Index, value: T) {
        if self.slots.len() <= slot(index) {
            self.slots.resize_with(slot(index) + 1, || None);
        }
        if self.slots[slot(index)].replace((index, value)).is_none() {
            self.len += 1;
        }
    }

    pub fn remove(&mut self, index: Index) -> Option<T> {
        let entry = self.slots.get_mut(slot(index))?;
        let (_, value) = entry.take_if(|(held, _)| *held == index)?;
        self.len -= 1;
        Some(value)
    }

    pub fn indices(&self) -> impl Iterator<Item = Index> {
        self.slots.iter().flatten().map(|(index, _)| *index)
    }

    /// The values in `count` slots in a row. Successive turns go round the whole table.
    pub fn sample(&self, turn: u64, count: usize) -> impl Iterator<Item = (Index, &T)> {
        let start =
            (turn * count as u64).checked_rem(self.slots.len() as u64).unwrap_or(0) as usize;
        let slots = self.slots[start..].iter().chain(&self.slots[..start]).take(count);
        slots.flatten().map(|(index, value)| (*index, value))
    }

    /// The same objects with other values.
    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Slots<U> {
        let change = |slot: Option<_>| slot.map(|(index, value)| (index, change(value)));
        Slots { slots: self.slots.into_iter().map(change).collect(), len: self.len }
    }

    pub fn len(&self) -> usize {
        self.len
    }
}
