//! What is kept for each body slot, apart from its motion and its links.

use rustc_hash::FxHashMap;

use crate::lists::put;
use crate::slots::Slots;
use crate::{BodyHandle, BodyKind, LockedAxes, State};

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

    /// Whether the next solve includes the body, unless an edit comes first.
    #[inline]
    pub fn is_simulated(self) -> bool {
        matches!(self, Self::Pending | Self::Awake)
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

/// What a step reads of a slot.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Core {
    pub row: u32,
    pub status: Status,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mass {
    pub mass: f32,
    pub radius: f32,
    pub inertia: [f32; 3],
    pub gravity_scale: f32,
    pub locked_axes: LockedAxes,
    pub inertia_is_set: bool,
    pub can_freeze: bool,
}

/// A force and a torque.
pub(crate) type Wrench = [[f32; 3]; 2];

/// Columns by slot. What few bodies have is in maps.
#[derive(Clone, Default)]
pub(crate) struct Bodies {
    pub slots: Slots,
    pub core: Vec<Core>,
    pub mass: Vec<Mass>,
    pub inertia_frames: FxHashMap<u32, [f32; 4]>,
    pub applied: FxHashMap<u32, Wrench>,
}

impl Bodies {
    #[inline]
    pub fn handle(&self, slot: u32) -> BodyHandle {
        BodyHandle { index: slot, generation: self.slots.generations[slot as usize] }
    }

    /// Makes room for a slot, and clears it.
    pub(super) fn reset(&mut self, slot: u32) {
        put(&mut self.core, slot, Core::default());
        put(&mut self.mass, slot, Mass::default());

        self.inertia_frames.remove(&slot);
        self.applied.remove(&slot);
    }
}
