//! How a host describes a body.

use bytemuck::{Pod, Zeroable};

use crate::builder::{properties, vectors};
use crate::names::named_enum;
use crate::numbers::{HUGE, finite, non_negative, require, unit_quaternion};
use crate::{Profile, ProfileHandle, Result};

pub(crate) const NO_ROTATION: [f32; 4] = [0.0, 0.0, 0.0, 1.0];

named_enum! {
    /// What moves a body.
    BodyKind, "body kind" {
        /// The solver. Only these bodies sleep.
        Dynamic = "dynamic",
        /// The host. While it moves, what is linked to it is awake.
        Kinematic = "kinematic",
        /// Nothing.
        Static = "static",
    }
}

/// A body's pose and velocity, in world space.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Motion {
    /// The centre of mass.
    pub position: [f32; 3],
    /// A unit quaternion, `[x, y, z, w]`.
    pub rotation: [f32; 4],
    /// The velocity of the centre of mass.
    pub velocity: [f32; 3],
    /// Radians a second.
    pub angular_velocity: [f32; 3],
}

impl Motion {
    /// Still, at the origin.
    pub const IDENTITY: Self = Self {
        position: [0.0; 3],
        rotation: NO_ROTATION,
        velocity: [0.0; 3],
        angular_velocity: [0.0; 3],
    };

    /// Still, at `position`.
    pub fn at(position: impl Into<[f32; 3]>) -> Self {
        Self { position: position.into(), ..Self::IDENTITY }
    }

    #[inline]
    pub(crate) fn words(&self) -> &[f32; 13] {
        bytemuck::cast_ref(self)
    }

    pub(crate) fn same_bits(&self, other: &Self) -> bool {
        bytemuck::bytes_of(self) == bytemuck::bytes_of(other)
    }

    pub(crate) fn same_pose(&self, other: &Self) -> bool {
        self.position == other.position
            && (self.rotation == other.rotation || self.rotation == other.rotation.map(|c| -c))
    }

    pub(crate) fn same_velocity(&self, other: &Self) -> bool {
        self.velocity == other.velocity && self.angular_velocity == other.angular_velocity
    }

    pub(crate) fn check_pose(&self) -> Result<()> {
        finite("the position", &self.position)?;
        unit_quaternion("the rotation", self.rotation)
    }

    pub(crate) fn check_velocity(&self) -> Result<()> {
        finite("the velocity", &self.velocity)?;
        finite("the angular velocity", &self.angular_velocity)
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.check_pose().and_then(|()| self.check_velocity())
    }
}

impl Default for Motion {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// World axes along or about which a body cannot move. They take up any load.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LockedAxes(pub(crate) u8);

impl LockedAxes {
    /// Free in every way.
    pub const NONE: Self = Self(0);

    /// Locks translation along, and rotation about, the x, y and z axes.
    pub fn new(linear: [bool; 3], angular: [bool; 3]) -> Self {
        let locks = linear.into_iter().chain(angular).enumerate();
        Self(locks.map(|(axis, locked)| u8::from(locked) << axis).sum())
    }

    /// Whether translation along x, y and z is locked.
    pub fn linear(self) -> [bool; 3] {
        [0, 1, 2].map(|axis| self.0 >> axis & 1 == 1)
    }

    /// Whether rotation about x, y and z is locked.
    pub fn angular(self) -> [bool; 3] {
        Self(self.0 >> 3).linear()
    }
}

/// One rigid assembly, as given to [`add_body`](crate::Evaluator::add_body) and
/// [`edit_body`](crate::Evaluator::edit_body).
///
/// ```
/// use islesleep::{Body, Limit, Profile};
///
/// let barrel = Body::dynamic()
///     .with_position([0.0, 0.6, 0.0])
///     .with_mass(40.0)
///     .with_radius(0.7)
///     .with_limits(Profile::new().with(Limit::Delay, 2.0));
/// assert_eq!(barrel.mass(), 40.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Body {
    pub(crate) kind: BodyKind,
    pub(crate) motion: Motion,
    pub(crate) mass: f32,
    pub(crate) radius: f32,
    pub(crate) inertia: Option<[f32; 3]>,
    pub(crate) inertia_frame: [f32; 4],
    pub(crate) gravity_scale: f32,
    pub(crate) locked_axes: LockedAxes,
    pub(crate) force: [f32; 3],
    pub(crate) torque: [f32; 3],
    pub(crate) can_sleep: Option<bool>,
    pub(crate) can_freeze: bool,
    pub(crate) profile: Option<ProfileHandle>,
    pub(crate) limits: Profile,
    pub(crate) asleep: bool,
    pub(crate) held: bool,
}

