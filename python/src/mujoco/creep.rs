//! Tells slow motion from rest, in double precision.
//!
//! The evaluator's limits let a body tremble, and so they let it creep too. Here each body's pose is averaged
//! over five windows that together last one delay, which takes a tremble out. A tree *moves on* if the
//! four velocities between those means pass a floor, are about to, or grow.

use std::collections::VecDeque;

use glam::DVec3;
use islesleep::{Limit, Settings};
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use super::live::{Live, Span, own, write};
use super::motion::{quaternion, vector};
use super::trees::Trees;

const WINDOWS: usize = 5;
/// The coordinates of a pose: three of a position, and four of a rotation.
const POSE: usize = 7;
/// The floor, as a share of the drift limit: 0.1 mm/s by default. Soft friction lets a box on a slope
/// of 1° creep at 0.09 mm/s for ever.
const FLOOR: f64 = 1.0 / 30.0;
/// The same under an actuator's force, which is the evaluator's strict limit.
const DRIVEN_FLOOR: f64 = 1.0 / 100.0;
/// For how many windows an acceleration is followed ahead: 10 s by default.
const HORIZON: i32 = 100;
/// A tremble that the windows do not take out is tried with ones that are this many times as long.
const LONGER: [usize; 2] = [4, 16];
/// Changes of velocity under this share of the floor are rounding.
const ROUNDING: f64 = 1e-8;
/// The same where the solver acts. Within its tolerance, a box at rest wanders at 1 nm/s.
const SOLVER_NOISE: f64 = 1e-4;
/// The least gain of speed in one window that counts as growth.
const GROWTH: f64 = 1.001;
/// A joint's speed times its reach only estimates its bodies' speeds, so it may pass their limit by this much.
const FAST: f64 = 4.0;

