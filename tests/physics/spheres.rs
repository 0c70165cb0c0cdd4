//! Spheres that do not roll, under gravity, with friction and sequential impulses.

use std::collections::BTreeMap;

use glam::Vec3;
use islesleep::{BodyHandle, Load, Motion};

pub const RADIUS: f32 = 0.5;
/// Spheres this near each other touch.
const SKIN: f32 = 0.002;
const FRICTION: f32 = 1.0;

#[derive(Clone, Copy)]
pub struct Sphere {
    pub position: Vec3,
    pub velocity: Vec3,
    /// Zero for a static sphere.
    pub mass: f32,
    /// A sled keeps this velocity, whatever pushes on it.
    pub drive: Option<Vec3>,
}

impl Sphere {
    pub fn motion(&self) -> Motion {
        Motion { velocity: self.velocity.into(), ..Motion::at(self.position) }
    }
}

/// The later handle first.
pub type Pair = [BodyHandle; 2];

pub struct Spheres {
    /// The plane at height zero. It is the first body, and so the second of its pairs.
    pub floor: BodyHandle,
    pub all: BTreeMap<BodyHandle, Sphere>,
    /// On the first body of each pair, from the last solve that had the pair.
    forces: BTreeMap<Pair, Vec3>,
}

impl Spheres {
    pub fn new(floor: BodyHandle) -> Self {
        Self { floor, all: BTreeMap::new(), forces: BTreeMap::new() }
    }

    /// The gap, and the direction in which the first body is pushed.
    pub fn gap(&self, [a, b]: Pair) -> (f32, Vec3) {
        let at = self.all[&a].position;
        self.all.get(&b).map_or((at.y - RADIUS, Vec3::Y), |other| {
            (
                at.distance(other.position) - 2.0 * RADIUS,
                (at - other.position).normalize_or(Vec3::Y),
            )
        })
    }

    pub fn pairs_within(&self, reach: f32) -> Vec<Pair> {
        let earlier =
            |a| self.all.range(..a).map(|(&b, _)| b).chain([self.floor]).map(move |b| [a, b]);
        self.all.keys().flat_map(|&a| earlier(a)).filter(|&pair| self.gap(pair).0 < reach).collect()
    }

    pub fn touching(&self) -> Vec<Pair> {
        self.pairs_within(SKIN)
    }

    pub fn load(&self, pair: Pair) -> Load {
        let force = self.forces.get(&pair).copied().unwrap_or_default();
        Load::new().with_force(force).with_normal(self.gap(pair).1).with_friction(FRICTION)
    }

    /// Moves the active spheres. To them the others are immovable.
    pub fn solve(&mut self, active: &[BodyHandle], gravity: Vec3, dt: f32) {
        let mut moving = BTreeMap::new();
        for body in active {
            let Sphere { velocity, mass, drive, .. } = self.all[body];
            moving
                .insert(*body, drive.map_or((velocity + gravity * dt, 1.0 / mass), |it| (it, 0.0)));
        }
        let mobility = |pair: &Pair| {
            pair.iter().filter_map(|body| moving.get(body)).map(|it| it.1).sum::<f32>()
        };
        let mut contacts = Vec::new();
        for pair in self.pairs_within(0.3).into_iter().filter(|pair| mobility(pair) > 0.0) {
            let warm_start = self.forces.get(&pair).copied().unwrap_or_default() * dt;
            contacts.push((pair, self.gap(pair), mobility(&pair), Vec3::ZERO, warm_start));
        }
        for round in 0..30 {
            for (pair, (gap, normal), mobility, impulse, warm_start) in &mut contacts {
                let [a, b] = pair.map(|body| moving.get(&body).map_or(Vec3::ZERO, |it| it.0));
                // A gap may close within the step, and an overlap opens gently.
                let slip = a - b + *normal * (*gap / dt).max(-0.02);
                let wanted = *impulse - slip / *mobility;
                let push = wanted.dot(*normal).max(0.0);
                let new =
                    *normal * push + wanted.reject_from(*normal).clamp_length_max(FRICTION * push);
                let new = if round == 0 { *warm_start } else { new };
                for (body, sign) in pair.iter().zip([1.0, -1.0]) {
                    moving.entry(*body).and_modify(|it| it.0 += sign * it.1 * (new - *impulse));
                }
                *impulse = new;
            }
        }
        self.forces.extend(contacts.into_iter().map(|(pair, .., impulse, _)| (pair, impulse / dt)));
        for (body, (velocity, _)) in moving {
            self.all.entry(body).and_modify(|sphere| {
                (sphere.position, sphere.velocity) = (sphere.position + velocity * dt, velocity);
            });
        }
    }
}
