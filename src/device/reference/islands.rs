//! After the solver: this step's links, those that were lost, and the islands of the awake bodies.

use super::loads::length_of;
use super::{Link, LivePairs, Reference, Wait, bit_if};
use crate::device::inputs::{Copied, Quantity};
use crate::device::layout::*;

impl Reference {
    /// Gives the listed links that count.
    pub(super) fn join_links(&mut self, host: &Copied) -> Vec<Link> {
        self.has_fault |= host.word(Quantity::ContactCount, 0) > self.layout.contacts;
        self.has_fault |= host.word(Quantity::JointCount, 0) > self.layout.joints;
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

    pub(super) fn lose_links(&mut self, old: Vec<Link>) {
        let (listed, waits) = (LivePairs::of(&self.links), std::mem::take(&mut self.waits));
        for link in old {
            let ends = link.ends.map(|end| &self.bodies[end]);
            let edits = ends[0].edit | ends[1].edit;
            let is_due =
                ends.iter().any(|end| is_awake(end.status) || end.status & STATE == ABSENT);
            if link.place.is_none() && !is_due && !has(edits, REPLACED | IS_LISTED) {
                self.links.push(link);
            } else {
                self.let_go(&link, has(edits, REPLACED) || !listed.has(link.ends, link.is_joint));
            }
        }
        for wait in waits {
            let is_same = |body: &usize| !has(self.bodies[*body].edit, REPLACED);
            let other = wait.other.filter(is_same);
            let is_back = other.is_some_and(|other| listed.has([wait.body, other], wait.is_joint));
            if is_awake(self.status(wait.body)) && is_same(&wait.body) && !is_back {
                self.wait_on(Wait { other, ..wait });
            }
        }
    }

    fn let_go(&mut self, link: &Link, is_lost: bool) {
        for (side, body, other) in link.sides() {
            let (status, load) = (self.status(body), link.load(side));
            if self.layout.is_frontier() && is_sleeper(status) {
                self.add_load(body, load.map(|c| -c), -length_of([load[0], load[1], load[2]]));
            } else if is_lost && is_awake(status) && !has(self.bodies[body].edit, REPLACED) {
                self.bodies[body].status |= LOOSENED;
                let ticks = bit_if(
                    self.class(body).waits[usize::from(has(status, CREEPS))],
                    !has(status, UNTIMED),
                );
                self.wait_on(Wait { body, other: Some(other), is_joint: link.is_joint, ticks });
            }
        }
    }

    fn wait_on(&mut self, wait: Wait) {
        if wait.ticks > self.ticks {
            self.bodies[wait.body].status |= WAITS;
            self.waits.push(Wait { ticks: wait.ticks - self.ticks, ..wait });
            self.has_fault |= self.waits.len() as u64 > self.layout.wait_room();
        }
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
            let starts_grace =
                has(it.status, LOOSENED) && has(it.status, GROUNDED) && delay > self.ticks;
            it.label = labels[body];
            marks[it.label as usize] |=
                it.status & (ON_GROUND | ON_SLEEPER | GRACED) | bit_if(GRACED, starts_grace);
        }
        marks
    }
}
