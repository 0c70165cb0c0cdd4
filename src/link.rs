//! How a host describes a contact or a joint, and the load that it carries.

use glam::Vec3;

use crate::builder::properties;
use crate::names::named_enum;
use crate::numbers::{finite, non_negative, require};
use crate::{BodyHandle, Result};

named_enum! {
    /// What connects two bodies.
    #[non_exhaustive]
    LinkKind, "link kind" {
        /// They touch.
        Contact = "contact",
        /// They are constrained to each other.
        Joint = "joint",
        /// They overlap. This joins nothing and wakes nothing.
        Sensor = "sensor",
    }
}

/// The directions, in world space, in which a joint gives way.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum FreeAxes {
    /// It holds in every direction.
    #[default]
    None,
    /// It gives way along this axis only, as a slider or a hinge does.
    Along([f32; 3]),
    /// It holds along this axis only.
    AllBut([f32; 3]),
    /// It holds in no direction.
    All,
}

impl FreeAxes {
    pub(crate) fn axis(self) -> Option<[f32; 3]> {
        match self {
            Self::Along(axis) | Self::AllBut(axis) => Some(axis),
            Self::None | Self::All => None,
        }
    }
}

/// What a link exerts on its body `a`, and how it can take up more. Body `b` gets the opposite.
/// Only [`Policy::Frontier`](crate::Policy::Frontier) reads loads. All is in world space.
///
/// A contact is one point. Give a face one link for each corner, or it cannot take up torque.
///
/// ```
/// use islesleep::Load;
///
/// let corner = Load::new()
///     .with_force([0.0, 2.45, 0.0])
///     .with_point([0.5, 0.0, 0.5])
///     .with_normal([0.0, 1.0, 0.0])
///     .with_friction(0.6);
/// assert_eq!(corner.friction(), 0.6);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Load {
    pub(crate) force: Option<[f32; 3]>,
    pub(crate) torque: [f32; 3],
    pub(crate) point: Option<[f32; 3]>,
    pub(crate) normal: Option<[f32; 3]>,
    pub(crate) friction: f32,
    pub(crate) free_linear: FreeAxes,
    pub(crate) free_angular: FreeAxes,
    pub(crate) breaking_force: f32,
    pub(crate) breaking_torque: f32,
}

