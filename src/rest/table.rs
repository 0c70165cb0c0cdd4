//! Each class's thresholds, ordinary and strict: all that the rest kernel knows of profiles, units
//! and radii.

use super::RestThresholds;
use crate::Limit;
use crate::lists::grown;
use crate::world::World;

#[derive(Clone, Default)]
pub(crate) struct ThresholdTable {
    /// By the id in a body's row.
    entries: Vec<RestThresholds>,
    /// By class: the delay, and the time over which its entries measure drift.
    windows: Vec<[f32; 2]>,
}

impl ThresholdTable {
    pub fn entries(&self) -> &[RestThresholds] {
        &self.entries
    }

    /// Follows new and changed classes.
    pub fn follow_classes(&mut self, world: &mut World, dt: f32) {
        while let Some(class) = world.classes.changed.pop() {
            self.compile(world, class, dt);
        }
    }

    /// Follows the step's length, which matters only where it is longer than a delay. It visits
    /// the classes or the awake bodies, whichever are fewer, so sleepers cost nothing.
    pub fn follow_dt(&mut self, world: &mut World, dt: f32) {
        let by_row = world.rows.awake < self.windows.len();
        for index in 0..world.rows.awake.min(self.windows.len()) {
            let class = if by_row { world.rows.threshold_ids[index] / 2 } else { index as u32 };
            let [delay, window] = self.windows[class as usize];
            if window != delay.max(dt) {
                self.compile(world, class, dt);
            }
        }
    }

    fn compile(&mut self, world: &mut World, class: u32, dt: f32) {
        let limits = &world.classes.list[class as usize].limits;
        for strict in [false, true] {
            *grown(&mut self.entries, 2 * class + u32::from(strict)) =
                RestThresholds::new(limits, strict, dt);
        }
        let delay = limits.get(Limit::Delay) as f32;
        *grown(&mut self.windows, class) = [delay, delay.max(dt)];
        world.updates.thresholds.insert(class);
    }
}
