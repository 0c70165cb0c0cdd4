//! The links that the host no longer lists.

use super::loads::length_of;
use super::{Link, LivePairs, Reference, Wait, bit_if};
use crate::device::layout::*;

impl Reference {
    pub(super) fn lose_links(&mut self, old: Vec<Link>, marks: &mut [u32]) {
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
        self.waits.iter().for_each(|wait| marks[self.bodies[wait.body].label as usize] |= WAITS);
    }

    fn let_go(&mut self, link: &Link, is_lost: bool) {
        for (side, body, other) in link.sides() {
            let (status, load) = (self.status(body), link.load(side));
            if self.layout.is_frontier() && is_sleeper(status) {
                self.add_load(body, load.map(|c| -c), -length_of([load[0], load[1], load[2]]));
            } else if is_lost && is_awake(status) {
                if has(status, LOST_GROUND) {
                    self.bodies[body].grace_ends = self.now.wrapping_add(self.delay(body));
                    self.bodies[body].status |= GRACED;
                }
                let ticks = bit_if(
                    self.class(body).waits[usize::from(has(status, CREPT))],
                    has(status, WARY),
                );
                self.wait_on(Wait { body, other: Some(other), is_joint: link.is_joint, ticks });
            }
        }
    }

    fn wait_on(&mut self, wait: Wait) {
        if wait.ticks > self.ticks {
            self.bodies[wait.body].status = self.status(wait.body) & !IS_READY | WAITS;
            self.waits.push(Wait { ticks: wait.ticks - self.ticks, ..wait });
            self.has_fault |= self.waits.len() as u64 > self.layout.wait_room();
        }
    }
}
