//! The worlds that a device evaluator is timed on. None has a solver: each is a sequence of frames.

use std::sync::OnceLock;

use clap::ValueEnum;
use islesleep::{Body, Evaluator, Link, Motion, Policy};
use rapier3d::prelude::{ColliderHandle, RigidBodyHandle};
use serde::Serialize;

use crate::scenes::{self, Simulation, Sleep};

/// The bodies of a small pile.
const PILE: u32 = 100;
/// Far above every limit on speed.
const FAST: [f32; 3] = [1.0, 0.0, 0.0];

#[derive(Clone, Copy, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum World {
    /// Piles of 5 × 5 × 4, in which every body is fast.
    Fast,
    /// The same, with one fast body in each.
    Held,
    /// A single pile of 20 layers, with one fast body.
    OnePile,
    /// Every other pile is fast, and the rest sleep.
    Half,
    /// One pile is fast, and the rest sleep.
    Hundred,
    /// Worlds of ten stacked bodies, every other of which is fast.
    Worlds,
    /// Copies of a recorded Rapier level, with the bodies numbered at random.
    Churn,
    /// A heap of grains that may not sleep, with its solver.
    Grains,
}

impl World {
    /// All but `Grains`, each under the policies that make it what it says.
    pub fn without_solver() -> impl Iterator<Item = (Self, Policy)> + Clone {
        let worlds = Self::value_variants().iter().filter(|&&world| world != Self::Grains);
        let all = worlds.flat_map(|&world| Policy::ALL.iter().map(move |&policy| (world, policy)));
        all.filter(|it| !matches!(it, (Self::Held | Self::OnePile, Policy::Frontier)))
    }

    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}

/// What a host has in its buffers for one step. The ground's index is after those of the bodies.
#[derive(Default)]
pub struct Frame {
    pub motions: Vec<Motion>,
    pub pairs: Vec<[u32; 2]>,
    pub forces: Vec<[f32; 3]>,
}

/// Piles of touching spheres. Each has a contact to its three lower neighbours, or to the ground.
#[derive(Clone, Copy)]
pub struct Piles {
    pub world: World,
    pub bodies: u32,
}

impl Piles {
    /// The bodies along a side of one pile, and in all of it.
    fn shape(self) -> (u32, u32) {
        match self.world {
            World::OnePile => ((self.bodies / 20).isqrt().max(1), self.bodies),
            World::Worlds => (1, 10),
            _ => (5, PILE),
        }
    }

    /// The world of a body, and how many there are.
    pub fn home(self, body: u32) -> (u32, u32) {
        let size = if self.world == World::Worlds { self.shape().1 } else { self.bodies };
        (body / size, self.bodies.div_ceil(size))
    }

    pub fn is_awake(self, body: u32) -> bool {
        let pile = body / self.shape().1;
        match self.world {
            World::Half | World::Worlds => pile.is_multiple_of(2),
            World::Hundred => pile == 0,
            _ => true,
        }
    }

    fn motion(self, body: u32) -> Motion {
        let (side, size) = self.shape();
        let (pile, place, row) = (body / size, body % size, (self.bodies / size).isqrt() + 1);
        let position = [
            ((side + 2) * (pile % row) + place % side) as f32,
            (place / (side * side)) as f32 + 0.5,
            ((side + 2) * (pile / row) + place / side % side) as f32,
        ];
        let is_fast = match self.world {
            World::Held | World::OnePile => place == 0,
            _ => self.is_awake(body),
        };
        Motion { velocity: if is_fast { FAST } else { [0.0; 3] }, ..Motion::at(position) }
    }

    fn contacts(self, body: u32) -> impl Iterator<Item = [u32; 2]> {
        let (side, size) = self.shape();
        let (place, layer) = (body % size, side * side);
        let below = if place >= layer { body - layer } else { self.bodies };
        let beside =
            [(place % side > 0).then(|| body - 1), (place / side % side > 0).then(|| body - side)];
        beside.into_iter().flatten().chain([below]).map(move |other| [body, other])
    }

