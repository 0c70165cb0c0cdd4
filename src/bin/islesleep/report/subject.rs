//! What a report needs to know about a world.

use glam::Vec3;
use islesleep::{BodyHandle, BodyKind, Counts, Evaluator, IslandId, State};
use serde::{Deserialize, Serialize};

/// A position, then a rotation as `[x, y, z, w]`.
pub type Pose = [f32; 7];

/// A sentence names no more of the links from a body to what keeps it awake.
pub const NAMED_LINKS: usize = 12;

pub const ORIGIN: Pose = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0];

pub fn pose([x, y, z]: [f32; 3], [i, j, k, w]: [f32; 4]) -> Pose {
    [x, y, z, i, j, k, w]
}

/// A world that can be filmed.
pub trait Subject {
    /// Asked after every step.
    fn census(&self) -> Census;
    /// Every body, of any kind. Asked once a frame.
    fn sightings(&self) -> anyhow::Result<Vec<Sighting>>;
    /// Asked when a body is first shown, and when its radius changes.
    fn look(&self, body: &Sighting) -> Look;
    /// Why each of these bodies is in its state.
    fn reasons(&self, bodies: &[u64]) -> anyhow::Result<Vec<String>>;
    /// The picture's up is away from this.
    fn gravity(&self) -> [f32; 3];
}

/// How many dynamic bodies are in each state.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Census {
    pub pending: usize,
    pub awake: usize,
    pub checking: usize,
    pub asleep: usize,
}

impl From<Counts> for Census {
    fn from(Counts { pending, awake, checking, asleep, .. }: Counts) -> Self {
        Self { pending, awake, checking, asleep }
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Static,
    Kinematic,
    #[serde(untagged)]
    Dynamic(State),
}

pub struct Sighting {
    /// Names the body for as long as it exists, and no other afterwards.
    pub key: u64,
    pub role: Role,
    pub pose: Pose,
    pub radius: f32,
    pub island: Option<IslandId>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Look {
    pub name: String,
    pub parts: Vec<Part>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub solid: Solid,
    /// Half its size along each of its own axes.
    pub half: [f32; 3],
    /// In the body's frame.
    pub pose: Pose,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Solid {
    Box,
    Ball,
    /// Along y.
    Cylinder,
    /// A bounding sphere, which stands in for a shape that is not known.
    Bounds,
}

/// An evaluator on its own, which knows each body only by its bounding sphere.
pub struct Spheres<'a, F> {
    pub evaluator: &'a Evaluator,
    pub name: F,
}

impl<F: Fn(BodyHandle) -> String> Subject for Spheres<'_, F> {
    fn census(&self) -> Census {
        self.evaluator.counts().into()
    }

    fn sightings(&self) -> anyhow::Result<Vec<Sighting>> {
        let sighting = |handle: BodyHandle| {
            let body = self.evaluator.body(handle)?;
            let role = match body.kind() {
                BodyKind::Dynamic => Role::Dynamic(self.evaluator.state(handle)?),
                BodyKind::Kinematic => Role::Kinematic,
                BodyKind::Static => Role::Static,
            };
            let pose = pose(body.motion().position, body.motion().rotation);
            let island = self.evaluator.island_of(handle)?;
            Ok(Sighting { key: handle.to_bits(), role, pose, radius: body.radius(), island })
        };
        self.evaluator.bodies().map(sighting).collect()
    }

    fn look(&self, body: &Sighting) -> Look {
        // A point mass must still be large enough to see and to click.
        let dot = 0.05 / self.evaluator.settings().length_unit();
        let radius = if body.radius > 0.0 { body.radius } else { dot };
        let sphere = Part { solid: Solid::Bounds, half: [radius; 3], pose: ORIGIN };
        Look { name: (self.name)(BodyHandle::from_bits(body.key)), parts: vec![sphere] }
    }

    fn reasons(&self, keys: &[u64]) -> anyhow::Result<Vec<String>> {
        let bodies: Vec<_> = keys.iter().copied().map(BodyHandle::from_bits).collect();
        Ok(self
            .evaluator
            .explain_briefly(&bodies, NAMED_LINKS)?
            .map(|why| why.describe(&self.name))
            .collect())
    }

    fn gravity(&self) -> [f32; 3] {
        self.evaluator.settings().gravity()
    }
}

pub fn up(subject: &impl Subject) -> [f32; 3] {
    (-Vec3::from(subject.gravity())).normalize_or(Vec3::Y).into()
}
