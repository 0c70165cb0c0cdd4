//! What is kept for each body slot, apart from its motion and its links.

use rustc_hash::FxHashMap;

use crate::handle::Slots;
use crate::{BodyHandle, BodyKind, LockedAxes, Reason, State};

/// A slot's kind and state in one. The numbers feed the decision hash, and so are for good.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Status {
    #[default]
    Vacant = 0,
    Static = 1,
    Kinematic = 2,
    /// Pending, and in no island yet.
    Held = 3,
    /// Pending, and sure to be let in by the next phase.
    Pending = 4,
    Awake = 5,
    Checking = 6,
    Asleep = 7,
}

impl Status {
    #[inline]
    pub fn is_ground(self) -> bool {
        matches!(self, Self::Static | Self::Kinematic)
    }

    /// Whether the body belongs to an island.
    #[inline]
    pub fn is_member(self) -> bool {
        self as u8 >= Self::Pending as u8
    }

    #[inline]
    pub fn is_sleeper(self) -> bool {
        matches!(self, Self::Checking | Self::Asleep)
    }

    pub fn kind(self) -> BodyKind {
        match self {
            Self::Static | Self::Vacant => BodyKind::Static,
            Self::Kinematic => BodyKind::Kinematic,
            _ => BodyKind::Dynamic,
        }
    }

    #[inline]
    pub fn state(self) -> State {
        match self {
            Self::Held | Self::Pending => State::Pending,
            Self::Awake => State::Awake,
            Self::Checking => State::Checking,
            _ => State::Asleep,
        }
    }
}

pub(crate) mod flag {
    /// Its island has a link to the ground, or had one within the delay.
    pub const SUPPORTED: u16 = 1;
    /// Added asleep, and has yet to see a step.
    pub const UNSTEPPED: u16 = 1 << 1;
    /// A sleeper that holds load, and so is checking.
    pub const HOLDING: u16 = 1 << 2;
    /// The back end remembers load for this sleeper.
    pub const REMEMBERED: u16 = 1 << 3;
    /// Was checking when the equilibrium kernel last ran.
    pub const JUDGED: u16 = 1 << 4;
    /// A kinematic body whose pose changed in this step.
    pub const DISPLACED: u16 = 1 << 5;
    /// A kinematic body on the list of movers.
    pub const MOVER: u16 = 1 << 6;
    /// Held only because it was added in the middle of a step, or admitted there.
    pub const ARRIVING: u16 = 1 << 7;
    /// Has an entry in `drives`.
    pub const DRIVEN: u16 = 1 << 8;
    /// Counts as supported until its tick in `grace`.
    pub const GRACED: u16 = 1 << 9;
    /// Has an entry in `credit`.
    pub const CREDITED: u16 = 1 << 10;
    /// Two bits for the [`RestReset`](crate::rest::RestReset) that is due.
    pub const SEED: u16 = 3 << SEED_SHIFT;
    pub const SEED_SHIFT: u16 = 14;
}

/// What a step reads of a slot.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Core {
    pub row: u32,
    pub flags: u16,
    pub status: Status,
    /// The wake that is due: see `evaluator::wake::request`.
    pub asked: u8,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mass {
    pub mass: f32,
    pub radius: f32,
    pub inertia: [f32; 3],
    pub gravity_scale: f32,
    pub locked_axes: LockedAxes,
    pub inertia_is_set: bool,
}

/// What last woke a body, and how often it has woken.
#[derive(Clone, Copy, Debug)]
pub(crate) struct History {
    /// [`History::NOBODY`] if no other body was involved.
    pub by: BodyHandle,
    pub wakes: u16,
    pub reason: Reason,
}

impl History {
    pub const NOBODY: BodyHandle = BodyHandle::from_bits(0);
    pub const NEW: Self = Self { by: Self::NOBODY, wakes: 0, reason: Reason::Added };
}

/// A force and a torque.
pub(crate) type Wrench = [[f32; 3]; 2];

/// Columns by slot. What few bodies have is in maps.
#[derive(Default)]
pub(crate) struct Bodies {
    pub slots: Slots,
    pub core: Vec<Core>,
    pub mass: Vec<Mass>,
    pub history: Vec<History>,
    /// How many links to static and kinematic bodies each has.
    pub footing: Vec<u32>,
    pub inertia_frames: FxHashMap<u32, [f32; 4]>,
    pub applied: FxHashMap<u32, Wrench>,
    /// What links of unknown load must have exerted when the body froze.
    pub credit: FxHashMap<u32, Wrench>,
    /// How many driven links each has.
    pub drives: FxHashMap<u32, u32>,
    /// The tick until which a body that lost its way to the ground counts as supported.
    /// It grows on demand, and counts only for bodies with the `GRACED` flag.
    pub grace: Vec<u64>,
}

impl Bodies {
    #[inline]
    pub fn handle(&self, slot: u32) -> BodyHandle {
        BodyHandle { index: slot, generation: self.slots.generations[slot as usize] }
    }

    /// Makes room for a slot, and clears it.
    pub fn reset(&mut self, slot: u32) {
        crate::lists::put(&mut self.core, slot, Core::default());
        crate::lists::put(&mut self.mass, slot, Mass::default());
        crate::lists::put(&mut self.history, slot, History::NEW);
        crate::lists::put(&mut self.footing, slot, 0);
        self.inertia_frames.remove(&slot);
        self.applied.remove(&slot);
        self.credit.remove(&slot);
    }
}
