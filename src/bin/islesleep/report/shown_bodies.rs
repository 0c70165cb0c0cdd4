//! Chooses the bodies that a report shows, and finds what changed about them since the last frame.

use islesleep::State;
use rustc_hash::FxHashMap;

use super::changes::Changes;
use super::subject::{Look, ORIGIN, Pose, Role, Sighting, Slot, Subject};
use super::wakes::Wakes;
use super::words::{Words, shortened};

/// A browser without a GPU still turns a scene of this many bodies.
const MOST_BODIES: usize = 12_000;
/// Slots held back from the crowd for the ground, and for the last few bodies that will not sleep.
const RESERVE: usize = 1_000;
/// With this cut, two frames of bodies whose text does not pack at all still fit in one page.
pub const LONGEST_NAME: usize = 100;

#[derive(Clone, Copy)]
struct Member {
    slot: Slot,
    radius: f32,
}

#[derive(Default)]
pub struct ShownBodies {
    members: FxHashMap<u64, Member>,
    vacant: Vec<Slot>,
    /// Every change so far, folded together.
    shown: Changes,
    shortfall: Option<(usize, usize)>,
}

impl ShownBodies {
    /// How many bodies were shown out of how many, when some were last left out.
    pub fn shortfall(&self) -> Option<(usize, usize)> {
        self.shortfall
    }

    pub fn changes(&mut self, subject: &impl Subject, wakes: &Wakes) -> anyhow::Result<Changes> {
        let mut changes = Changes::default();
        let everyone = subject.sightings()?;
        self.release_the_removed(&everyone, &mut changes);

        let census = subject.census();
        let few_are_restless = census.awake + census.checking <= RESERVE;
        let mut islands = FxHashMap::default();
        let (mut keys, mut slots) = (Vec::new(), Vec::new());
        for body in &everyone {
            let known = self.members.get(&body.key).copied();
            let notable = match body.role {
                Role::Static | Role::Kinematic => true,
                Role::Unfrozen | Role::Dynamic(State::Awake | State::Checking) => few_are_restless,
                Role::Dynamic(_) => false,
            };
            let Some(slot) = known.map(|member| member.slot).or_else(|| self.vacancy(notable))
            else {
                continue;
            };
            if known.is_none_or(|member| member.radius != body.radius) {
                self.members.insert(body.key, Member { slot, radius: body.radius });
                let name = shortened(subject.name(body.key), LONGEST_NAME);
                let look = Look { key: body.key.to_string(), name, parts: subject.parts(body) };
                changes.looks.insert(slot, Some(look));
            }
            // A body that its solver has lost to a NaN stays where it was last seen.
            match rounded_pose(body) {
                Some(pose) => _ = changes.poses.insert(slot, pose),
                None if known.is_none() => _ = changes.poses.insert(slot, ORIGIN),
                None => {}
            }
            changes.roles.insert(slot, body.role);
            let island = body.island.map(|id| *islands.entry(id).or_insert(slot));
            changes.islands.insert(slot, island);
            keys.push(body.key);
            slots.push(slot);
        }
        let slot_of = |key| self.members.get(&key).map(|member| member.slot);
        let words = Words { subject, slot_of: &slot_of, wakes };
        for (slot, answer) in slots.into_iter().zip(subject.explain(&keys)?) {
            let (reason, wake) = words.body(answer);
            changes.reasons.insert(slot, reason);
            changes.wakes.insert(slot, wake);
        }
        changes.ranking = Some(words.ranking(subject.survey()?));
        if keys.len() < everyone.len() {
            self.shortfall = Some((keys.len(), everyone.len()));
        }
        changes.keep_news(&mut self.shown);
        Ok(changes)
    }

    fn release_the_removed(&mut self, everyone: &[Sighting], changes: &mut Changes) {
        let mut removed = std::mem::take(&mut self.members);
        let present = everyone.iter().filter_map(|body| removed.remove_entry(&body.key));
        self.members = present.collect();
        for Member { slot, .. } in removed.into_values() {
            changes.looks.insert(slot, None);
            self.vacant.push(slot);
        }
    }

    fn vacancy(&mut self, notable: bool) -> Option<Slot> {
        let room = if notable { MOST_BODIES } else { MOST_BODIES - RESERVE };
        let taken = self.members.len();
        (taken < room).then(|| self.vacant.pop().unwrap_or(taken as Slot))
    }
}

/// The pose to a hundredth of the body's radius or better. Solver noise then makes no change, and
/// the numbers are short.
fn rounded_pose(body: &Sighting) -> Option<Pose> {
    let radius = if body.radius > 0.0 { f64::from(body.radius) } else { 0.1 };
    // A floor is huge, but small things rest on it.
    let scenery = matches!(body.role, Role::Static | Role::Kinematic);
    let fineness = if scenery { 1e3 } else { 1.0 };
    let per_length = 10f64.powf((100.0 * fineness / radius).log10().ceil());
    let pose: Pose = std::array::from_fn(|at| {
        let scale = if at < 3 { per_length } else { 1e3 * fineness };
        // Adding zero turns -0 into 0.
        ((f64::from(body.pose[at]) * scale).round() / scale) as f32 + 0.0
    });
    pose.iter().all(|value| value.is_finite()).then_some(pose)
}