impl Body {
    /// A solid sphere of mass 1 and radius 0.5, still at the origin.
    pub fn new(kind: BodyKind) -> Self {
        Self {
            kind,
            motion: Motion::IDENTITY,
            mass: 1.0,
            radius: 0.5,
            inertia: None,
            inertia_frame: NO_ROTATION,
            gravity_scale: 1.0,
            locked_axes: LockedAxes::NONE,
            force: [0.0; 3],
            torque: [0.0; 3],
            can_sleep: None,
            can_freeze: true,
            profile: None,
            limits: Profile::new(),
            asleep: false,
            held: false,
        }
    }

    /// A body that the solver moves.
    pub fn dynamic() -> Self {
        Self::new(BodyKind::Dynamic)
    }

    /// A body that the host moves.
    pub fn kinematic() -> Self {
        Self::new(BodyKind::Kinematic)
    }

    /// A static body.
    pub fn fixed() -> Self {
        Self::new(BodyKind::Static)
    }

    properties! {
        /// What moves the body.
        kind, with_kind: BodyKind;
        /// Pose and velocity together.
        motion, with_motion: Motion;
        /// More than zero for a dynamic body.
        mass, with_mass: f32;
        /// Of a sphere about the centre of mass that holds all the body's parts.
        radius, with_radius: f32;
        /// The factor on the world's gravity.
        gravity_scale, with_gravity_scale: f32;
        /// The ways in which the body cannot move.
        locked_axes, with_locked_axes: LockedAxes;
        /// Whether the host can hold the body still while others of its island move; true unless
        /// set. One that it cannot, such as a link of a multibody, falls asleep only with its whole
        /// island, and wakes where another would start checking.
        can_freeze, with_can_freeze: bool;
        /// Limits for this body alone. They replace those of its profile and the world.
        limits, with_limits: Profile;
        /// Whether the body starts asleep. Only adding reads this, and only if the body may sleep.
        asleep, with_asleep: bool;
        /// Whether the body stays [`Pending`](crate::State::Pending), with its links idle, until
        /// [`admit`](crate::Evaluator::admit). Only adding reads this.
        held, with_held: bool;
    }

    vectors! {
        /// The centre of mass.
        position, with_position: [3] => motion.position;
        /// A unit quaternion, `[x, y, z, w]`.
        rotation, with_rotation: [4] => motion.rotation;
        /// The velocity of the centre of mass.
        velocity, with_velocity: [3] => motion.velocity;
        /// Radians a second, in world space.
        angular_velocity, with_angular_velocity: [3] => motion.angular_velocity;
        /// The rotation from the principal axes of inertia to the body's own axes.
        inertia_frame, with_inertia_frame: [4] => inertia_frame;
        /// A lasting force on the centre of mass, in world space, apart from gravity.
        force, with_force: [3] => force;
        /// A lasting torque, in world space.
        torque, with_torque: [3] => torque;
    }

    /// The principal moments of inertia: a solid sphere's unless set. The body cannot turn about
    /// an axis whose moment is zero.
    pub fn inertia(&self) -> [f32; 3] {
        let sphere = (0.4 * self.mass * self.radius * self.radius).min(f32::MAX);
        self.inertia.unwrap_or([sphere; 3])
    }

    /// Sets [`inertia`](Self::inertia).
    #[must_use]
    pub fn with_inertia(mut self, inertia: impl Into<[f32; 3]>) -> Self {
        self.inertia = Some(inertia.into());
        self
    }

    /// The shared profile whose limits replace the world's.
    pub fn profile(&self) -> Option<ProfileHandle> {
        self.profile
    }

    /// Sets [`profile`](Self::profile).
    #[must_use]
    pub fn with_profile(mut self, profile: impl Into<Option<ProfileHandle>>) -> Self {
        self.profile = profile.into();
        self
    }

    /// Whether the body may sleep, or `None` to follow
    /// [`Settings::can_sleep_by_default`](crate::Settings::can_sleep_by_default).
    pub fn can_sleep(&self) -> Option<bool> {
        self.can_sleep
    }

    /// Sets [`can_sleep`](Self::can_sleep).
    #[must_use]
    pub fn with_can_sleep(mut self, can_sleep: impl Into<Option<bool>>) -> Self {
        self.can_sleep = can_sleep.into();
        self
    }

    /// Checks all but the motion, which may hold a bad value that the solver reported.
    pub(crate) fn check(&self) -> Result<()> {
        non_negative("the mass", self.mass)?;
        let has_mass = self.kind != BodyKind::Dynamic || self.mass >= 1.0 / HUGE;
        require(has_mass, "the mass of a dynamic body", self.mass, "above 1e-18")?;
        non_negative("the radius", self.radius)?;
        let inertia = self.inertia();
        let valid = inertia.iter().all(|moment| (0.0..=f32::MAX).contains(moment));
        require(valid, "the inertia", inertia, "finite, and zero or more about each axis")?;
        unit_quaternion("the inertia frame", self.inertia_frame)?;
        finite("the gravity scale", &[self.gravity_scale])?;
        finite("the force", &self.force)?;
        finite("the torque", &self.torque)?;
        self.limits.check()
    }
}
