//! Bodies that the traced engine moved while the evaluator held them asleep.

use glam::{Quat, Vec3};
use rustc_hash::FxHashMap;

use super::Id;
use crate::{BodyHandle, Evaluator, Event, Motion, State};

/// Of the strays that have been removed, this many of the worst are remembered.
const DEPARTED: usize = 100;

/// A body that moved while it was asleep or checking: the error that skipping it would have made.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stray {
    /// The body.
    pub id: Id,
    /// The farthest that its centre got from where it fell asleep, plus the farthest that turning
    /// took a point of its bounding sphere, at one moment.
    pub distance: f64,
    /// Its radius.
    pub radius: f32,
    /// The step in which it got that far.
    pub step: u64,
    /// Its handle, which is stale if it has been removed. Another body may then have its id.
    pub body: BodyHandle,
}

impl Stray {
    /// The distance in radii.
    pub fn share(&self) -> f64 {
        self.distance / f64::from(self.radius)
    }
}

#[derive(Default)]
pub(super) struct Strays {
    /// Where each sleeper that has had a report was before the first.
    asleep_at: FxHashMap<BodyHandle, Motion>,
    /// The sleepers with a report in this step. One that wakes before the solve was not held.
    reported: FxHashMap<BodyHandle, Id>,
    worst: FxHashMap<BodyHandle, Stray>,
    departed: Vec<Stray>,
}

impl Strays {
    /// Call this before the evaluator gets the report.
    pub fn note_report(&mut self, id: Id, sleeper: BodyHandle, motion_before: Motion) {
        self.asleep_at.entry(sleeper).or_insert(motion_before);
        self.reported.insert(sleeper, id);
    }

    pub fn note_events(&mut self, events: &[Event]) {
        events
            .iter()
            .filter(|event| event.to() == State::Awake)
            .for_each(|event| self.release(event.body()));
    }

    /// The body's old place no longer counts: it woke, or the user moved it.
    pub fn release(&mut self, body: BodyHandle) {
        self.asleep_at.remove(&body);
    }

    pub fn shift_origin(&mut self, origin: [f32; 3]) {
        for motion in self.asleep_at.values_mut() {
            motion.position = (Vec3::from(motion.position) - Vec3::from(origin)).into();
        }
    }

    pub fn remove(&mut self, body: BodyHandle) {
        self.release(body);
        self.reported.remove(&body);
        if let Some(stray) = self.worst.remove(&body) {
            self.departed.insert(
                self.departed.partition_point(|other| other.share() >= stray.share()),
                stray,
            );
            self.departed.truncate(DEPARTED);
        }
    }

    /// Call this between the two phases, after the step's last report.
    pub fn measure(&mut self, evaluator: &Evaluator) {
        for (handle, id) in self.reported.drain() {
            let (Some(then), Ok(body)) = (self.asleep_at.get(&handle), evaluator.body(handle))
            else {
                continue;
            };
            let distance = distance(then, &body.motion(), body.radius());
            if distance > self.worst.get(&handle).map_or(0.0, |worst| worst.distance) {
                let step = evaluator.totals().steps + 1;
                self.worst.insert(
                    handle,
                    Stray { id, distance, radius: body.radius(), step, body: handle },
                );
            }
        }
    }

    /// Worst first. `bodies` gives the order among equals.
    pub fn list(&self, bodies: impl Iterator<Item = BodyHandle>) -> Vec<Stray> {
        let present = bodies.filter_map(|body| self.worst.get(&body));
        let mut all: Vec<Stray> = present.chain(&self.departed).cloned().collect();
        all.sort_by(|a, b| b.share().total_cmp(&a.share()));
        all
    }
}

fn distance(then: &Motion, now: &Motion, radius: f32) -> f64 {
    let centre = |motion: &Motion| Vec3::from(motion.position).as_dvec3();
    let rotation = |motion: &Motion| Quat::from_array(motion.rotation).as_dquat().normalize();
    if then.same_pose(now) {
        return 0.0;
    }
    // The vector part's length is the sine of half the angle, so this is the chord.
    let chord =
        2.0 * f64::from(radius) * (rotation(now) * rotation(then).conjugate()).xyz().length();
    centre(then).distance(centre(now)) + chord
}
