//! Chooses which sleepers to freeze, and when.
//!
//! Rapier's contacts and joints are as stiff as their bodies are heavy, so about twice as stiff
//! against an immovable body. Freezing thus jolts whatever is still simulated, and a frozen body
//! that leans on a simulated one is pushed far harder than it weighs. Until freezing is safe, a
//! sleeper *waits*: Rapier goes on simulating it, and it wakes if it moves.

use rapier3d::prelude::{PhysicsWorld, RigidBodyHandle};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Adapter;
use super::motion::Place;
use super::solve::Solve;
use super::transitions::MixedIslands;
use crate::{BodyHandle, Error, Limit, Wake};

/// An island's sleepers freeze together, once none has joined them for this many seconds. A pyramid
/// of 2,870 boxes that froze box by box had 15,000 wakes in 600 steps, and never came to rest.
const QUIET: f32 = 0.5;

/// They freeze anyway once the first has waited for this many seconds.
const LONGEST_WAIT: f32 = 3.0;

/// To freeze, a body must have kept within this share of its drift limit while it waited. The rest
/// tests let a slow pendulum sleep a centimetre or two from where it would come to hang.
const STILLNESS: f64 = 0.2;

/// A body leans on simulated ones if they hold up this share of its weight. It is half of what the
/// `default` preset's wake limit lets pass.
const LEANING: f32 = 0.04;

/// A thaw within this many steps of freezing is a relapse. After each in a row, the body waits twice
/// as long, up to [`MOST_DOUBLINGS`] times.
const RELAPSE_STEPS: u64 = 60;
const MOST_DOUBLINGS: u32 = 6;

/// A sleeper's time in Rapier's solver, since it fell asleep or was last refused freezing.
pub(super) struct Wait {
    /// The step that would carry it on.
    next_step: u64,
    seconds: f32,
    from: Place,
}

impl Wait {
    pub fn new(next_step: u64, from: Place) -> Self {
        Self { next_step, seconds: 0.0, from }
    }

    /// Counts a step. Returns the seconds so far: zero after a gap.
    pub fn advance(&mut self, step: u64, dt: f32, place: Place) -> f32 {
        if self.next_step == step {
            self.seconds += dt;
            self.next_step += 1;
        } else {
            *self = Self::new(step + 1, place);
        }
        self.seconds
    }
}

/// How freezing has gone for one body.
#[derive(Default)]
pub(super) struct Record {
    frozen_at: u64,

    relapses: u32,
    /// It is not frozen before this step.
    not_before: u64,
}

impl Record {
    pub fn thawed(&mut self, step: u64) {
        self.relapses = if step < self.frozen_at + RELAPSE_STEPS {
            (self.relapses + 1).min(MOST_DOUBLINGS)
        } else {
            0
        };
        self.not_before = step + RELAPSE_STEPS * ((1 << self.relapses) - 1);
    }
}

/// A body that the evaluator lets sleep, and that Rapier simulated in this step.
pub(super) struct Resting {
    pub body: RigidBodyHandle,
    pub handle: BodyHandle,
    /// Seconds since it fell asleep, or was last refused freezing.
    pub waited: f32,
    /// Its timer in Rapier is wound to the end.
    pub parked: bool,
}

impl Adapter {
    /// Parks the resting bodies, and freezes those whose time has come.
    pub(super) fn hold_still(
        &mut self,
        world: &mut PhysicsWorld,
        solve: Option<Solve>,
        mixed: &MixedIslands,
        resting: &[Resting],
    ) -> Result<(), Error> {
        let due_islands = self.due_islands(mixed, resting)?;
        let mut due = Vec::new();
        for &Resting { body, handle, waited, parked } in resting {
            if !parked && self.follow_joints_of(world, body)? {
                self.held.unsettled.push(body);
                continue;
            }
            if !parked {
                self.park(world, body);
                self.forget_loads_of(world, body)?;
            }
            if waited >= QUIET && self.is_in(&due_islands, handle)? {
                due.push(body);
            }
        }
        let Some(mut solve) = solve.filter(|_| !due.is_empty()) else {
            return Ok(());
        };

        let chosen = self.choose(world, &mut solve, &due)?;
        due.retain(|body| chosen.contains(body));
        let mut balanced = FxHashSet::default();
        // Loads are read before any type changes, since Rapier's rows depend on the masses.
        for &body in &due {
            self.follow_body(world, body, Default::default(), Wake::No)?;
            self.report_loads_of(
                world,
                &mut solve,
                body,
                |other| chosen.contains(&other),
                &mut balanced,
            )?;
            if let Some(tracked) = self.bodies.get_mut(body) {
                tracked.record.frozen_at = self.step;
            }
        }
        for body in due {
            self.freeze(world, body);
        }
        Ok(())
    }

    /// The mixed islands whose resting bodies have waited long enough.
    fn due_islands(
        &self,
        mixed: &MixedIslands,
        resting: &[Resting],
    ) -> Result<MixedIslands, Error> {
        let mut waits = FxHashMap::default();
        for &Resting { handle, waited, .. } in resting.iter().filter(|_| !mixed.is_empty()) {
            if let Some(island) = self.evaluator.island_of(handle)?.filter(|id| mixed.contains(id))
            {
                let (shortest, longest) = waits.entry(island).or_insert((waited, waited));
                (*shortest, *longest) = (waited.min(*shortest), waited.max(*longest));
            }
        }
        waits.retain(|_, &mut (shortest, longest)| shortest >= QUIET || longest >= LONGEST_WAIT);
        Ok(waits.into_keys().collect())
    }

    /// Those of `due` that are still, can freeze, and neither lean on a simulated body nor are tied to one.
    fn choose(
        &mut self,
        world: &PhysicsWorld,
        solve: &mut Solve,
        due: &[RigidBodyHandle],
    ) -> Result<FxHashSet<RigidBodyHandle>, Error> {
        let mut chosen = FxHashSet::default();
        for &body in due {
            let Some(tracked) = self.bodies.get_mut(body) else { continue };
            let place = tracked.tracker.place;
            let wait = std::mem::replace(&mut tracked.wait, Wait::new(self.step, place));
            let rules = self.evaluator.limits_of(tracked.handle);
            let drift = rules.get(Limit::LinearDrift).min(rules.get(Limit::LinearSpeed));
            let (allowed, radius) = ((STILLNESS * drift) as f32, rules.radius as f32);
            // A swing can end where it began, but not without speed.
            if place.distance(wait.from, radius) <= allowed * wait.seconds
                && tracked.tracker.speed(radius) <= allowed
                && self.step >= tracked.record.not_before
                && Self::can_freeze(world, body)
            {
                chosen.insert(body);
            }
        }
        let mut doubtful = due.to_vec();
        while let Some(body) = doubtful.pop() {
            if !chosen.contains(&body) {
                continue;
            }
            let bearings = self.bearings(world, body);
            let (mut lift, mut tied) = (0.0, false);
            for &bearing in &bearings {
                if bearing
                    .other
                    .is_some_and(|other| !chosen.contains(&other) && !self.bodies.is_frozen(other))
                {
                    tied |= self.evaluator.link(bearing.link)?.together();
                    lift += self.lift_of(world, solve, bearing).max(0.0);
                }
            }
            if tied || lift > LEANING {
                chosen.remove(&body);
                doubtful.extend(bearings.iter().filter_map(|bearing| bearing.other));
            }
        }
        Ok(chosen)
    }
}
