//! What a report needs to know about a world.

use glam::Vec3;
use islesleep::{BodyHandle, Counts, Evaluator, Event, Explanation, IslandId, State, Survey};
use serde::{Deserialize, Serialize};

/// A shown body's place in a report, which another may take once it is gone.
pub type Slot = u32;

/// A position, then a rotation as `[x, y, z, w]`.
pub type Pose = [f32; 7];

/// A sentence names no more of the links from a body to what keeps it awake.
pub const NAMED_LINKS: usize = 12;

pub const ORIGIN: Pose = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0];

pub fn pose([x, y, z]: [f32; 3], [i, j, k, w]: [f32; 4]) -> Pose {
    [x, y, z, i, j, k, w]
}

/// How many of the worst blockers a report ranks.
pub const RANKED: usize = 8;

/// A world that can be filmed.
pub trait Subject {
    /// Asked after every step.
    fn census(&self) -> Census;
    /// How many of the census's checking and asleep bodies the solver still simulates.
    fn unfrozen(&self) -> [usize; 2] {
        [0; 2]
    }
    /// The last step's changes of state, each wake with the other body in it. Asked after every step.
    fn events(&self) -> anyhow::Result<Vec<(Event, Option<BodyHandle>)>>;
    /// Every body, of any kind. Asked once a frame.
    fn sightings(&self) -> anyhow::Result<Vec<Sighting>>;
    /// The key of one of the evaluator's bodies, while it exists.
    fn key(&self, body: BodyHandle) -> Option<u64>;
    fn name(&self, key: u64) -> String;
    /// Asked when a body is first shown, and when its radius changes.
    fn parts(&self, body: &Sighting) -> Vec<Part>;
    /// Why each of these bodies is in its state.
    fn explain(&self, keys: &[u64]) -> anyhow::Result<Vec<Answer<Explanation>>>;
    /// What keeps the world awake.
    fn survey(&self) -> anyhow::Result<Answer<Survey>>;
    /// The picture's up is away from this.
    fn gravity(&self) -> [f32; 3];
    fn length_unit(&self) -> &'static str {
        "m"
    }
}

pub enum Answer<T> {
    Ours(T),
    /// What can be said when no evaluator decides.
    Plain(String),
}

/// [`Subject::events`] for an evaluator.
pub fn events_of(evaluator: &Evaluator) -> anyhow::Result<Vec<(Event, Option<BodyHandle>)>> {
    let events = evaluator.events().iter().filter(|event| evaluator.state(event.body()).is_ok());
    let woken: Vec<_> = events.clone().filter(|event| event.woke()).map(Event::body).collect();
    let mut wakers = evaluator.explain_all(&woken, 0)?.map(|why| why.woken_by);
    Ok(events.map(|&event| (event, event.woke().then(|| wakers.next()?).flatten())).collect())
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
    /// Checking or asleep for the evaluator, and still simulated by the solver.
    Unfrozen,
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
    /// As text, since a browser's numbers have too few bits.
    pub key: String,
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

pub fn up(subject: &impl Subject) -> [f32; 3] {
    (-Vec3::from(subject.gravity())).normalize_or(Vec3::Y).into()
}
