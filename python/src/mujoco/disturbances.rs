//! Wakes that the bodies' motion does not show, each with its cause for explanations.

use crate::error::Result;
use crate::world::World;

pub struct Disturbances {
    /// Simulated seconds. MuJoCo's own time goes back at a reset.
    now: f64,
    /// For each body, the last cause and the time until which it acts.
    last: Vec<Option<(&'static str, f64)>>,
    /// The bodies whose cause still acts.
    acting: Vec<usize>,
}

impl Disturbances {
    pub fn new(bodies: usize) -> Self {
        Self { now: 0.0, last: vec![None; bodies], acting: Vec::new() }
    }

    pub fn add(&mut self, row: usize, cause: &'static str) {
        self.add_lasting(row, cause, 0.0);
    }

    pub fn add_lasting(&mut self, row: usize, cause: &'static str, seconds: f64) {
        let until = self.last[row].map_or(0.0, |(_, until)| until).max(self.now + seconds);
        self.last[row] = Some((cause, until));
        self.acting.push(row);
    }

    pub fn wake(&mut self, world: &mut World) -> Result {
        self.acting.sort_unstable();
        self.acting.dedup();
        self.acting.iter().try_for_each(|&row| world.sleep.wake(world.bodies[row], true))?;
        self.acting.retain(|&row| self.last[row].is_some_and(|(_, until)| until > self.now));
        Ok(())
    }

    pub fn advance(&mut self, dt: f32) {
        self.now += f64::from(dt);
    }

    pub fn last(&self, row: usize) -> Option<(&'static str, f64)> {
        self.last.get(row)?.map(|(cause, until)| (cause, (self.now - until).max(0.0)))
    }
}
