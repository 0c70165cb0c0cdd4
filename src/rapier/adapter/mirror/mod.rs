//! The evaluator, with the tables that tie its bodies and links to the objects of a Rapier world.
//!
//! `bodies`, `colliders`, `pairs` and `joints` each keep one table. `discovery` and `contacts` bring them
//! all up to date, from the user's edits and from Rapier's events.

mod bodies;
mod colliders;
mod contacts;
mod discovery;
mod edits;
mod holds;
pub mod joints;
mod ledger;
mod pairs;

use rustc_hash::FxHashSet;

pub use self::bodies::{Bodies, Hold, Tracked as TrackedBody};
pub use self::colliders::{Colliders, Tracked as TrackedCollider, force_threshold};
pub use self::contacts::{Change, What};
pub use self::edits::Edits;
pub use self::joints::{Joint, Joints};
pub use self::ledger::{Ledger, PairKey};
pub use self::pairs::{Pair, Pairs};

use super::engine::prelude::RigidBodyHandle;
use super::solve::{Solve, Timing};
use super::{contact_loads, description, engine, motion, records, slots, solve, space, timer};
use crate::{BodyHandle, Error, Evaluator, IslandId, State};

pub type Islands = FxHashSet<IslandId>;

pub struct Mirror {
    pub evaluator: Evaluator,
    pub bodies: Bodies,
    pub colliders: Colliders,
    pub pairs: Pairs,
    pub joints: Joints,
    pub edits: Edits,
    /// The number of the coming solve, from 1. It moves on once a solve's contacts are followed.
    pub step: u64,
    /// That of the last solve.
    pub timing: Option<Timing>,
    /// [`records::detections`] when the adapter last saw the world.
    pub detections: Option<u32>,
    /// The evaluator's `length_unit` follows the world's for as long as it has this value.
    pub followed_unit: f32,
}

impl Mirror {
    pub fn new(evaluator: Evaluator) -> Self {
        Self {
            evaluator,
            bodies: Bodies::default(),
            colliders: Colliders::default(),
            pairs: Pairs::default(),
            joints: Joints::default(),
            edits: Edits::default(),
            step: 1,
            timing: None,
            detections: None,
            followed_unit: 1.0,
        }
    }

    pub fn state(&self, body: RigidBodyHandle) -> Option<State> {
        self.evaluator.state(self.bodies.handle(body)?).ok()
    }

    /// In an order that a reload does not change.
    pub fn pairs_of(&self, body: BodyHandle) -> Vec<PairKey> {
        self.pairs.of_body(&self.evaluator, body)
    }

    /// The islands that have checking bodies, and so neither sleep whole nor are wholly awake.
    pub fn mixed_islands(&self) -> Result<Islands, Error> {
        let mut mixed = Islands::default();
        for &body in self.evaluator.checking() {
            mixed.extend(self.evaluator.island_of(body)?);
        }
        Ok(mixed)
    }

    pub fn is_in(&self, islands: &Islands, body: BodyHandle) -> Result<bool, Error> {
        if islands.is_empty() {
            return Ok(false);
        }
        let island = self.evaluator.island_of(body)?;
        Ok(island.is_some_and(|island| islands.contains(&island)))
    }

    /// The solve that ran last.
    pub fn last_solve(&self) -> Option<Solve> {
        Some(Solve::new(self.timing?, self.bodies.may_have_substeps))
    }

    /// The last solve in which a link between these bodies took part.
    pub fn last_solve_of(&self, ends: [Option<RigidBodyHandle>; 2]) -> Option<Solve> {
        let mut ends = ends.into_iter().flatten().filter_map(|end| self.bodies.get(end));
        match ends.find(|end| end.hold == Hold::Parked) {
            Some(parked) => Some(Solve::new(parked.last_solve?, false)),
            None => self.last_solve(),
        }
    }
}
