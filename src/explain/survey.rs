//! Why a world is not asleep.

use std::cmp::Reverse;
use std::fmt::{self, Write};

use serde::Serialize;

use super::blockers::{Blockers, Graph, Standing};
use super::first_causes::first_causes;
use super::{Cause, FirstCause, own};
use crate::backend::{Memory, Question};
use crate::sleep::{History, Sleep};
use crate::{BodyHandle, Counts, Reason};

/// A body that has woken this often flaps.
const FLAPPING: u32 = 3;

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
    /// The bodies with which three or more wakes have started, worst first. A device evaluator has none, as it
    /// does not record who woke whom.
    pub first_causes: Vec<FirstCause>,
}

pub(crate) fn survey(
    sleep: &Sleep,
    most: usize,
) -> Question<impl FnOnce(Memory) -> Survey + use<>> {
    let world = sleep.world();
    let simulated = world.active().iter().chain(sleep.checking());
    let simulated: Vec<u32> = simulated.map(|body| body.index).collect();
    let cost = Cost::of(sleep, &simulated);
    let found = Blockers::of(sleep, simulated).worst(sleep, most);
    let slots: Vec<u32> = found.iter().map(|&(slot, _)| slot).collect();
    let Question { wanted, answer: causes } = own::causes(sleep, &slots);
    let found: Vec<_> =
        found.into_iter().map(|(slot, kept)| (world.bodies.handle(slot), kept)).collect();
    let first_causes = first_causes(sleep, FLAPPING, most);
    let flapper = |slot| {
        let History { wakes, reason, .. } = sleep.ledger().history(slot);
        Flapper { body: world.bodies.handle(slot), wakes: wakes.into(), last_wake: reason }
    };
    let flappers = worst_flappers(world.bodies.slots.used().map(flapper), most);
    let counts = world.counts();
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

impl Cost {
    /// For the awake and the checking bodies.
    pub(crate) fn of(graph: &impl Graph, bodies: &[u32]) -> Self {
        let mut cost = Self::default();
        for &body in bodies {
            let is_beside_awake = || graph.links(body).any(|(_, other)| graph.is_awake(other));
            *match graph.standing(body) {
                Standing::Restless => &mut cost.restless,
                Standing::Settling => &mut cost.settling,
                Standing::Ready => &mut cost.held,
                Standing::Idle if is_beside_awake() => &mut cost.beside_awake,
                Standing::Idle => &mut cost.holding_load,
            } += 1;
        }
        cost
    }
}

/// Up to `most` of those that do flap, worst first.
pub(crate) fn worst_flappers(all: impl Iterator<Item = Flapper>, most: usize) -> Vec<Flapper> {
    let mut flappers: Vec<_> = all.filter(|it| it.wakes >= FLAPPING).collect();
    flappers.sort_by_key(|it| Reverse(it.wakes));
    flappers.truncate(most);
    flappers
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
            let _ =
                write!(text, "\n  {} is the first cause ({reason}) of {wakes} wakes", name(body));
            if bystanders > 0 {
                let others = if bystanders == 1 { "body" } else { "bodies" };
                let _ = write!(text, ", among them the last of {bystanders} other {others}");
            }
        }
        for it in self.flappers.iter().filter(|_| self.first_causes.is_empty()) {
            let (body, Flapper { wakes, last_wake, .. }) = (name(it.body), it);
            let _ = write!(text, "\n  {body} has woken {wakes} times (last: {last_wake})");
        }
        text
    }
}

impl fmt::Display for Survey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.describe(|body| body.to_string()))
    }
}
