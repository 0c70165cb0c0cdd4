//! Puts the explanations of some bodies together.

use super::blockers::Blockers;
use super::{Cause, Explanation, own};
use crate::backend::{Memory, Question};
use crate::sleep::{History, Sleep};
use crate::world::bodies::Status;

/// What was found out about some bodies. Chains of links can be long, so each explanation is put
/// together only when it is wanted.
pub(crate) struct Inquiry<'a> {
    sleep: &'a Sleep,
    blockers: Blockers,
    /// Those that are awake on their own account, and the blockers of the rest, in order.
    unready: Vec<u32>,
}

/// An explanation that may lack the cause for which a body is awake on its own account.
pub(crate) struct Draft {
    explanation: Explanation,
    /// That body's place among the unready.
    unready: Option<usize>,
}

impl Draft {
    /// Takes the answer to [`Inquiry::own_causes`].
    pub fn finish(mut self, own_causes: &[Cause]) -> Explanation {
        if let Some(place) = self.unready {
            *match &mut self.explanation.cause {
                Cause::HeldBy { because, .. } => because.as_mut(),
                cause => cause,
            } = own_causes[place].clone();
        }
        self.explanation
    }
}

impl<'a> Inquiry<'a> {
    pub fn new(sleep: &'a Sleep, slots: &[u32]) -> Self {
        let (world, mut waiting, mut unready) = (sleep.world(), Vec::new(), Vec::new());
        for &slot in slots {
            match world.status(slot) {
                Status::Awake if !sleep.verdicts().is_ready(world, slot) => unready.push(slot),
                Status::Awake | Status::Checking => waiting.push(slot),
                _ => {}
            }
        }
        let blockers = Blockers::of(sleep, waiting.clone());
        unready.extend(waiting.into_iter().filter_map(|slot| Some(blockers.nearest(slot)?.0)));
        unready.sort_unstable();
        unready.dedup();
        Self { sleep, blockers, unready }
    }

    pub fn own_causes(&self) -> Question<impl FnOnce(Memory) -> Vec<Cause> + use<>> {
        own::causes(self.sleep, &self.unready)
    }

    /// Gives no more than the first `most_links` of a chain.
    pub fn draft(&self, slot: u32, most_links: usize) -> Draft {
        let (world, history) = (self.sleep.world(), self.sleep.ledger().history(slot));
        let place = |slot: u32| self.unready.binary_search(&slot).ok();
        let mut unready = place(slot);
        let mut cause = match world.status(slot) {
            Status::Awake if world.settings.is_frontier() && !world.can_freeze(slot) => {
                Cause::CannotFreeze
            }
            Status::Awake => Cause::Ready,
            Status::Checking => Cause::HoldingLoad,
            Status::Asleep => Cause::Asleep,
            Status::Held | Status::Pending => Cause::Pending,
            _ => Cause::NotDynamic,
        };
        if let Some((blocker, links)) = self.blockers.nearest(slot).filter(|_| unready.is_none()) {
            let handles = |(link, body)| (world.links.handle(link), world.bodies.handle(body));
            let chain = self.blockers.chain(slot).take(most_links).map(handles).collect();
            cause = Cause::HeldBy {
                body: world.bodies.handle(blocker),
                chain,
                links,
                because: Box::new(cause),
            };
            unready = place(blocker);
        }
        let explanation = Explanation {
            body: world.bodies.handle(slot),
            state: self.sleep.state(slot),
            cause,
            last_wake: (history.wakes > 0).then_some(history.reason),
            woken_by: (history.by != History::NOBODY).then_some(history.by),
            wakes: history.wakes.into(),
            kind: world.status(slot).kind(),
        };
        Draft { explanation, unready }
    }
}
