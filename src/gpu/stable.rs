//! A list whose entries keep their places, so that a small change is a small upload.

use crate::lists::grown;

pub(super) struct StableList<T> {
    pub entries: Vec<T>,
    /// Each entry's key, and whether the update under way has met it.
    keys: Vec<(u32, bool)>,
    /// By key, one more than the entry's place, or zero.
    places: Vec<u32>,
}

impl<T> Default for StableList<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), keys: Vec::new(), places: Vec::new() }
    }
}

impl<T> StableList<T> {
    /// Makes the list hold just these entries. The last ones fill the gaps.
    pub fn update(&mut self, entries: impl Iterator<Item = (u32, T)>) {
        for (key, entry) in entries {
            let place = grown(&mut self.places, key);
            if *place == 0 {
                self.entries.push(entry);
                self.keys.push((key, true));
                *place = self.keys.len() as u32;
            } else {
                self.entries[*place as usize - 1] = entry;
                self.keys[*place as usize - 1].1 = true;
            }
        }
        for at in (0..self.keys.len()).rev() {
            if !std::mem::take(&mut self.keys[at].1) {
                self.places[self.keys[self.keys.len() - 1].0 as usize] = at as u32 + 1;
                self.places[self.keys.swap_remove(at).0 as usize] = 0;
                self.entries.swap_remove(at);
            }
        }
    }

    pub fn place(&self, key: u32) -> u32 {
        self.places[key as usize] - 1
    }
}
