//! An evaluator whose bodies are rows.

use islesleep::{BodyHandle, BodyKind, Evaluator, Link, LinkHandle, LinkKind, Motion};
use pyo3::exceptions::PyIndexError;

use crate::error::Result;
use crate::settings;

/// Equal to no motion.
pub const UNSEEN: Motion = Motion { position: [f32::NAN; 3], ..Motion::IDENTITY };

/// A row of the caller's list of joints.
pub struct Joint {
    pub row: usize,
    pub link: LinkHandle,
    /// Whether the row names the link's second body first.
    pub is_reversed: bool,
}

/// No body is ever removed, so a body's row is its handle's index.
pub struct World {
    pub sleep: Evaluator,
    pub bodies: Vec<BodyHandle>,
    /// The static and kinematic bodies.
    pub grounds: Vec<BodyHandle>,
    /// How many bodies each of the caller's worlds has.
    pub per_world: usize,
    pub joints: Vec<Joint>,
    /// Whether a joint may freeze at one end alone, as it may while its loads are given.
    pub has_joint_loads: bool,
    pub is_recording: bool,
    /// The contacts, and the active set's motions, of the call in progress. They are kept for their memory.
    pub contacts: Vec<Link>,
    pub motions: Vec<Motion>,
    /// Each sleeper's row as last read, which is faster to compare than the evaluator's.
    pub sleepers: Vec<Motion>,
    /// The process in which the back end was opened.
    process: u32,
}

impl World {
    pub fn around(sleep: Evaluator, per_world: usize) -> Self {
        let is_loaded = |link: Link| link.kind() == LinkKind::Joint && !link.together();
        let has_joint_loads = sleep.links().any(|link| sleep.link(link).is_ok_and(is_loaded));
        Self {
            bodies: sleep.bodies().collect(),
            grounds: grounds(&sleep),
            sleep,
            per_world,
            joints: Vec::new(),
            has_joint_loads,
            is_recording: false,
            contacts: Vec::new(),
            motions: Vec::new(),
            sleepers: Vec::new(),
            process: std::process::id(),
        }
    }

    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self { process: self.process, ..Self::around(self.sleep.try_clone()?, self.per_world) })
    }

    /// Goes on from a snapshot of as many bodies, on the same back end.
    pub fn restore(&mut self, snapshot: &[u8]) -> Result {
        let sleep = Evaluator::restore(snapshot, self.sleep.backend().clone())?;
        *self = Self { process: self.process, ..Self::around(sleep, self.per_world) };
        Ok(())
    }

    pub fn body(&self, row: usize) -> Result<BodyHandle> {
        let missing = || PyIndexError::new_err(format!("there is no body {row}")).into();
        self.bodies.get(row).copied().ok_or_else(missing)
    }

    pub fn begin(&mut self) -> Result {
        if !self.sleep.is_in_step() {
            self.sleep.begin_step()?;
        }
        Ok(())
    }

    pub fn end(&mut self, dt: f32) -> Result {
        let process = std::process::id();
        if std::mem::replace(&mut self.process, process) != process {
            self.sleep.set_backend(settings::cpu())?;
        }
        self.sleep.end_step(dt)?;
        // The bodies that have just fallen asleep may have moved since their rows were last compared.
        for event in self.sleep.events().iter().filter(|event| event.slept()) {
            if let Some(seen) = self.sleepers.get_mut(event.body().index()) {
                *seen = UNSEEN;
            }
        }
        Ok(())
    }
}

pub fn grounds(sleep: &Evaluator) -> Vec<BodyHandle> {
    let is_ground = |&body: &_| sleep.body(body).is_ok_and(|body| body.kind() != BodyKind::Dynamic);
    sleep.bodies().filter(is_ground).collect()
}
