//! The decisions as columns.

use islesleep::State;
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::world::World;

impl World {
    /// The bodies to simulate: the active set, and those that the next step lets in.
    pub fn awake_mask(&self) -> Result<Vec<bool>> {
        let mut mask = vec![false; self.bodies.len()];
        if self.sleep.counts().pending > 0 {
            for &body in &self.bodies {
                mask[body.index()] = self.sleep.state(body)? == State::Pending;
            }
        }
        self.sleep.active().iter().for_each(|body| mask[body.index()] = true);
        Ok(mask)
    }

    /// The values of Python's `State`.
    pub fn state_codes(&self) -> Result<Vec<u8>> {
        let mut codes = vec![0; self.bodies.len()];
        for (code, &body) in codes.iter_mut().zip(&self.bodies) {
            *code = match self.sleep.state(body)? {
                State::Pending => 0,
                State::Awake => 1,
                State::Checking => 2,
                State::Asleep => 3,
            };
        }
        Ok(codes)
    }

    /// Labels each island with its first row in its world, which is the same on every back end.
    pub fn island_labels(&self) -> Result<Vec<i32>> {
        let mut labels = vec![-1; self.bodies.len()];
        let mut firsts = FxHashMap::default();
        firsts.reserve(self.sleep.island_count());
        let mut last = (None, -1);
        for (label, &body) in labels.iter_mut().zip(&self.bodies) {
            let island = self.sleep.island_of(body)?;
            // Rows next to each other often share an island.
            if island != last.0 {
                let row = || (body.index() % self.per_world) as i32;
                last = (island, island.map_or(-1, |id| *firsts.entry(id).or_insert_with(row)));
            }
            *label = last.1;
        }
        Ok(labels)
    }
}
