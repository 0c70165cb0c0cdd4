//! Keeps the awake rows first. Rows are swapped only as far as needed, so waking everything moves
//! nothing.

use super::World;
use crate::BodyHandle;

impl World {
    pub fn active(&self) -> &[BodyHandle] {
        &self.rows.handles[..self.rows.awake]
    }

    /// Brings the rows of bodies whose status has just become awake into the active set.
    pub fn activate(&mut self, slots: &[u32]) {
        let (start, end) = (self.rows.awake, self.rows.awake + slots.len());
        let mut vacancy = start;
        for &slot in slots {
            if self.row(slot) >= end {
                while self.is_awake(self.rows.slot(vacancy)) {
                    vacancy += 1;
                }
                self.swap_rows(self.row(slot), vacancy);
            }
        }
        self.rows.awake = end;
        if self.updates.rows.is_on() {
            (start..end).for_each(|row| self.updates.rows.insert(row as u32));
        }
    }

    /// Takes out these rows, which ascend and whose bodies are no longer awake. The gaps are filled
    /// from the end, and `moved` hears from which row to which.
    pub fn deactivate(&mut self, rows: &[u32], mut moved: impl FnMut(usize, usize)) {
        let end = self.rows.awake - rows.len();
        let mut filler = end;
        for row in rows.iter().map(|&row| row as usize).take_while(|&row| row < end) {
            while !self.is_awake(self.rows.slot(filler)) {
                filler += 1;
            }
            self.swap_rows(row, filler);
            moved(filler, row);
        }
        self.rows.awake = end;
    }

    pub(super) fn swap_rows(&mut self, a: usize, b: usize) {
        self.rows.swap(a, b);
        self.updates.rows.insert(a.min(b) as u32);
        for row in [a, b] {
            self.bodies.core[self.rows.slot(row) as usize].row = row as u32;
        }
    }
}
