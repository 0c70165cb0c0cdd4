//! After the solver: this step's links, and the islands of the awake bodies.

use super::{Link, Reference, bit_if};
use crate::device::inputs::Copied;
use crate::device::layout::*;

impl Reference {
    /// Gives the listed links that count.
    pub(super) fn join_links(&mut self, host: &Copied) -> Vec<Link> {
        self.check_counts(host);
        let mut links = Vec::new();
        for link in self.listed(host) {
            let Some(link) =
                link.filter(|link| link.ends.iter().all(|&end| self.status(end) & STATE != ABSENT))
            else {
                self.has_fault = true;
                continue;
            };
            link.sides()
                .into_iter()
                .for_each(|(_, body, other)| self.join_end(body, other, link.is_joint));
            let ends = link.ends.map(|end| &self.bodies[end]);
            let is_found = ends.iter().any(|end| is_awake(end.status) || has(end.edit, IS_LISTED));
            if is_found && ends.iter().any(|end| is_dynamic(end.status)) {
                links.push(link);
            }
        }
        links
    }

    fn join_end(&mut self, body: usize, other: usize, is_joint: bool) {
        let (status, is_carried) = (self.status(other), has(self.bodies[other].edit, CARRIES));
        if !is_awake(self.status(body)) {
            if is_carried {
                self.ask(body, ASKED_BY_SUPPORT);
            }
            return;
        }
        let mut bits = bit_if(JOINTED, is_joint) | bit_if(ON_GROUND, is_ground(status));
        if is_carried {
            bits |= WAITS | RESTARTS;
        } else if is_sleeper(status) && self.is_touchy(other, is_joint) {
            bits |= WAITS;
            self.ask(other, ASKED_BY_LINK);
        } else if is_sleeper(status) {
            bits |= ON_GROUND | ON_SLEEPER;
        }
        self.bodies[body].status |= bits;
    }

    /// Gives what is known of each island, by label.
    pub(super) fn label_bodies(&mut self) -> Vec<u32> {
        let pairs = self.links.iter().map(|link| link.ends);
        let labels = self
            .components(pairs.filter(|ends| ends.iter().all(|&end| is_awake(self.status(end)))));
        let mut marks = vec![0; labels.len()];
        for body in self.awake() {
            let (delay, it) = (self.delay(body), &mut self.bodies[body]);
            let left = it.grace_ends.wrapping_sub(self.now).wrapping_sub(self.ticks);
            it.status &= !bit_if(GRACED, !(1..=delay).contains(&left));
            let had_ground = has(it.status, GROUNDED) && delay > self.ticks;
            it.label = labels[body];
            marks[it.label as usize] |=
                it.status & (ON_GROUND | ON_SLEEPER | GRACED) | bit_if(GRACED, had_ground);
        }
        marks
    }
}
