//! Questions that search the world, and read the kernels' timers.

use super::Evaluator;
use crate::backend::{Memory, Question};
use crate::explain::inquiry::Inquiry;
use crate::explain::survey::survey;
use crate::{BodyHandle, Explanation, Result, Survey};

impl Evaluator {
    /// Says why a body is in its state. It searches the body's island, and on a GPU it waits for a
    /// small readback.
    ///
    /// ```
    /// # use islesleep::{Backend, Body, Cause, Evaluator, Limit, Settings};
    /// # let mut sleep = Evaluator::new(Settings::default(), Backend::cpu())?;
    /// let ball = sleep.add_body(&Body::dynamic().with_velocity([2.0, 0.0, 0.0]))?;
    /// sleep.begin_step()?;
    /// sleep.end_step(1.0 / 60.0)?;
    ///
    /// let why = sleep.explain(ball)?;
    /// assert!(matches!(why.cause, Cause::Failing(failed) if failed.test == Limit::LinearSpeed));
    /// assert_eq!(why.to_string(), "#0 is awake: it fails linear_speed (2.00 against a limit of 0.100).");
    /// # Ok::<(), islesleep::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the handle is stale, verdicts are on their way, or the GPU cannot be read.
    pub fn explain(&self, body: BodyHandle) -> Result<Explanation> {
        self.ask(self.why(self.edit("explain", body)?))
    }

    /// [`explain`](Self::explain) for many bodies, in their order. It searches each island once and
    /// reads the GPU once, however many bodies there are.
    ///
    /// It gives no more than the first `most_links` of each chain: in a rope of *n* bodies the whole chains come
    /// to *n*² / 2 links.
    ///
    /// ```
    /// # use islesleep::{Backend, Body, Cause, Evaluator, Link, Settings};
    /// # let mut sleep = Evaluator::new(Settings::default(), Backend::cpu())?;
    /// let motor = sleep.add_body(&Body::dynamic().with_can_sleep(false))?;
    /// let arm = sleep.add_body(&Body::dynamic())?;
    /// let hand = sleep.add_body(&Body::dynamic())?;
    /// let shoulder = sleep.add_link(&Link::joint(motor, arm), true)?;
    /// let wrist = sleep.add_link(&Link::joint(arm, hand), true)?;
    /// for _ in 0..60 {
    ///     sleep.begin_step()?;
    ///     sleep.end_step(1.0 / 60.0)?;
    /// }
    ///
    /// let all: Vec<_> = sleep.explain_all(&[hand, motor], 12)?.collect();
    /// let Cause::HeldBy { chain, .. } = &all[0].cause else { panic!("{}", all[0]) };
    /// assert_eq!(chain, &[(wrist, arm), (shoulder, motor)]);
    /// assert_eq!(all, [sleep.explain(hand)?, sleep.explain(motor)?]);
    /// # Ok::<(), islesleep::Error>(())
    /// ```
    ///
    /// # Errors
    /// As `explain`.
    pub fn explain_all(
        &self,
        bodies: &[BodyHandle],
        most_links: usize,
    ) -> Result<impl ExactSizeIterator<Item = Explanation> + use<'_>> {
        let slots = bodies.iter().map(|&body| self.edit("explain_all", body));
        let slots = slots.collect::<Result<Vec<_>>>()?;
        let inquiry = Inquiry::new(&self.sleep, &slots);
        let own_causes = self.ask(inquiry.own_causes())?;
        Ok(slots.into_iter().map(move |slot| inquiry.draft(slot, most_links).finish(&own_causes)))
    }

    /// Counts what costs time and why. Finds up to `most` bodies that keep most others awake, as many
    /// that flap, and as many first causes of wakes. It looks at every body, and on a GPU it waits for a small readback.
    ///
    /// # Errors
    /// If verdicts are on their way, or the GPU cannot be read.
    pub fn survey(&self, most: usize) -> Result<Survey> {
        self.idle("survey")?;
        self.ask(survey(&self.sleep, most))
    }

    pub(super) fn why(&self, slot: u32) -> Question<impl FnOnce(Memory) -> Explanation + use<>> {
        let inquiry = Inquiry::new(&self.sleep, &[slot]);
        let (draft, Question { wanted, answer }) =
            (inquiry.draft(slot, usize::MAX), inquiry.own_causes());
        Question { wanted, answer: move |memory| draft.finish(&answer(memory)) }
    }

    /// Answers a question now.
    pub(super) fn ask<T>(&self, question: Question<impl FnOnce(Memory) -> T>) -> Result<T> {
        self.sleep.kernels().export(self.world(), &question.wanted).map(question.answer)
    }
}
