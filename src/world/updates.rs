//! Lists what changed, for a back end that keeps a copy of the world.

use crate::sets::SlotSet;

/// The back end's mailbox: the world fills it, and lends it out to be emptied.
#[derive(Clone, Debug, Default)]
pub(crate) struct Updates {
    /// Rows whose body or thresholds changed.
    pub rows: Dirty,
    /// Bodies whose motion changed.
    pub motions: Dirty,
    /// Bodies whose status changed.
    pub statuses: Dirty,
    /// Links whose load changed.
    pub loads: Dirty,
    /// Classes whose thresholds changed.
    pub thresholds: Dirty,
}

/// A set of indices that stays empty unless a back end has subscribed to it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Dirty(Option<Box<SlotSet>>);

impl Dirty {
    /// Subscribes, with everything that the back end has yet to hear of.
    #[cfg(feature = "gpu")]
    pub fn starting_with(indices: impl IntoIterator<Item = u32>) -> Self {
        let mut set = SlotSet::default();
        set.extend(indices);
        Self(Some(Box::new(set)))
    }

    #[inline]
    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    #[inline]
    pub fn insert(&mut self, index: u32) {
        if let Some(set) = &mut self.0 {
            set.insert(index);
        }
    }

    /// The members, in ascending order.
    #[cfg(feature = "gpu")]
    pub fn members(&mut self) -> Vec<u32> {
        self.0.iter_mut().for_each(|set| set.sort());
        self.0.iter().flat_map(|set| set.iter()).collect()
    }

    /// The same, and empties the set.
    #[cfg(feature = "gpu")]
    pub fn take(&mut self) -> Vec<u32> {
        let mut members = Vec::new();
        if let Some(set) = &mut self.0 {
            set.trim();
            set.sort();
            set.drain(|index| members.push(index));
        }
        members
    }
}
