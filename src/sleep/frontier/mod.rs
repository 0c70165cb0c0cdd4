//! The `frontier` policy: part of a supported island may sleep.
//!
//! | File | Decides |
//! |---|---|
//! | `parts.rs` | which bodies freeze, and which wake, without their island |
//! | `rounds.rs` | when they freeze |
//! | `leaning.rs` | which bodies lean on others |
//! | `checking.rs` | which sleepers are watched |
//! | `balance.rs` | what wakes a watched sleeper |
//! | `adrift.rs` | what wakes sleepers whose island has lost the ground |
//! | `newcomers.rs` | what wakes sleepers whose island has grown |
//! | `inferred.rs` | what links of unknown load exert |
//! | `sudden.rs` | which changes are sudden, and how much mass they can move |
//! | `causes.rs` | which awake bodies may be putting a new load on sleepers |
//! | `pushes.rs` | what such a load may move |
//! | `region.rs` | which bodies a jolt or a push reaches |
//!
//! `edits.rs` tells these rules of changes, `step.rs` gives each its turn, and `notes.rs` saves and restores them.
//!
//! No other rule asks which policy holds. Under `island` these calls do nothing.

mod adrift;
mod balance;
pub(super) mod causes;
mod checking;
#[cfg(feature = "gpu")]
pub(super) mod constants;
mod edits;
mod inferred;
mod leaning;
mod newcomers;
mod notes;
mod parts;
mod pushes;
mod region;
pub(super) mod rounds;
mod step;
pub(super) mod sudden;

use self::adrift::CutOff;
use self::balance::Balances;
use self::causes::Causes;
use self::checking::CheckingSet;
use self::inferred::InferredLoads;
use self::newcomers::Newcomers;
pub(super) use self::notes::{BodyNotes, LinkNotes};
use self::parts::Parts;
use self::pushes::Pushes;
use self::region::Region;
use self::rounds::Rounds;
pub(super) use self::step::Reach;
use super::requests::{Effect, Jolt};
use crate::BodyHandle;
use crate::equilibrium::{Descriptions, Kept};
use crate::error::Difference;
use crate::world::World;

/// How this policy wakes a body: strongly, and without its island.
const THAW: Effect = Effect { strong: true, restarts: true, jolt: Jolt::NONE };

#[derive(Default)]
pub(super) struct Frontier {
    parts: Parts,
    rounds: Rounds,
    checking: CheckingSet,
    region: Region,
    causes: Causes,
    pushes: Pushes,
    newcomers: Newcomers,
    /// The bodies that a check wakes in this step.
    upset: Vec<u32>,
    balances: Balances,
    cut_off: CutOff,
    inferred: InferredLoads,
    kept: Kept,
    descriptions: Descriptions,
    /// Whether the reference repeats each search, and the first answer in which it differed.
    audited: bool,
    difference: Option<Difference>,
}

impl Frontier {
    pub fn new(audited: bool) -> Self {
        Self { audited, ..Self::default() }
    }

    /// A copy without the scratch space and the caches.
    pub fn duplicate(&self) -> Self {
        Self {
            rounds: self.rounds.clone(),
            checking: self.checking.clone(),
            causes: self.causes.clone(),
            pushes: self.pushes.clone(),
            newcomers: self.newcomers.clone(),
            cut_off: self.cut_off.clone(),
            inferred: self.inferred.clone(),
            kept: self.kept.clone(),
            ..Self::default()
        }
    }

    pub fn set_audited(&mut self, audited: bool) {
        self.audited = audited;
    }

    pub fn checking(&self, world: &World) -> &[BodyHandle] {
        self.checking.handles(world)
    }

    pub fn rounds(&self) -> &Rounds {
        &self.rounds
    }

    /// Whether an edit has left load on a sleeper that is not checking yet.
    pub fn has_load_to_check(&self) -> bool {
        self.checking.has_load_to_check()
    }

    pub fn trim(&mut self) {
        self.parts.trim();
        self.region.trim();
        self.rounds.nominated.trim();
        self.checking.trim();
        self.inferred.trim();
    }
}
