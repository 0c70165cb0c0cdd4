//! Sets of slots. They grow on demand, so a rule that is never used costs no memory.

use fixedbitset::FixedBitSet;

use crate::lists::trim;

/// A bit for each slot.
#[derive(Clone, Debug, Default)]
pub(crate) struct Bits(FixedBitSet);

impl Bits {
    #[inline]
    pub fn has(&self, slot: u32) -> bool {
        self.0.contains(slot as usize)
    }

    /// Returns whether the bit changed.
    #[inline]
    pub fn set(&mut self, slot: u32, on: bool) -> bool {
        let changes = self.has(slot) != on;
        if changes {
            self.0.grow(slot as usize + 1);
            self.0.toggle(slot as usize);
        }
        changes
    }

    /// In order.
    pub fn ones(&self) -> impl Iterator<Item = u32> + '_ {
        self.0.ones().map(|slot| slot as u32)
    }

    /// Whether no bit was ever set.
    pub fn is_unused(&self) -> bool {
        self.0.is_empty()
    }
}

/// A set whose members can be visited without looking at every slot. However often a slot comes
/// and goes, it takes one entry.
#[derive(Clone, Debug, Default)]
pub(crate) struct SlotSet {
    members: Bits,
    /// The members, and the slots that were removed since the list was last pruned.
    list: Vec<u32>,
    listed: Bits,
}

impl SlotSet {
    #[inline]
    pub fn has(&self, slot: u32) -> bool {
        self.members.has(slot)
    }

    /// Returns whether the slot is new.
    #[inline]
    pub fn insert(&mut self, slot: u32) -> bool {
        let is_new = self.members.set(slot, true);
        if is_new && self.listed.set(slot, true) {
            self.list.push(slot);
        }
        is_new
    }

    #[inline]
    pub fn remove(&mut self, slot: u32) {
        self.members.set(slot, false);
    }

    #[inline]
    pub fn pop(&mut self) -> Option<u32> {
        loop {
            let slot = self.list.pop()?;
            self.listed.set(slot, false);
            if self.members.set(slot, false) {
                return Some(slot);
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> + '_ {
        self.list.iter().copied().filter(|&slot| self.has(slot))
    }

    /// Keeps the members that `keep` accepts. It sees them in the order of [`iter`](Self::iter).
    #[inline]
    pub fn retain(&mut self, mut keep: impl FnMut(u32) -> bool) {
        self.list.retain(|&slot| {
            let stays = self.members.has(slot) && keep(slot);
            if !stays {
                self.members.set(slot, false);
                self.listed.set(slot, false);
            }
            stays
        });
    }

    /// Empties the set, and visits what it held.
    #[inline]
    pub fn drain(&mut self, mut visit: impl FnMut(u32)) {
        self.retain(|slot| {
            visit(slot);
            false
        });
    }

    pub fn clear(&mut self) {
        self.drain(drop);
    }

    /// Makes the next visit ascend.
    pub fn sort(&mut self) {
        self.list.sort_unstable();
    }

    pub fn trim(&mut self) {
        trim(&mut self.list);
    }
}

impl Extend<u32> for SlotSet {
    fn extend<I: IntoIterator<Item = u32>>(&mut self, slots: I) {
        for slot in slots {
            self.insert(slot);
        }
    }
}