/// The evaluator's limits, in metres and seconds.
#[derive(Clone, Copy, Default)]
struct Limits {
    speed: f64,
    drift: f64,
    delay: f64,
    is_strict_when_driven: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Track {
    /// Over the window in progress.
    sums: Vec<f64>,
    samples: usize,
    /// The latest comes first.
    means: VecDeque<Vec<f64>>,
    moves_on: Option<f64>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Creep {
    qpos: Live<f64>,
    qvel: Live<f64>,
    qfrc_actuator: Live<f64>,
    qfrc_constraint: Live<f64>,
    /// For each tree, its part of `qpos` and of `qvel`.
    positions: Vec<Span>,
    dofs: Vec<Span>,
    /// How far a unit of each degree of freedom moves the furthest point that it carries.
    reach: Vec<f64>,
    /// For each tree, its assemblies: the body, the centre of mass in its frame, and the radius.
    assemblies: Vec<Vec<(usize, [f64; 3], f64)>>,
    xpos: Live<f64>,
    xquat: Live<f64>,
    #[pyo3(default, from_py_with = own)]
    limits: Limits,
    #[pyo3(default, from_py_with = own)]
    pub tracks: Vec<Track>,
    /// `qpos` before the step that is being judged.
    #[pyo3(default, from_py_with = own)]
    last_pose: Vec<f64>,
}

impl Creep {
    pub fn start(&mut self, settings: &Settings) {
        let length = |limit| f64::from(settings.limit(limit) * settings.length_unit());
        self.limits = Limits {
            speed: length(Limit::LinearSpeed),
            drift: length(Limit::LinearDrift),
            delay: settings.limit(Limit::Delay).into(),
            is_strict_when_driven: settings.strict_when_driven(),
        };
        self.tracks = vec![Track::default(); self.dofs.len()];
    }

    pub fn is_fast(&self, py: Python, tree: usize) -> bool {
        let dofs = self.dofs[tree].range();
        let mut speeds = self.qvel.cells(py)[dofs.clone()].iter().zip(&self.reach[dofs]);
        !speeds.all(|(speed, reach)| speed.get().abs() * reach <= FAST * self.limits.speed)
    }

    /// Whether a sleeper that is still simulated has left the place where it fell asleep.
    pub fn has_strayed(&self, py: Python, tree: usize) -> bool {
        let rest = self.tracks[tree].means.front().into_iter().flatten();
        let allowed = self.limits.drift * self.limits.delay;
        self.is_fast(py, tree)
            || self
                .pose(py, tree)
                .flatten()
                .zip(rest)
                .any(|(now, rest)| (now - rest).abs() > allowed)
    }

    pub fn remember_pose(&mut self, py: Python) {
        self.qpos.copy_to(py, &mut self.last_pose);
    }

    /// Stops a tree where it was before the last step, which is the pose that MuJoCo's outputs are for.
    pub fn stop(&self, py: Python, tree: usize) {
        let positions = self.positions[tree].range();
        write(&self.qpos.cells(py)[positions.clone()], &self.last_pose[positions]);
        self.qvel.cells(py)[self.dofs[tree].range()].iter().for_each(|speed| speed.set(0.0));
    }

    /// The speed at which a tree moves on, if it does. It is infinite if it grows.
    pub fn moves_on(&self, tree: usize) -> Option<f64> {
        self.tracks[tree].moves_on
    }

    pub fn delay(&self) -> f64 {
        self.limits.delay
    }

    pub fn forget(&mut self, tree: usize) {
        let track = &mut self.tracks[tree];
        (track.samples, track.moves_on) = (0, None);
        track.sums.clear();
        track.means.clear();
    }

    /// Adds the awake trees' poses to their tracks. Samples must be `period` apart.
    pub fn sample(&mut self, py: Python, period: f64, trees: &Trees) {
        for tree in trees.awake() {
            match trees.is_unproven(tree) {
                true => self.forget(tree),
                false => self.extend_track(py, tree, period),
            }
        }
    }

    fn extend_track(&mut self, py: Python, tree: usize, period: f64) {
        let mut track = std::mem::take(&mut self.tracks[tree]);
        track.sums.resize(POSE * self.assemblies[tree].len(), 0.0);
        for (sums, now) in track.sums.as_chunks_mut::<POSE>().0.iter_mut().zip(self.pose(py, tree))
        {
            sums.iter_mut().zip(now).for_each(|(sum, now)| *sum += now);
        }
        track.samples += 1;
        let samples = track.samples as f64;
        if (samples + 0.999) * period * WINDOWS as f64 > self.limits.delay {
            track.means.truncate(WINDOWS * LONGER[1] - 1);
            track.means.push_front(track.sums.drain(..).map(|sum| sum / samples).collect());
            track.samples = 0;
            let (window, [floor, noise]) = (samples * period, self.floor_and_noise(py, tree));
            let distance = moves_on(&track.means, floor * window, noise * window);
            track.moves_on = distance.map(|distance| distance / window);
        }
        self.tracks[tree] = track;
    }

    /// For each assembly, its centre and its rotation, the latter as lengths on its bounding sphere.
    fn pose<'a>(&'a self, py: Python<'a>, tree: usize) -> impl Iterator<Item = [f64; POSE]> + 'a {
        let (xpos, xquat) = (self.xpos.cells(py), self.xquat.cells(py));
        self.assemblies[tree].iter().map(move |&(body, centre, radius)| {
            let rotation = quaternion(xquat, body);
            let centre = vector(xpos, body) + rotation * DVec3::from(centre);
            // A quaternion holds half of its angle.
            let [i, j, k, w] = (rotation * (2.0 * radius)).to_array();
            [centre.x, centre.y, centre.z, i, j, k, w]
        })
    }

    fn floor_and_noise(&self, py: Python, tree: usize) -> [f64; 2] {
        let acts = |forces: &Live<f64>| {
            forces.cells(py)[self.dofs[tree].range()].iter().any(|force| force.get() != 0.0)
        };
        let is_driven = self.limits.is_strict_when_driven && acts(&self.qfrc_actuator);
        let floor = self.limits.drift * if is_driven { DRIVEN_FLOOR } else { FLOOR };
        let noise = if acts(&self.qfrc_constraint) { SOLVER_NOISE } else { ROUNDING };
        [floor, noise * FLOOR * self.limits.drift]
    }
}

/// A coordinate's last four velocities, the oldest first, as distances in one window.
type Velocities = [f64; WINDOWS - 1];

/// Each coordinate's, between windows that are `scale` times as long as usual.
fn velocities(means: &VecDeque<Vec<f64>>, scale: usize) -> Option<Vec<Velocities>> {
    if means.len() < WINDOWS * scale {
        return None;
    }
    let mut sums = vec![[0.0; WINDOWS]; means[0].len()];
    for (age, mean) in means.iter().enumerate().take(WINDOWS * scale) {
        let window = WINDOWS - 1 - age / scale;
        sums.iter_mut().zip(mean).for_each(|(sums, mean)| sums[window] += mean);
    }
    let between =
        |sums: &[f64; WINDOWS], at: usize| (sums[at + 1] - sums[at]) / (scale * scale) as f64;
    Some(sums.iter().map(|sums| std::array::from_fn(|at| between(sums, at))).collect())
}

/// The speed of a tree that moves on. All three speeds are distances in one window.
fn moves_on(means: &VecDeque<Vec<f64>>, floor: f64, noise: f64) -> Option<f64> {
    let latest = velocities(means, 1)?;
    if gathers_speed(&latest, noise) || latest.iter().any(|&it| runs_away(it, noise)) {
        return Some(f64::INFINITY);
    }
    let mut speeds: Vec<_> = latest.iter().map(|&it| speed(it)).collect();
    let mut trembling: Vec<_> = (0..latest.len()).filter(|&at| trembles(latest[at])).collect();
    for scale in LONGER {
        if trembling.is_empty() || fastest(&speeds) <= floor {
            break;
        }
        let Some(longer) = velocities(means, scale) else { break };
        trembling.iter().for_each(|&at| speeds[at] = speeds[at].min(speed(longer[at])));
        trembling.retain(|&at| trembles(longer[at]));
    }
    Some(fastest(&speeds)).filter(|&speed| speed > floor)
}

/// The greatest linear or rotational speed of an assembly.
fn fastest(speeds: &[f64]) -> f64 {
    let vectors = speeds.chunks(POSE).flat_map(|pose| [&pose[..3], &pose[3..]]);
    vectors.map(|it| it.iter().map(|it| it * it).sum()).fold(0.0, f64::max).sqrt()
}

/// Whether the tree as a whole keeps its direction and speeds up, however little.
fn gathers_speed(coordinates: &[Velocities], noise: f64) -> bool {
    let dot = |a: usize, b: usize| coordinates.iter().map(|it| it[a] * it[b]).sum::<f64>();
    [(1, 2), (2, 3)].into_iter().all(|(old, new)| {
        let [before, after] = [dot(old, old).sqrt(), dot(new, new).sqrt()];
        after > GROWTH * before + noise && dot(old, new) > 0.9 * before * after
    })
}

/// Whether a coordinate speeds up ever faster. One that leaves an unstable balance does, while the
/// rest of its tree may still be slowing down.
fn runs_away(velocities: Velocities, noise: f64) -> bool {
    let [a, b, c, d] = velocities.map(|it| it * velocities[3].signum());
    a > 0.0 && b > GROWTH * a + noise && c - b > b - a && d - c > c - b
}

fn trembles([a, b, c, d]: Velocities) -> bool {
    let reversals = [a * b, b * c, c * d].iter().filter(|&&product| product < 0.0).count();
    reversals >= 2 && d.abs() <= 2.0 * a.abs().max(b.abs()).max(c.abs())
}

/// A coordinate's speed, now or at the horizon. An acceleration is taken to fade as it has, so that a
/// turning point is not rest.
fn speed([a, b, c, d]: Velocities) -> f64 {
    let is_slowing = a.abs() >= b.abs() && b.abs() >= c.abs();
    let recent: &[f64] = if is_slowing { &[c, d] } else { &[a, b, c, d] };
    let fading = ((c - b) / (b - a)).min((d - c) / (c - b));
    let gained = match fading {
        1.0.. => f64::from(HORIZON),
        0.0.. => fading * (1.0 - fading.powi(HORIZON)) / (1.0 - fading),
        _ => 0.0,
    };
    recent.iter().fold((d + gained * (d - c)).abs(), |most, it| most.max(it.abs()))
}
