//! A body, as a scene describes it and as the shaders keep it.

use bytemuck::{Pod, Zeroable};
use glam::{Quat, Vec3};

use crate::numbers::{finite, non_negative, require, unit_quaternion};
use crate::{BodyKind, Result};

/// The world of a body that those of all worlds can touch, such as a floor.
pub const EVERY_WORLD: u32 = u32::MAX;
/// As a step: one that does not come.
pub const NEVER: u32 = u32::MAX;

pub(super) const ABSENT: u32 = 0;
pub(super) const DYNAMIC: u32 = 1;
pub(super) const KINEMATIC: u32 = 2;
pub(super) const STATIC: u32 = 3;
pub(super) const CUBOID: u32 = 0;
pub(super) const SPHERE: u32 = 1;

/// A solid cuboid or sphere. Unless set, it is dynamic, of 1 kg, with a friction of 0.5, in world 0.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Body {
    /// Its centre.
    pub position: [f32; 3],
    /// Bodies of different worlds never touch.
    pub world: u32,
    /// That of its centre.
    pub velocity: [f32; 3],
    pub(super) kind: u32,
    /// Its angular velocity.
    pub spin: [f32; 3],
    pub(super) stamp: u32,
    /// A unit quaternion, as `xyzw`.
    pub rotation: [f32; 4],
    pub(super) half_extents: [f32; 3],
    pub(super) radius: f32,
    pub(super) inertia: [f32; 3],
    pub(super) mass: f32,
    pub(super) force: [f32; 3],
    pub(super) drag: f32,
    pub(super) shape: u32,
    pub(super) friction: f32,
    pub(super) rolling_friction: f32,
    pub(super) stroke: u32,
}

impl Body {
    /// A cuboid that reaches so far from its centre along each of its axes.
    pub fn cuboid(half_extents: impl Into<[f32; 3]>) -> Self {
        let half_extents = half_extents.into();
        Self::new(CUBOID, half_extents, Vec3::from(half_extents).length())
    }

    /// A sphere.
    pub fn sphere(radius: f32) -> Self {
        Self::new(SPHERE, [radius; 3], radius)
    }

    fn new(shape: u32, half_extents: [f32; 3], radius: f32) -> Self {
        let (kind, rotation) = (DYNAMIC, Quat::IDENTITY.to_array());
        let plain = Self { kind, rotation, friction: 0.5, stroke: NEVER, ..Self::zeroed() };
        Self { shape, half_extents, radius, ..plain }.with_mass(1.0)
    }

    /// Makes it static.
    #[must_use]
    pub fn fixed(self) -> Self {
        Self { kind: STATIC, ..self }
    }

    /// Makes it kinematic: it keeps its velocity and spin whatever it meets, and reverses both after
    /// each `stroke` steps, or [`NEVER`].
    #[must_use]
    pub fn kinematic(self, stroke: u32) -> Self {
        Self { kind: KINEMATIC, stroke, ..self }
    }

    /// Sets the position.
    #[must_use]
    pub fn at(self, position: impl Into<[f32; 3]>) -> Self {
        Self { position: position.into(), ..self }
    }

    /// Sets the rotation.
    #[must_use]
    pub fn with_rotation(self, rotation: impl Into<[f32; 4]>) -> Self {
        Self { rotation: rotation.into(), ..self }
    }

    /// Sets the velocity.
    #[must_use]
    pub fn with_velocity(self, velocity: impl Into<[f32; 3]>) -> Self {
        Self { velocity: velocity.into(), ..self }
    }

    /// Sets the angular velocity.
    #[must_use]
    pub fn with_spin(self, spin: impl Into<[f32; 3]>) -> Self {
        Self { spin: spin.into(), ..self }
    }

    /// Sets the world.
    #[must_use]
    pub fn in_world(self, world: u32) -> Self {
        Self { world, ..self }
    }

    /// Sets the mass, and with it the inertia.
    #[must_use]
    pub fn with_mass(self, mass: f32) -> Self {
        let squares = Vec3::from(self.half_extents) * Vec3::from(self.half_extents);
        let share = if self.is_sphere() { 1.0 / 5.0 } else { 1.0 / 3.0 };
        let [x, y, z] = (mass * share * squares).to_array();
        Self { mass, inertia: [y + z, z + x, x + y], ..self }
    }

    /// Sets the mass from a density in kg/m³.
    #[must_use]
    pub fn with_density(self, density: f32) -> Self {
        let fill = if self.is_sphere() { std::f32::consts::FRAC_PI_6 } else { 1.0 };
        self.with_mass(density * fill * 8.0 * self.half_extents.iter().product::<f32>())
    }

    /// Sets the coefficient of friction. A contact has the geometric mean of its bodies'.
    #[must_use]
    pub fn with_friction(self, friction: f32) -> Self {
        Self { friction, ..self }
    }

    /// For a sphere: the most torque against rolling, over its radius and the force that presses it.
    #[must_use]
    pub fn with_rolling_friction(self, rolling_friction: f32) -> Self {
        Self { rolling_friction, ..self }
    }

    /// The part of its velocity and spin that it loses in a second, as a rate.
    #[must_use]
    pub fn with_drag(self, drag: f32) -> Self {
        Self { drag, ..self }
    }

    /// A lasting force on its centre.
    #[must_use]
    pub fn with_force(self, force: impl Into<[f32; 3]>) -> Self {
        Self { force: force.into(), ..self }
    }

    /// What moves it, or `None` while it is not there.
    pub fn kind(&self) -> Option<BodyKind> {
        match self.kind {
            DYNAMIC => Some(BodyKind::Dynamic),
            KINEMATIC => Some(BodyKind::Kinematic),
            STATIC => Some(BodyKind::Static),
            _ => None,
        }
    }

    /// Whether it is a sphere.
    pub fn is_sphere(&self) -> bool {
        self.shape == SPHERE
    }

    /// How far it reaches along each of its axes.
    pub fn half_extents(&self) -> [f32; 3] {
        self.half_extents
    }

    /// That of its bounding sphere.
    pub fn radius(&self) -> f32 {
        self.radius
    }

    /// Its mass.
    pub fn mass(&self) -> f32 {
        self.mass
    }

    /// The body as the shaders may take it.
    pub(super) fn checked(mut self) -> Result<Self> {
        require(self.kind().is_some(), "a body's kind", "none", "that of a body which is there")?;
        finite("a body's position", &self.position)?;
        finite("a body's velocity", &self.velocity)?;
        finite("a body's spin", &self.spin)?;
        finite("a body's force", &self.force)?;
        unit_quaternion("a body's rotation", self.rotation)?;
        let has_size = self.half_extents.iter().all(|half| (1e-4..=1e5).contains(half));
        require(has_size, "a body's half size", self.half_extents, "from 1e-4 to 1e5")?;
        require(
            (1e-9..=1e12).contains(&self.mass),
            "a body's mass",
            self.mass,
            "from 1e-9 to 1e12",
        )?;
        non_negative("a body's friction", self.friction)?;
        non_negative("a body's rolling friction", self.rolling_friction)?;
        non_negative("a body's drag", self.drag)?;
        require(self.stroke > 0, "a kinematic body's stroke", self.stroke, "one step or more")?;
        self.rotation = Quat::from_array(self.rotation).normalize().to_array();
        if self.kind == STATIC {
            (self.velocity, self.spin) = ([0.0; 3], [0.0; 3]);
        }
        Ok(self)
    }
}
