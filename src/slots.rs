//! The allocator behind the handles.

use crate::{Error, Result};

/// Hands out slots. A slot's generation is odd while it is in use.
#[derive(Clone, Debug, Default)]
pub(crate) struct Slots {
    pub first_generation: u32,
    pub generations: Vec<u32>,
    pub free: Vec<u32>,
    /// Freed since the last phase. The island pass may still refer to these.
    pub retired: Vec<u32>,
}

impl Slots {
    pub fn new(first_generation: u32) -> Self {
        Self { first_generation, ..Self::default() }
    }

    pub fn allocate(&mut self, what: &'static str, limit: usize) -> Result<u32> {
        if let Some(slot) = self.free.pop() {
            self.advance(slot);
            return Ok(slot);
        }
        if self.generations.len() >= limit {
            return Err(Error::TooMany { what, limit });
        }
        self.generations.push(self.first_generation);
        Ok(self.generations.len() as u32 - 1)
    }

    pub fn release(&mut self, slot: u32) {
        self.advance(slot);
        self.retired.push(slot);
    }

    fn advance(&mut self, slot: u32) {
        let generation = &mut self.generations[slot as usize];
        *generation = generation.wrapping_add(1);
    }

    #[inline]
    pub fn recycle(&mut self) {
        if self.retired.is_empty() {
            return;
        }
        // Sorted, so that the order of reuse does not depend on the order of any body's links.
        self.retired.sort_unstable_by(|a, b| b.cmp(a));
        self.free.append(&mut self.retired);
    }

    #[inline]
    pub fn holds(&self, slot: u32, generation: u32) -> bool {
        generation & 1 == 1 && self.generations.get(slot as usize) == Some(&generation)
    }

    pub fn in_use(&self, slot: u32) -> bool {
        self.generations.get(slot as usize).is_some_and(|generation| generation & 1 == 1)
    }

    /// One more than the highest slot ever used.
    pub fn span(&self) -> usize {
        self.generations.len()
    }

    pub fn count(&self) -> usize {
        self.span() - self.free.len() - self.retired.len()
    }

    pub fn used(&self) -> impl Iterator<Item = u32> + '_ {
        (0..self.span() as u32).filter(|&slot| self.in_use(slot))
    }

    /// Whether every unused slot is listed exactly once.
    pub fn is_consistent(&self) -> bool {
        let mut listed: Vec<u32> = self.free.iter().chain(&self.retired).copied().collect();
        listed.sort_unstable();
        let unused = (0..self.span() as u32).filter(|&slot| !self.in_use(slot));
        self.first_generation & 1 == 1 && listed.into_iter().eq(unused)
    }
}
