//! Puts the explanations of some bodies together.

use super::blockers::{Blockers, Graph, Standing};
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

/// An explanation that lacks the causes for which bodies are awake on their own account.
pub(crate) struct Draft {
    explanation: Explanation,
    /// The body's place among the unready.
    own: Option<usize>,
    /// That it is held, and its blocker's place among them.
    held: Option<(Cause, usize)>,
}

impl Draft {
    /// Takes the answer to [`Inquiry::own_causes`].
    pub fn finish(mut self, own_causes: &[Cause]) -> Explanation {
        let own = self.own.map(|place| &own_causes[place]);
        match self.held.filter(|_| own.is_none_or(Cause::is_jolt)) {
            Some((mut held, blocker)) => {
                if let Cause::HeldBy { because, .. } = &mut held {
                    **because = own_causes[blocker].clone();
                }
                self.explanation.cause = held;
            }
            None => self.explanation.cause = own.cloned().unwrap_or(self.explanation.cause),
        }
        self.explanation
    }
}

impl<'a> Inquiry<'a> {
    pub fn new(sleep: &'a Sleep, slots: &[u32]) -> Self {
        let (mut waiting, mut unready) = (Vec::new(), Vec::new());
        for &slot in slots {
            let standing = sleep.standing(slot);
            if matches!(standing, Standing::Restless | Standing::Settling) {
                unready.push(slot);
            }
            let is_checking = sleep.world().status(slot) == Status::Checking;
            if is_checking || matches!(standing, Standing::Settling | Standing::Ready) {
                waiting.push(slot);
            }
        }
        let blockers = Blockers::of(sleep, waiting.clone());
        unready.extend(waiting.into_iter().filter_map(|slot| blockers.nearest(slot)));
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
        let cause = match world.status(slot) {
            Status::Awake if world.settings.is_frontier() && !world.can_freeze(slot) => {
                Cause::CannotFreeze
            }
            Status::Awake => Cause::Ready,
            Status::Checking => Cause::HoldingLoad,
            Status::Asleep => Cause::Asleep,
            Status::Held | Status::Pending => Cause::Pending,
            _ => Cause::NotDynamic,
        };
        let held = self.blockers.held_by(self.sleep, slot, most_links, Cause::Ready);
        let held = held.zip(self.blockers.nearest(slot).and_then(place));
        let explanation = Explanation {
            body: world.bodies.handle(slot),
            state: self.sleep.state(slot),
            cause,
            last_wake: (history.wakes > 0).then_some(history.reason),
            woken_by: (history.by != History::NOBODY).then_some(history.by),
            wakes: history.wakes.into(),
            kind: world.status(slot).kind(),
        };
        Draft { explanation, own: place(slot), held }
    }
}