macro_rules! optional_vectors {
    ($($(#[$meta:meta])* $field:ident, $with:ident;)+) => {$(
        $(#[$meta])*
        pub fn $field(&self) -> Option<[f32; 3]> {
            self.$field
        }

        #[doc = concat!("Sets [`", stringify!($field), "`](Self::", stringify!($field), ").")]
        #[must_use]
        pub fn $with(mut self, $field: impl Into<[f32; 3]>) -> Self {
            self.$field = Some($field.into());
            self
        }
    )+};
}

impl Load {
    pub(crate) const UNKNOWN: Self = Self {
        force: None,
        torque: [0.0; 3],
        point: None,
        normal: None,
        friction: 0.0,
        free_linear: FreeAxes::None,
        free_angular: FreeAxes::None,
        breaking_force: 0.0,
        breaking_torque: 0.0,
    };

    /// A load of which nothing is known.
    pub fn new() -> Self {
        Self::UNKNOWN
    }

    optional_vectors! {
        /// The force on `a`, friction included. If it is unknown, and the link is a joint or has
        /// no normal, the link is taken to exert whatever balanced its bodies when they froze.
        force, with_force;
        /// Where the force acts. Without it, the force acts on each body's centre of mass.
        point, with_point;
        /// The direction in which a contact pushes `a`; the force's direction unless set. A normal
        /// that opposes the force is turned round, since contacts only push.
        normal, with_normal;
    }

    crate::builder::vectors! {
        /// The torque on `a` about the point.
        torque, with_torque: [3] => torque;
    }

    properties! {
        /// A contact's coefficient of friction; zero unless set.
        friction, with_friction: f32;
        /// Where a joint lets its bodies slide.
        free_linear, with_free_linear: FreeAxes;
        /// Where a joint lets its bodies turn.
        free_angular, with_free_angular: FreeAxes;
        /// The force at which the host breaks a joint, or zero if it never does. A frozen joint then wakes
        /// its bodies before it gets there, so that the host's solver sees the load.
        breaking_force, with_breaking_force: f32;
        /// The same for its torque.
        breaking_torque, with_breaking_torque: f32;
    }

    pub(crate) fn strengths(&self) -> [f32; 2] {
        [self.breaking_force, self.breaking_torque]
    }

    pub(crate) fn may_break(&self) -> bool {
        self.strengths().iter().any(|&it| it >= f32::MIN_POSITIVE)
    }

    /// The same load as `b` gets it.
    pub(crate) fn reversed(self) -> Self {
        let negated = |vector: [f32; 3]| vector.map(|c| -c);
        Self {
            force: self.force.map(negated),
            torque: negated(self.torque),
            normal: self.normal.map(negated),
            ..self
        }
    }

    /// Whether the link stands in for the force that balances its bodies.
    pub(crate) fn is_unknown(&self, kind: LinkKind) -> bool {
        self.force.is_none() && (kind == LinkKind::Joint || self.normal.is_none())
    }

    /// A contact's normal, the way in which it pushes `a`.
    pub(crate) fn pushing_normal(&self) -> Option<Vec3> {
        let normal = Vec3::from(self.normal.filter(|&normal| normal != [0.0; 3])?);
        let is_opposed = normal.dot(self.force.unwrap_or_default().into()) < 0.0;
        Some(if is_opposed { -normal } else { normal })
    }

    /// Whether a contact has a direction in which it can take up load.
    pub(crate) fn bears(&self) -> bool {
        self.normal.or(self.force).unwrap_or_default() != [0.0; 3]
    }

    /// Checks all that the solver does not produce.
    pub(crate) fn check_shape(&self) -> Result<()> {
        non_negative("the friction", self.friction)?;
        non_negative("the breaking force", self.breaking_force)?;
        non_negative("the breaking torque", self.breaking_torque)?;
        for axis in [self.free_linear, self.free_angular].into_iter().filter_map(FreeAxes::axis) {
            finite("a free axis", &axis)?;
            require(axis != [0.0; 3], "a free axis", axis, "longer than zero")?;
        }
        Ok(())
    }

    pub(crate) fn check(&self) -> Result<()> {
        finite("the link's force", &self.force.unwrap_or_default())?;
        finite("the link's torque", &self.torque)?;
        finite("the link's point", &self.point.unwrap_or_default())?;
        finite("the link's normal", &self.normal.unwrap_or_default())?;
        self.check_shape()
    }
}

/// A touching contact or a joint between two bodies. A pair may have several.
///
/// A link stays until the host removes it. Hosts stop reporting contacts between sleepers, and
/// that silence must not remove them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    pub(crate) a: BodyHandle,
    pub(crate) b: BodyHandle,
    pub(crate) kind: LinkKind,
    pub(crate) driven: bool,
    pub(crate) together: bool,
    pub(crate) load: Load,
    pub(crate) closing_speed: Option<f32>,
}

impl Link {
    /// A link with no known load.
    pub fn new(kind: LinkKind, a: BodyHandle, b: BodyHandle) -> Self {
        Self { a, b, kind, driven: false, together: false, load: Load::new(), closing_speed: None }
    }

    /// `a` touches `b`.
    pub fn contact(a: BodyHandle, b: BodyHandle) -> Self {
        Self::new(LinkKind::Contact, a, b)
    }

    /// `a` is constrained to `b`.
    pub fn joint(a: BodyHandle, b: BodyHandle) -> Self {
        Self::new(LinkKind::Joint, a, b)
    }

    /// `a` overlaps `b`, which has no effect on sleep.
    pub fn sensor(a: BodyHandle, b: BodyHandle) -> Self {
        Self::new(LinkKind::Sensor, a, b)
    }

    /// The body that the load acts on.
    pub fn a(&self) -> BodyHandle {
        self.a
    }

    /// The body that gets the opposite of the load.
    pub fn b(&self) -> BodyHandle {
        self.b
    }

    properties! {
        /// What connects the bodies.
        kind, with_kind: LinkKind;
        /// Whether this is a motor, servo or mover that is trying to move. Its ends must then rest
        /// strictly.
        driven, with_driven: bool;
        /// Whether the ends stop and start being simulated only together under `frontier`. Use it
        /// for a joint whose load the host cannot measure.
        together, with_together: bool;
        /// What the link exerts on `a`.
        load, with_load: Load;
    }

    /// How fast a new contact closes, which decides how much it wakes. Unless set, it comes
    /// from the bodies' last known velocities. Only adding reads this.
    pub fn closing_speed(&self) -> Option<f32> {
        self.closing_speed
    }

    /// Sets [`closing_speed`](Self::closing_speed).
    #[must_use]
    pub fn with_closing_speed(mut self, speed: f32) -> Self {
        self.closing_speed = Some(speed);
        self
    }

    pub(crate) fn check(&self) -> Result<()> {
        finite("the closing speed", &[self.closing_speed.unwrap_or_default()])?;
        self.load.check()
    }
}
