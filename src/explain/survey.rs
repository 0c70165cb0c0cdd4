//! Why a world is not asleep.

use std::cmp::Reverse;
use std::fmt::{self, Write};

use serde::Serialize;

use super::{Cause, own};
use crate::backend::{Memory, Question};
use crate::handle::NONE;
use crate::sleep::{History, Sleep};
use crate::{BodyHandle, Counts, Reason};

/// A body that has woken this often flaps.
const FLAPPING: u16 = 3;

/// A body that is awake on its own account.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Blocker {
    /// The body.
    pub body: BodyHandle,
    /// How many ready bodies are nearer to it than to any other blocker.
    pub keeps_awake: usize,
    /// Why it is awake.
    pub cause: Cause,
}

/// A body that has woken three times or more.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Flapper {
    /// The body.
    pub body: BodyHandle,
    /// How often it has woken, up to 65,535.
    pub wakes: u32,
    /// What last woke it.
    pub last_wake: Reason,
}

/// The answer of [`Evaluator::survey`](crate::Evaluator::survey). It displays as a few lines.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Survey {
    /// How many bodies are in each state.
    pub counts: Counts,
    /// The bodies that keep most others awake, worst first.
    pub blockers: Vec<Blocker>,
    /// The bodies that have woken most often, worst first.
    pub flappers: Vec<Flapper>,
}

pub(crate) fn survey(
    sleep: &Sleep,
    most: usize,
) -> Question<impl FnOnce(Memory) -> Survey + use<>> {
    let (found, world) = (blockers(sleep, most), sleep.world());
    let slots: Vec<u32> = found.iter().map(|&(slot, _)| slot).collect();
    let Question { wanted, answer: causes } = own::causes(sleep, &slots);
    let found: Vec<_> =
        found.into_iter().map(|(slot, kept)| (world.bodies.handle(slot), kept)).collect();
    let (counts, flappers) = (world.counts(), flappers(sleep, most));
    let answer = move |memory| {
        let blocker = |((body, keeps_awake), cause)| Blocker { body, keeps_awake, cause };
        Survey {
            counts,
            blockers: found.into_iter().zip(causes(memory)).map(blocker).collect(),
            flappers,
        }
    };
    Question { wanted, answer }
}

/// The worst blockers, each with how many ready bodies it keeps awake.
fn blockers(sleep: &Sleep, most: usize) -> Vec<(u32, usize)> {
    let world = sleep.world();
    let awake = || world.active().iter().map(|body| body.index);
    let is_ready = |slot: u32| sleep.verdicts().is_ready(world, slot);

    // Grow a region from every blocker at once: first from the restless ones, then, in what
    // they did not reach, from those that are only counting down.
    let mut owners = vec![NONE; world.rows.awake];
    let mut blockers: Vec<(u32, usize)> = Vec::new();
    for restless in [true, false] {
        let is_source = |slot: &u32| {
            owners[world.row(*slot)] == NONE
                && !is_ready(*slot)
                && own::is_restless(sleep, *slot) == restless
        };
        let mut queue: Vec<u32> = awake().filter(is_source).collect();
        for &slot in &queue {
            owners[world.row(slot)] = blockers.len() as u32;
            blockers.push((slot, 0));
        }
        let mut done = 0;
        while let Some(&slot) = queue.get(done) {
            done += 1;
            let owner = owners[world.row(slot)];
            for other in world.awake_neighbours(slot) {
                if owners[world.row(other)] == NONE {
                    owners[world.row(other)] = owner;
                    blockers[owner as usize].1 += usize::from(is_ready(other));
                    queue.push(other);
                }
            }
        }
    }
    blockers.sort_by_key(|&(_, kept)| Reverse(kept));
    blockers.truncate(most);
    blockers
}

fn flappers(sleep: &Sleep, most: usize) -> Vec<Flapper> {
    let bodies = &sleep.world().bodies;
    let flapper = |slot: u32| {
        let History { wakes, reason, .. } = sleep.ledger().history(slot);
        (wakes >= FLAPPING).then(|| Flapper {
            body: bodies.handle(slot),
            wakes: wakes.into(),
            last_wake: reason,
        })
    };
    let mut flappers: Vec<Flapper> = bodies.slots.used().filter_map(flapper).collect();
    flappers.sort_by_key(|flapper| Reverse(flapper.wakes));
    flappers.truncate(most);
    flappers
}

impl Survey {
    /// The lines that `Display` gives, with the host's own names for bodies.
    pub fn describe(&self, name: impl Fn(BodyHandle) -> String) -> String {
        let Counts { awake, checking, .. } = self.counts;
        let mut text = format!(
            "{awake} of {} bodies are awake, and {checking} checking.",
            self.counts.total()
        );
        for blocker in &self.blockers {
            let _ = write!(text, "\n  {} {}", name(blocker.body), blocker.cause.predicate(&name));
            if blocker.keeps_awake > 0 {
                let _ = write!(text, ", and keeps {} more awake", blocker.keeps_awake);
            }
        }
        for flapper in &self.flappers {
            let _ = write!(
                text,
                "\n  {} has woken {} times (last: {})",
                name(flapper.body),
                flapper.wakes,
                flapper.last_wake
            );
        }
        text
    }
}

impl fmt::Display for Survey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.describe(|body| body.to_string()))
    }
}