    /// With the contacts of these bodies.
    pub fn frame(self, is_listed: impl Fn(u32) -> bool) -> Frame {
        let listed = (0..self.bodies).filter(|&body| is_listed(body));
        let pairs: Vec<_> = listed.flat_map(|body| self.contacts(body)).collect();
        Frame {
            motions: (0..self.bodies).map(|body| self.motion(body)).collect(),
            forces: vec![[0.0, 9.81, 0.0]; pairs.len()],
            pairs,
        }
    }

    /// Adds them to an `Evaluator`.
    pub fn evaluator(self, mut sleep: Evaluator) -> islesleep::Result<Evaluator> {
        let dynamic = |body| Body::dynamic().with_motion(self.motion(body));
        let bodies = (0..self.bodies).map(dynamic).chain([Body::fixed()]);
        let handles =
            bodies.map(|body| sleep.add_body(&body)).collect::<islesleep::Result<Vec<_>>>()?;
        for [a, b] in (0..self.bodies).flat_map(|body| self.contacts(body)) {
            sleep.add_link(&Link::contact(handles[a as usize], handles[b as usize]), true)?;
        }
        Ok(sleep)
    }
}

/// Copies of the level `rain`, as its heap forms. Each is at another point of the recording.
pub struct Churn {
    /// The index of each body, copy by copy.
    numbers: Vec<u32>,
}

impl Churn {
    const STEPS: std::ops::Range<u64> = 120..360;

    pub fn new(bodies: u32) -> Self {
        let mut numbers: Vec<u32> = (0..bodies).collect();
        fastrand::Rng::with_seed(1).shuffle(&mut numbers);
        Self { numbers }
    }

    fn recording() -> &'static [Frame] {
        static FRAMES: OnceLock<Vec<Frame>> = OnceLock::new();
        FRAMES.get_or_init(|| {
            let rain = scenes::find("rain").expect("it is a scene");
            let mut level = Simulation::new(rain, None, Sleep::Off);
            let frames = (0..Self::STEPS.end).map(|_| {
                level.step().expect("only an evaluator can fail");
                frame_of(&level)
            });
            frames.skip(Self::STEPS.start as usize).collect()
        })
    }

    /// The most contacts that a frame can have.
    pub fn room(&self) -> u32 {
        let frames = Self::recording();
        let most = frames.iter().map(|frame| frame.pairs.len()).max().unwrap_or(0);
        (most * self.numbers.len().div_ceil(frames[0].motions.len())) as u32
    }

    pub fn frame(&self, step: usize) -> Frame {
        let (frames, ground) = (Self::recording(), self.numbers.len() as u32);
        let size = frames[0].motions.len();
        let mut all =
            Frame { motions: vec![Motion::default(); self.numbers.len()], ..Frame::default() };
        for (copy, numbers) in self.numbers.chunks(size).enumerate() {
            let frame = &frames[(step + 97 * copy) % frames.len()];
            for (&number, &motion) in numbers.iter().zip(&frame.motions) {
                all.motions[number as usize] = motion;
            }
            // The last copy may lack some bodies.
            let number = |end: u32| {
                numbers.get(end as usize).copied().or((end as usize == size).then_some(ground))
            };
            for (&[first, second], &force) in frame.pairs.iter().zip(&frame.forces) {
                if let Some(pair) = number(first).zip(number(second)) {
                    all.pairs.push(pair.into());
                    all.forces.push(force);
                }
            }
        }
        all
    }
}

fn frame_of(level: &Simulation) -> Frame {
    let (world, bodies) = (level.world(), level.dynamic_bodies());
    let motion = |&body: &RigidBodyHandle| {
        let it = &world.bodies[body];
        Motion {
            position: it.translation().into(),
            rotation: it.position().rotation.into(),
            velocity: it.linvel().into(),
            angular_velocity: it.angvel().into(),
        }
    };
    let index = |collider: ColliderHandle| {
        let parent = world.colliders[collider].parent();
        bodies.iter().position(|&body| Some(body) == parent).unwrap_or(bodies.len()) as u32
    };
    let touching = world.narrow_phase.contact_pairs().filter(|pair| pair.has_any_active_contact());
    let (pairs, forces) = touching
        .map(|pair| {
            let force = -pair.total_impulse() / world.integration_parameters.dt;
            ([pair.collider1, pair.collider2].map(index), force.to_array())
        })
        .unzip();
    Frame { motions: bodies.iter().map(motion).collect(), pairs, forces }
}
