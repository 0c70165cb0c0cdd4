//! A table that mirrors one of Rapier's arenas.

use rapier3d::data::Index;

/// One value for each object of an arena, found by the object's index and generation.
pub(super) struct Slots<T> {
    slots: Vec<Option<(Index, T)>>,
    /// Slots that were in use once. Some may be in use again.
    freed: Vec<u32>,
    len: usize,
}

impl<T> Default for Slots<T> {
    fn default() -> Self {
        Self { slots: Vec::new(), freed: Vec::new(), len: 0 }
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
            self.freed.extend(self.slots.len() as u32..slot(index) as u32);
            self.slots.resize_with(slot(index) + 1, || None);
        }
        if self.slots[slot(index)].replace((index, value)).is_none() {
            self.len += 1;
        }
        // Rapier reuses the slot that was freed last.
        let slots = &self.slots;
        let taken = |freed: &mut u32| slots[*freed as usize].is_some();
        while self.freed.pop_if(taken).is_some() {}
    }

    pub fn remove(&mut self, index: Index) -> Option<T> {
        let entry = self.slots.get_mut(slot(index))?;
        let (_, value) = entry.take_if(|(held, _)| *held == index)?;
        self.len -= 1;
        self.freed.push(slot(index) as u32);
        if self.freed.len() > 2 * self.slots.len() {
            let vacant = |slot: &u32| self.slots[*slot as usize].is_none();
            self.freed = (0..self.slots.len() as u32).filter(vacant).collect();
        }
        Some(value)
    }

    pub fn indices(&self) -> impl Iterator<Item = Index> {
        self.slots.iter().flatten().map(|(index, _)| *index)
    }

    /// The objects that were added to an arena that now holds `len`, in the order of their slots.
    ///
    /// It looks only where Rapier puts new objects, so its cost is their number. `None` means
    /// that additions do not account for `len`: something was removed.
    pub fn additions(
        &self,
        len: usize,
        occupant: impl Fn(u32) -> Option<Index>,
    ) -> Option<Vec<Index>> {
        let wanted = len.checked_sub(self.len)?;
        let reused = self.freed.iter().rev().copied();
        let reused = reused.filter(|&slot| self.slots[slot as usize].is_none());
        let appended = (self.slots.len() as u32..).map_while(&occupant);
        let found = reused.filter_map(&occupant).chain(appended);
        let mut found: Vec<Index> = found.take(wanted).collect();
        found.sort_unstable_by_key(|&index| slot(index));
        found.dedup();
        (found.len() == wanted).then_some(found)
    }
}
