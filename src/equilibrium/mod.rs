//! Do the forces on a checking body still balance?
//!
//! *Watching* is cheap, and done for every checking body at each step: it sums the host's forces,
//! and adds the change of their mean over [`LEAK_TIME`] to the body's *net*. Vibration averages out,
//! and a steady load adds nothing.
//!
//! *Relaxing* is dear, and done only for bodies whose net has grown. In [`SWEEPS`] Jacobi sweeps
//! their sleeping links take it up and pass it on. The sleepers next to them, the *boundary*, are
//! immovable and only collect load. Load on its way to the ground must not wake the bodies that it
//! passes, so [`TRIALS`] more sweeps then ask what each body's own links could take up if all its
//! neighbours were immovable. What even they cannot is held against the wake limits.
//!
//! All is in integers, whose sums do not depend on order. Accelerations are in a world-wide unit.
//! A net has six: force over mass, then torque about each principal axis over mass times
//! that axis's radius of gyration. In those terms mass and inertia weigh alike, and a link acts
//! through one Jacobian row for each of its six directions.
//!
//! `watch.rs`, `body.rs` and `link.rs` hold the arithmetic, and have twins in `shaders/`.

pub(crate) mod anchors;
pub(crate) mod body;
pub(crate) mod describe;
pub(crate) mod fixed;
pub(crate) mod link;
mod sources;
pub(crate) mod watch;
mod work;

use bytemuck::{Pod, Zeroable};

pub(crate) use describe::{Descriptions, period};
pub(crate) use sources::{Kept, Sources};
pub(crate) use work::{Work, load_with};

/// Sweeps that move load. With momentum, twelve do what about fifty plain ones would.
pub(crate) const SWEEPS: u32 = 12;
/// Sweeps that find what a body's own links could take up.
pub(crate) const TRIALS: u32 = 12;
/// The time constant, in seconds, over which forces are integrated.
pub(crate) const LEAK_TIME: f32 = 0.25;

/// Three linear components, then three angular ones.
pub(crate) type Six = [i32; 6];

/// What a step's length means to this kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Pace {
    pub ticks: i32,
    /// The share, in Q16, by which the mean approaches its input.
    pub leak: i32,
    /// Zero under the older rules: nothing is taken up or integrated.
    pub improved: u32,
}

impl Pace {
    pub fn new(dt: f32, ticks: u32, improved: bool) -> Self {
        let leak = crate::rounded::q16(dt / (LEAK_TIME + dt));
        Self { ticks: ticks as i32, leak, improved: improved.into() }
    }
}

/// A sleeper as the kernel sees it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct WorkBody {
    pub slot: u32,
    /// The locked axes in the low six bits, then the constants below.
    pub flags: u32,
    /// The most by which one link may change a component of the net within a step, so that no sum
    /// overflows. It bounds no load: the next step goes on from where this one ends.
    pub stride: i32,
    /// Scales a lever arm to Q16 of the body's length unit: a power of two near its radius.
    pub arm_scale: f32,
    /// The inertia frame, in Q16.
    pub frame: [i32; 4],
    /// The length unit over each radius of gyration, in Q16.
    pub lever: [i32; 3],
    /// The radius over each radius of gyration, in Q16: from the net to the bounding sphere.
    pub reach: [i32; 3],
    /// Gravity and applied force over mass.
    pub push: [i32; 3],
    /// Applied torque over mass and length unit, in world space.
    pub twist: [i32; 3],
    /// Powers of two that scale the host's forces and torques for watching, and the factor in Q16
    /// that takes their sums on to the units of `push` and `twist`.
    pub scales: [f32; 2],
    pub gain: i32,
    /// Linear and rotational limits, or [`fixed::OFF`].
    pub rest: [i32; 2],
    pub wake: [i32; 2],
    pub delay: i32,
    /// The ticks for which a turn to relax counts: at most a quarter of the delay, so that load gets
    /// four tries to find the ground.
    pub turn: i32,
}

impl WorkBody {
    /// It passes its load on, and so is not on the boundary.
    pub const RELAXING: u32 = 1 << 6;
    /// Nothing is remembered of it.
    pub const FRESH: u32 = 1 << 7;
    /// Its forces do not fit the integers.
    pub const OVERLOADED: u32 = 1 << 8;
    /// It passes load on only from its wake limits. What is too small to move it is too small to move
    /// the pile that carries it, and passing on every such load keeps a whole heap relaxing.
    pub const PILED: u32 = 1 << 9;
    /// Its grip has at least doubled its wake limits.
    pub const GRIPPED: u32 = 1 << 11;
    /// It is linked to an awake body. The kernel does not read this.
    pub const BESIDE_AWAKE: u32 = 1 << 10;

    pub fn is(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }
}

/// One end of a [`WorkLink`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct WorkEnd {
    /// An index into the work's bodies, or `NONE` for a static or kinematic body.
    pub body: u32,
    /// From the link's force unit to the net: times `gain` in Q16, then right by `shift`.
    pub gain: i32,
    pub shift: u32,
    /// The gain times the number of links that share this body's net, in Q8. Zero on the boundary.
    pub share: u32,
    /// By how many bits the body's length unit exceeds the link's.
    pub length_shift: u32,
}

/// A sleeping link of a relaxing body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct WorkLink {
    pub slot: u32,
    /// The rows that can take up load in the low six bits, then the constants below.
    pub flags: u32,
    /// Powers of two that scale force and torque to the link's units.
    pub scales: [f32; 2],
    pub ends: [WorkEnd; 2],
}

impl WorkLink {
    /// The first row only pushes, and the next two hold within the friction cone.
    pub const CONTACT: u32 = 1 << 6;
    pub const HAS_POINT: u32 = 1 << 7;
    /// It has taken up nothing so far.
    pub const FRESH: u32 = 1 << 8;

    pub fn is(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }
}

/// A link's load as the kernel reads it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct LoadRecord {
    pub force: [f32; 3],
    pub torque: [f32; 3],
    pub point: [f32; 3],
    /// The direction of the first linear row and of the first angular one: unit vectors, or zero.
    pub axes: [[f32; 3]; 2],
    /// A contact's. A joint has its [packed](link::packed_strengths) strengths here.
    pub friction: f32,
}

/// What a link has taken up along its six rows, on top of its load. In the host's units, since a
/// link's own change with the number of links around it.
pub(crate) type Taken = [f32; 6];

/// What the kernel remembers of a sleeper.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct BalanceState {
    /// The net that is still to be passed on.
    pub net: Six,
    /// The leaky integral of the host's forces.
    pub mean: Six,
    /// A net that no link took up within the delay. It is under the wake limits, and only a change
    /// from it is worth another try.
    pub accepted: Six,
    /// Ticks for which relaxing has left the net over the wake limits; negative while it is under.
    pub strain: i32,
}

/// The four bits that the kernel gives for a body.
pub(crate) mod balance {
    pub const IDLE: u8 = 0;
    /// Its load is over the rest limits, or will be once the mean has caught up.
    pub const CHANGING: u8 = 1;
    /// No kernel gives this. It held load, and a neighbour still does.
    pub const PASSED_ON: u8 = 2;
    /// Holds load that is worth passing on.
    pub const HOLDING: u8 = 3;
    pub const UNBALANCED: u8 = 4;
    pub const STRANDED: u8 = 5;
    pub const INVALID: u8 = 6;
    /// No kernel gives this. One of its links has lost what it had taken up, which only relaxing shows.
    pub const VOIDED: u8 = 7;
    /// A bit beside any of those: the host's forces on it are not those with which it froze.
    pub const SHIFTED: u8 = 8;
}
