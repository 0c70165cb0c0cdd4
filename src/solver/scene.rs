//! What there is to simulate, and when each body comes and goes.

use std::collections::BTreeMap;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::body::STATIC;
use super::{Body, EVERY_WORLD, Joint, NEVER};
use crate::numbers::{finite, require};
use crate::{MAX_BODIES, MAX_LINKS, Result};

/// A body that reaches more cells of the grid than this is large, and is not filed by cells.
pub(super) const MOST_CELLS: u32 = 256;
/// As many as a device evaluator takes.
const MOST_WORLDS: u32 = 1 << 21;

/// Bodies, joints and a timetable. Steps count from 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Scene {
    /// 9.81 m/s² down y unless set. Give an evaluator the same.
    pub gravity: [f32; 3],
    /// The length of a step; a 60th of a second unless set.
    pub dt: f32,
    /// In a step. Contacts and joints are the stiffer for more of them. Unless set, it is the least
    /// with which a wall of 20 courses stands.
    pub substeps: u32,
    /// The sizes of the lists, in place of [`usual_room`](Self::usual_room).
    pub room: Option<Room>,
    pub(super) bodies: Vec<Body>,
    pub(super) joints: Vec<Joint>,
    pub(super) lives: Vec<Range<u32>>,
    /// By world: its first restart, and the steps from one to the next.
    episodes: BTreeMap<u32, [u32; 2]>,
}

/// How many entries each of the solver's lists can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Room {
    /// One for each cell of the grid that each body reaches.
    pub grid: u32,
    /// Pairs of bodies whose bounds overlap.
    pub pairs: u32,
    /// Pairs of bodies that touch.
    pub manifolds: u32,
    /// Points of contact, and the empty places among them.
    pub contacts: u32,
}

/// As in `script.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Script {
    pub start: Body,
    pub appears: u32,
    pub vanishes: u32,
    pub restarts: u32,
    pub episode: u32,
    pub request: u32,
    pub is_edited: u32,
    pub due: u32,
    padding: u32,
}

impl Default for Scene {
    fn default() -> Self {
        Self {
            gravity: [0.0, -9.81, 0.0],
            dt: 1.0 / 60.0,
            substeps: 6,
            room: None,
            bodies: Vec::new(),
            joints: Vec::new(),
            lives: Vec::new(),
            episodes: BTreeMap::new(),
        }
    }
}

impl Scene {
    /// An empty one.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a body that is there from the first step, and gives its index.
    pub fn add(&mut self, body: Body) -> u32 {
        self.add_during(body, 1..NEVER)
    }

    /// Adds a body that appears as the first of these steps begins, and is gone after the last.
    /// `NEVER..NEVER` keeps an index for [`Solver::place`](super::Solver::place).
    pub fn add_during(&mut self, body: Body, steps: Range<u32>) -> u32 {
        self.bodies.push(body);
        self.lives.push(steps);
        self.bodies.len() as u32 - 1
    }

    /// Adds a joint, and gives its index. It holds while both its bodies are there.
    pub fn join(&mut self, joint: Joint) -> u32 {
        self.joints.push(joint);
        self.joints.len() as u32 - 1
    }

    /// Begins a world again in step `first`, and after each `episode` steps more. Its bodies' steps
    /// count from each beginning.
    pub fn repeat(&mut self, world: u32, first: u32, episode: u32) {
        self.episodes.insert(world, [first, episode]);
    }

    /// The bodies as they start, by index.
    pub fn bodies(&self) -> &[Body] {
        &self.bodies
    }

    /// The steps during which each body is there, by index.
    pub fn lives(&self) -> &[Range<u32>] {
        &self.lives
    }

    /// The joints, by index.
    pub fn joints(&self) -> &[Joint] {
        &self.joints
    }

    /// Enough for walls, stacks and heaps. A [report](super::Report) tells what a scene really needs.
    pub fn usual_room(&self) -> Room {
        // What a small scene may need beyond the averages below.
        const SPARE: u64 = 256;
        let cell = self.cell();
        let cells = |body: &Body| {
            let side = (2.0 * body.radius / cell).ceil() + 1.0;
            (side.powi(3) as u64).min(MOST_CELLS.into())
        };
        let loose = self.bodies.iter().filter(|body| body.kind != STATIC);
        // Heaps have about three pairs for each body. In a full lattice, 13 have bounds that overlap.
        let points = loose.clone().map(|body| if body.is_sphere() { 6 } else { 14 }).sum();
        let [grid, pairs, manifolds, contacts] = [
            self.bodies.iter().map(cells).sum(),
            16 * loose.clone().count() as u64,
            5 * loose.count() as u64,
            points,
        ]
        .map(|need: u64| (need + SPARE).min(MAX_LINKS as u64) as u32);
        Room { grid, pairs, manifolds, contacts }
    }

    pub(super) fn room(&self) -> Room {
        self.room.unwrap_or_else(|| self.usual_room())
    }

    /// The side of a cell. Most bodies then reach no more than two along each axis.
    pub(super) fn cell(&self) -> f32 {
        let loose = self.bodies.iter().filter(|body| body.kind != STATIC);
        let mut radii: Vec<f32> = loose.map(|body| body.radius).collect();
        let middle = radii.len() / 2;
        if radii.is_empty() {
            1.0
        } else {
            3.0 * *radii.select_nth_unstable_by(middle, f32::total_cmp).1
        }
    }

    pub(super) fn worlds(&self) -> u32 {
        let worlds = self.bodies.iter().map(|body| body.world);
        worlds.filter(|&world| world != EVERY_WORLD).max().map_or(1, |last| last + 1)
    }

    pub(super) fn count(&self) -> Result<u32> {
        let count = self.bodies.len();
        let is_counted = (1..=MAX_BODIES).contains(&count);
        require(is_counted, "the number of bodies", count, "from 1 to MAX_BODIES")?;
        Ok(count as u32)
    }

    /// Checks all but the joints.
    pub(super) fn scripts(&self) -> Result<Vec<Script>> {
        self.count()?;
        finite("gravity", &self.gravity)?;
        require((1e-6..=1.0).contains(&self.dt), "dt", self.dt, "from 1e-6 to 1")?;
        let substeps = self.substeps;
        require(
            (1..=256).contains(&substeps),
            "the number of substeps",
            substeps,
            "from 1 to 256",
        )?;
        for (&world, steps) in &self.episodes {
            require(world < MOST_WORLDS, "a world that repeats", world, "below 2,097,152")?;
            require(!steps.contains(&0), "a world's restart and episode", steps, "1 or more")?;
        }
        let script = |(body, life): (&Body, &Range<u32>)| {
            let is_known = body.world < MOST_WORLDS || body.world == EVERY_WORLD;
            require(is_known, "a body's world", body.world, "below 2,097,152, or EVERY_WORLD")?;
            let is_lived = life.start > 0 && (life.start < life.end || life.start == NEVER);
            require(is_lived, "a body's steps", life, "one or more, counted from 1")?;
            let [restarts, episode] = *self.episodes.get(&body.world).unwrap_or(&[NEVER; 2]);
            let (start, appears, vanishes) = (body.checked()?, life.start, life.end);
            Ok(Script { start, appears, vanishes, restarts, episode, ..Script::zeroed() })
        };
        self.bodies.iter().zip(&self.lives).map(script).collect()
    }
}
