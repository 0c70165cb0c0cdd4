//! The snapshot's body, which is these structs in postcard's wire format: in version 1 a [`Saved`],
//! from version 2 an [`Additions`] after it, and from version 3 the [`Supplement`] after that.
//!
//! Stored snapshots depend on every field and its order, and on the numbers of the statuses and of
//! the bits below. To change anything, add a version and keep reading this one. Enums are stored
//! by name, so that they may grow.

use serde::{Deserialize, Serialize};

use crate::rest::RestReset;
use crate::{
    BodyHandle, ImprovedSleep, Limit, LinkHandle, LinkKind, Policy, Preset, ProfileHandle, Reason,
    State,
};

/// The bits of [`SavedBody::flags`]. Nothing but a snapshot has these numbers.
pub(super) mod flag {
    pub const SUPPORTED: u16 = 1;
    pub const UNSTEPPED: u16 = 1 << 1;
    /// Only version 1 has this one.
    pub const HOLDS_LOAD: u16 = 1 << 2;
    pub const STATE_IS_KEPT: u16 = 1 << 3;
    // Version 1 also sets bits 4, 8, 9 and 10, which are not read.
    pub const DISPLACED: u16 = 1 << 5;
    pub const MOVED_LATELY: u16 = 1 << 6;
    /// Held, and let in at the next step.
    pub const ADMITTED: u16 = 1 << 7;
    /// The top two bits are an index into [`RESETS`](super::RESETS).
    pub const RESET_SHIFT: u16 = 14;
}

pub(super) const RESETS: [Option<RestReset>; 4] =
    [None, Some(RestReset::Filter), Some(RestReset::Ready), Some(RestReset::Restart)];

/// The bits of [`SavedBody::wake`].
pub(super) mod wake {
    pub const DUE: u8 = 1;
    pub const STRONG: u8 = 1 << 1;
    pub const RESTARTS: u8 = 1 << 2;
    /// Only version 1 has this one: the wake reaches the whole island.
    pub const SUDDEN: u8 = 1 << 3;
}

pub(super) type Limits = Vec<(Limit, f32)>;

#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    pub settings: SavedSettings,
    /// Of bodies, links and profiles.
    pub slots: [SavedSlots; 3],
    /// In order of index.
    pub profiles: Vec<Limits>,
    /// In order of row.
    pub bodies: Vec<SavedBody>,
    /// In order of index.
    pub links: Vec<SavedLink>,
    pub mid_step: bool,
    pub last_dt: f32,
    pub clock: (u64, u32),
    /// Steps, wakes and sleeps.
    pub totals: [u64; 3],
    pub decision_hash: u64,
    pub requests: Vec<(u32, Reason, BodyHandle)>,
    pub frozen: Vec<u32>,
    pub loosened: Vec<u32>,
    pub events: Vec<(BodyHandle, State, State, Reason)>,
    pub delivered: u64,
    /// Of the last step, and of this one so far.
    pub invalid: [Vec<BodyHandle>; 2],
    /// In the order of `Sleep::all_kernel_state`.
    /// Version 1 has none for a body that failed a test and whose timer then restarted between
    /// steps.
    pub rest: Vec<([f32; 7], [i32; 6], u32, u32)>,
    /// The net, the mean and the strain. Those of version 1 mean something else, and are dropped.
    pub balance_states: Vec<([i32; 6], [i32; 6], i32)>,
    pub taken: Vec<[f32; 6]>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedSettings {
    pub preset: Preset,
    pub policy: Policy,
    pub gravity: [f32; 3],
    pub length_unit: f32,
    pub improved_sleep: ImprovedSleep,
    pub sleep_enabled: bool,
    pub limits: Limits,
    pub strict_when_driven: bool,
    pub strict_when_unsupported: bool,
    pub gravity_wakes: bool,
    pub moved_static_wakes: bool,
    pub can_sleep_by_default: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedSlots {
    pub first_generation: u32,
    /// Each slot's generation less the first, which is short to write.
    pub ages: Vec<u32>,
    pub free: Vec<u32>,
    pub retired: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedBody {
    pub slot: u32,
    pub status: u8,
    pub flags: u16,
    pub wake: u8,
    pub verdict: u8,
    pub was_grounded: bool,
    pub motion: [f32; 13],
    pub mass: f32,
    pub radius: f32,
    pub inertia: Option<[f32; 3]>,
    pub inertia_frame: Option<[f32; 4]>,
    pub gravity_scale: f32,
    pub locked_axes: u8,
    pub applied: Option<[[f32; 3]; 2]>,
    pub inferred: Option<[[f32; 3]; 2]>,
    pub grace: Option<u64>,
    pub can_sleep: Option<bool>,
    pub profile: Option<ProfileHandle>,
    pub limits: Limits,
    pub history: Option<(u16, Reason, BodyHandle)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedLink {
    pub bodies: [u32; 2],
    pub kind: LinkKind,
    pub driven: bool,
    pub together: bool,
    /// No, weak, strong.
    pub wake: u8,
    pub has_taken: bool,
    pub came_after_inference: bool,
    pub load: Option<Box<SavedLoad>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedLoad {
    pub force: Option<[f32; 3]>,
    pub torque: [f32; 3],
    pub point: Option<[f32; 3]>,
    pub normal: Option<[f32; 3]>,
    pub friction: f32,
    /// Linear and angular: the number of free axes, and the odd one out.
    pub free: [(u8, Option<[f32; 3]>); 2],
}

/// What version 2 adds.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Additions {
    pub margin: bool,
    pub cannot_freeze: Vec<u32>,
    pub about_to_freeze: Vec<u32>,
    /// The bodies that a check woke: the relapses, and the tick at which the wait ends.
    pub waits: Vec<(u32, u8, u64)>,
    /// The sleepers that hold load, each with how that stands.
    pub loads: Vec<(u32, u8)>,
    /// The sudden wakes: the body, the mass, and whether it lets go.
    pub jolts: Vec<(u32, f32, bool)>,
    /// One for each of [`Saved::rest`].
    pub swings: Vec<u32>,
    /// One for each of [`Saved::balance_states`].
    pub accepted: Vec<[i32; 6]>,
    /// The body, its partner, the link's kind, whether this step counts, the ticks to go, and the
    /// link's index.
    pub losses: Vec<(u32, BodyHandle, LinkKind, bool, u32, u32)>,
    pub gains: Vec<LinkHandle>,
}

/// What version 3 adds.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Supplement {
    /// For each body that is a cause of load or is being tried: its index, the tick until which it is a cause,
    /// whether it is forced, and whether it is tried.
    pub causes: Vec<(u32, u64, bool, bool)>,
    pub newcomers: Vec<u32>,
    /// The links that may break, each with its force and torque.
    pub strengths: Vec<(u32, [f32; 2])>,
    /// For each body that has woken or caused a wake: its index, the first cause of its last wake, how many
    /// have started with it, and the reason for the latest.
    pub first_causes: Vec<(u32, BodyHandle, u32, Reason)>,
}
