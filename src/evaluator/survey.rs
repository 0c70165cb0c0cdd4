//! Why a world is not asleep. Nothing here runs unless asked.

use std::cmp::Reverse;
use std::fmt::{self, Write};

use serde::Serialize;

use super::{Cause, Evaluator};
use crate::handle::NONE;
use crate::{BodyHandle, Counts, Reason, Result};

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

/// The answer of [`Evaluator::survey`]. It displays as a few lines.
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

impl Evaluator {
    /// Finds up to `most` bodies that keep most others awake, and as many that flap. It looks at
    /// every body, and on a GPU it waits for a small readback.
    ///
    /// # Errors
    /// If verdicts are on their way, or the GPU cannot be read.
    pub fn survey(&self, most: usize) -> Result<Survey> {
        self.idle("survey")?;
        let world = self.world();
        let awake = || self.active().iter().map(|body| body.index);

        // Grow a region from every blocker at once: first from the restless ones, then, in what
        // they did not reach, from those that are only counting down.
        let mut owners = vec![NONE; world.rows.awake];
        let mut blockers: Vec<(u32, usize)> = Vec::new();
        for restless in [true, false] {
            let is_source = |slot: &u32| {
                owners[world.row(*slot)] == NONE
                    && !self.is_ready(*slot)
                    && self.is_restless(*slot) == restless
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
                for other in self.world().awake_neighbours(slot) {
                    if owners[world.row(other)] == NONE {
                        owners[world.row(other)] = owner;
                        blockers[owner as usize].1 += usize::from(self.is_ready(other));
                        queue.push(other);
                    }
                }
            }
        }
        blockers.sort_by_key(|&(_, kept)| Reverse(kept));
        blockers.truncate(most);
        let causes = self.own_causes(blockers.iter().map(|&(slot, _)| slot).collect())?;
        let blockers = blockers.into_iter().zip(causes).map(|((slot, keeps_awake), cause)| {
            Blocker { body: world.bodies.handle(slot), keeps_awake, cause }
        });

        let histories = self.bodies().map(|body| (body, self.sleep.ledger().history(body.index)));
        let mut flappers: Vec<Flapper> = histories
            .filter(|(_, history)| history.wakes >= FLAPPING)
            .map(|(body, history)| Flapper {
                body,
                wakes: history.wakes.into(),
                last_wake: history.reason,
            })
            .collect();
        flappers.sort_by_key(|flapper| Reverse(flapper.wakes));
        flappers.truncate(most);
        Ok(Survey { counts: self.counts(), blockers: blockers.collect(), flappers })
    }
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
