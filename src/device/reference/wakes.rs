//! Before the solver: what the edits and the host's pairs wake.

use super::{Link, Reference};
use crate::device::inputs::Copied;
use crate::device::layout::*;

impl Reference {
    pub(super) fn wake(&mut self, host: &Copied) {
        let links = std::mem::take(&mut self.links);
        links.iter().for_each(|link| self.follow_edits(link));
        self.check_counts(host);
        self.has_fault |=
            self.statuses().any(is_sleeper) && self.listed(host).any(|link| link.is_none());
        self.listed(host).flatten().for_each(|link| self.follow_pair(&link));
        if self.layout.is_frontier() {
            self.spread_impacts(host, &links);
        }
        let is_flooded = self.flooded(&links);
        (0..self.bodies.len()).for_each(|body| self.wake_body(body, is_flooded(body)));
        self.calls.clear();
        self.links = links;
        self.restart_bodies(host);
    }

    fn follow_edits(&mut self, link: &Link) {
        for (side, body, other) in link.sides() {
            let (edit, status) = (self.bodies[other].edit, self.status(body));
            if !has(edit, SHAKES) || has(self.bodies[body].edit, REPLACED) {
                continue;
            }
            self.shake(body, if has(edit, REPLACED) { ASKED_BY_LOSS } else { ASKED_BY_SUPPORT });
            if self.layout.is_frontier() && is_dynamic(status) {
                let falls = has(edit, LETS_GO)
                    && is_sleeper(status)
                    && (link.is_joint || self.leans(link.load(side), body));
                self.floods.extend((falls || has(edit, FLOODS_ALL)).then_some(body));
            }
        }
    }

    fn follow_pair(&mut self, link: &Link) {
        for (_, body, other) in link.sides() {
            let (edit, status) = (self.bodies[other].edit, self.status(other));
            let is_heeded =
                link.is_joint || status & STATE == KINEMATIC || self.is_on(MOVED_STATIC_WAKES);
            if has(edit, CARRIES) {
                self.shake(body, ASKED_BY_SUPPORT);
            } else if has(edit, IS_LISTED) && is_heeded
                || is_awake(status) && self.is_touchy(body, link.is_joint)
            {
                self.ask(body, ASKED_BY_LINK);
            }
        }
    }

    fn wake_body(&mut self, body: usize, is_flooded: bool) {
        let status = self.status(body);
        let with_island =
            is_flooded || has(status, WHOLE) && self.calls.contains(&self.bodies[body].label);
        if is_sleeper(status) && (with_island || has(status, ASKED)) {
            let is_strong = with_island || has(status, ASKED_STRONGLY) || !self.is_on(MARGIN);
            self.bodies[body].status =
                status & LASTING | AWAKE | if is_strong { RESTARTS } else { RESUMES };
            self.woken.push(body as u32);
        }
    }
}
