//! Lists what changed, for a back end that keeps a copy.

/// A set of indices, in order of insertion. It stays empty until it is switched on.
#[derive(Debug, Default)]
pub(crate) struct Dirty {
    on: bool,
    bits: Vec<u64>,
    list: Vec<u32>,
}

impl Dirty {
    pub fn new(on: bool) -> Self {
        Self { on, ..Self::default() }
    }

    #[inline]
    pub fn is_on(&self) -> bool {
        self.on
    }

    #[inline]
    pub fn insert(&mut self, index: u32) {
        if !self.on {
            return;
        }
        let (word, bit) = (index as usize / 64, 1 << (index % 64));
        if word >= self.bits.len() {
            self.bits.resize(word + 1, 0);
        }
        if self.bits[word] & bit == 0 {
            self.bits[word] |= bit;
            self.list.push(index);
        }
    }

    /// Empties the set, and gives its members in ascending order.
    #[cfg(feature = "gpu")]
    pub fn drain(&mut self) -> std::vec::Drain<'_, u32> {
        crate::lists::trim(&mut self.list);
        self.list.sort_unstable();
        for &index in &self.list {
            self.bits[index as usize / 64] = 0;
        }
        self.list.drain(..)
    }
}
