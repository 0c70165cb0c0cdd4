//! Why a world is not asleep.

use std::cmp::Reverse;
use std::fmt::{self, Write};

use serde::Serialize;

use super::first_causes::first_causes;
use super::{Cause, FirstCause, own};
use crate::backend::{Memory, Question};
use crate::handle::NONE;
use crate::sleep::{History, Sleep};
use crate::{BodyHandle, Counts, Reason};

/// A body that has woken this often flaps.
pub(crate) const FLAPPING: u16 = 3;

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

/// Why bodies cost time. The first three add up to the awake bodies, and the last two to the
/// checking ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Cost {
    /// They fail a rest test, are carried, or may not sleep.
    pub restless: usize,
    /// They rest, but are not ready yet.
    pub settling: usize,
    /// They are ready, and simulated for the sake of others: their island, or a margin.
    pub held: usize,
    /// They are linked to an awake body.
    pub beside_awake: usize,
    /// They are not, but hold load that has yet to reach the ground.
    pub holding_load: usize,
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
    /// What is simulated or checked, and why.
    pub cost: Cost,
    /// Where the wakes of the bodies that flap start, worst first.
    pub first_causes: Vec<FirstCause>,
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
    let flaps = |slot: &u32| sleep.ledger().history(*slot).wakes >= FLAPPING;
    let flapping: Vec<u32> = world.bodies.slots.used().filter(flaps).collect();
    let first_causes = first_causes(sleep, &flapping, most);
    let (counts, cost, flappers) = (world.counts(), cost(sleep), flappers(sleep, flapping, most));
    let answer = move |memory| {
        let blocker = |((body, keeps_awake), cause)| Blocker { body, keeps_awake, cause };
        Survey {
            counts,
            blockers: found.into_iter().zip(causes(memory)).map(blocker).collect(),
            flappers,
            cost,
            first_causes,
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

fn cost(sleep: &Sleep) -> Cost {
    let (world, mut cost) = (sleep.world(), Cost::default());
    for slot in world.active().iter().map(|body| body.index) {
        *match (own::is_restless(sleep, slot), sleep.verdicts().is_ready(world, slot)) {
            (true, _) => &mut cost.restless,
            (false, false) => &mut cost.settling,
            (false, true) => &mut cost.held,
        } += 1;
    }
    let is_beside_awake = |body: &&BodyHandle| world.awake_neighbours(body.index).next().is_some();
    cost.beside_awake = sleep.checking().iter().filter(is_beside_awake).count();
    Cost { holding_load: sleep.checking().len() - cost.beside_awake, ..cost }
}

fn flappers(sleep: &Sleep, mut slots: Vec<u32>, most: usize) -> Vec<Flapper> {
    slots.sort_by_key(|&slot| Reverse(sleep.ledger().history(slot).wakes));
    let flapper = |slot: u32| {
        let History { wakes, reason, .. } = sleep.ledger().history(slot);
        Flapper { body: sleep.world().bodies.handle(slot), wakes: wakes.into(), last_wake: reason }
    };
    slots.into_iter().take(most).map(flapper).collect()
}

impl Survey {
    /// The lines that `Display` gives, with the host's own names for bodies.
    pub fn describe(&self, name: impl Fn(BodyHandle) -> String) -> String {
        let Counts { awake, checking, .. } = self.counts;
        let Cost { restless, settling, held, beside_awake, holding_load } = self.cost;
        let mut text = format!(
            "{awake} of {} bodies are awake, and {checking} checking.",
            self.counts.total()
        );
        if awake > 0 {
            let _ = write!(
                text,
                "\n  Awake: {restless} restless, {settling} settling, and {held} held by those."
            );
        }
        if checking > 0 {
            let _ = write!(
                text,
                "\n  Checking: {beside_awake} beside awake bodies, and {holding_load} holding load."
            );
        }
        for blocker in &self.blockers {
            let _ = write!(text, "\n  {} {}", name(blocker.body), blocker.cause.predicate(&name));
            if blocker.keeps_awake > 0 {
                let _ = write!(text, ", and keeps {} more awake", blocker.keeps_awake);
            }
        }
        for &FirstCause { body, reason, bystanders, wakes } in &self.first_causes {
            let (body, others) = (name(body), if bystanders == 1 { "body" } else { "bodies" });
            let _ = match bystanders {
                0 => write!(text, "\n  {body} has woken {wakes} times (last: {reason})"),
                _ => write!(
                    text,
                    "\n  {body} is the first cause ({reason}) of {wakes} wakes, which reach {bystanders} other {others}"
                ),
            };
        }
        text
    }
}

impl fmt::Display for Survey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.describe(|body| body.to_string()))
    }
}
