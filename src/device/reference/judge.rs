//! Rest, and falling asleep.

use super::{Reference, Strain, bit_if, motion_of, or_zero};
use crate::device::inputs::Copied;
use crate::device::layout::*;
use crate::reference::rest::rest;
use crate::rest::thresholds::is_creeping;
use crate::rest::{RestReset, Step, verdict};

impl Reference {
    pub(super) fn restart_bodies(&mut self, host: &Copied) {
        for body in self.awake() {
            let resumed = self.class(body).resumed;
            let (thresholds, motion, it) =
                (self.class(body).thresholds[0], motion_of(host, body), &mut self.bodies[body]);
            if has(it.status, RESTARTS | RESUMES) {
                let from_zero = has(it.status, RESTARTS);
                it.rest = it.rest.after_reset(RestReset::Restart, &motion, &thresholds);
                it.rest.timer = bit_if(resumed, !from_zero);
                let creeps = is_creeping(or_zero(motion.velocity), thresholds.speed);
                it.status = it.status & (LASTING | STATE)
                    | bit_if(UNTIMED, from_zero)
                    | bit_if(CREEPS, creeps);
            }
        }
    }

    pub(super) fn judge_bodies(&mut self, host: &Copied, marks: &mut [u32]) {
        let step = Step { ticks: self.ticks, ..self.rules.step };
        for body in self.awake() {
            let (status, marks) = (self.status(body), &mut marks[self.bodies[body].label as usize]);
            let is_strict = self.is_on(STRICT_WHEN_UNSUPPORTED) && !has(*marks, ON_GROUND | GRACED)
                || self.is_on(STRICT_WHEN_DRIVEN) && has(status, IS_DRIVEN);
            let (thresholds, motion) =
                (self.class(body).thresholds[usize::from(is_strict)], motion_of(host, body));
            let verdict = rest(&motion, &thresholds, &step, &mut self.bodies[body].rest);
            let is_ready = verdict & verdict::CODE == verdict::READY
                && !has(status, WAITS | SLEEPLESS | UNDESCRIBED);
            let (it, wait) =
                (&self.bodies[body], self.class(body).waits[usize::from(has(status, CREEPS))]);
            let is_wary = !has(status, UNTIMED)
                && wait > self.ticks
                && it.rest.timer.saturating_add(wait) >= self.delay(body);
            let steps = self.world_steps.get(it.world as usize).unwrap_or(&self.step);
            let news = [
                (GROUNDED, has(*marks, ON_GROUND)),
                (IS_STRICT, is_strict),
                (IS_READY, is_ready),
                (UNTIMED, verdict & verdict::CODE > verdict::READY),
                (IS_FAST, verdict & verdict::FAST != 0),
                (CREEPS, is_creeping(or_zero(motion.velocity), thresholds.speed)),
                (WARY, is_wary),
                (CREPT, is_wary && has(status, CREEPS)),
                (LOST_GROUND, has(status, GROUNDED) && !has(*marks, ON_GROUND)),
                (
                    IN_ROUND,
                    self.layout.is_frontier() && is_ready && steps.is_multiple_of(self.rules.round),
                ),
            ];
            self.bodies[body].status = news
                .iter()
                .fold(status, |status, &(bit, holds)| status & !bit | bit_if(bit, holds));
            *marks |= bit_if(WAITS, !is_ready);
        }
    }

    pub(super) fn put_to_sleep(&mut self, marks: &[u32]) {
        let frontier = self.layout.is_frontier();
        for body in self.awake() {
            let it = &mut self.bodies[body];
            let (status, marks) = (it.status, marks[it.label as usize]);
            let sleeps = match has(status, IS_READY) && has(status, IN_ROUND) {
                true => !has(marks, WAITS) || has(status, GROUNDED) && !has(status, HELD | JOINTED),
                false => !has(marks, WAITS | ON_SLEEPER),
            };
            if sleeps && !self.has_fault {
                let is_whole = !frontier || has(status, JOINTED) || !has(status, GROUNDED);
                it.status = status & LASTING
                    | ASLEEP
                    | bit_if(WHOLE, is_whole)
                    | bit_if(JUST_FROZE, frontier);
                self.strains
                    .get_mut(body)
                    .into_iter()
                    .for_each(|strain| *strain = Strain::default());
            } else {
                it.status = status & !(PASSING | WAITED) | bit_if(WAITED, has(status, WAITS));
            }
        }
    }
}
