//! `frontier`: how far a sudden change reaches.

use std::array::from_fn;

use rustc_hash::{FxHashMap, FxHashSet};

use super::loads::{length_of, mantissa};
use super::{Link, LivePairs, Reference, bit_if, or_zero};
use crate::device::inputs::{Copied, Quantity};
use crate::device::layout::*;
use crate::equilibrium::fixed::{ONE, dot, from_float};
use crate::rest::exact::{FAR, scale, threshold};

/// The need of each body of a ring.
type Ring = FxHashMap<usize, u32>;

fn rescale(need: u32, mass: u32, other: u32) -> u32 {
    let scaled = need.min(MOST_NEED) * mantissa(mass) as u32 / mantissa(other) as u32;
    let shift = (mass >> 23) as i32 - (other >> 23) as i32;
    if shift >= 0 { scaled << shift.min(14) } else { scaled >> (-shift).min(31) }.min(MOST_NEED)
}

impl Reference {
    pub(super) fn spread_impacts(&mut self, host: &Copied, old: &[Link]) {
        if !self.statuses().any(is_sleeper) {
            return;
        }
        let (known, mut ring) = (LivePairs::of(old), Ring::default());
        for link in self.listed(host).flatten().filter(|link| !link.is_joint) {
            for (_, body, by) in link.sides() {
                let news = RESTARTS | bit_if(IS_FAST, is_sleeper(self.status(body)));
                if known.has(link.ends, false)
                    && !(is_awake(self.status(by)) && has(self.status(by), news))
                {
                    continue;
                }
                if let Some(need) =
                    self.strike(host, link.place.unwrap_or_default() as usize, body, by)
                {
                    ring.entry(body).and_modify(|most| *most = need.max(*most)).or_insert(need);
                }
            }
        }
        let mut reached = FxHashSet::default();
        for number in 1..=RING_COUNT {
            reached.extend(ring.keys().copied());
            let leads_out = |&(_, from, to): &_| {
                ring.get(&from).is_some_and(|&need| need > 16) && !reached.contains(&to)
            };
            let spills: Vec<_> = old
                .iter()
                .filter(|link| self.joins(link))
                .flat_map(Link::sides)
                .filter(leads_out)
                .collect();
            let (mut outlets, mut next) = (Ring::default(), Ring::default());
            spills.iter().for_each(|&(_, from, _)| *outlets.entry(from).or_default() += 1);
            for (_, from, to) in spills {
                let given = rescale(
                    (ring[&from] - 16) / outlets[&from],
                    self.bodies[from].mass,
                    self.bodies[to].mass,
                );
                let need = next.entry(to).or_default();
                *need = need.wrapping_add(given);
                self.ask(to, ASKED_BY_IMPACT);
                self.floods.extend(
                    (*need >= if number == RING_COUNT { LAST_NEED } else { MOST_NEED })
                        .then_some(to),
                );
            }
            ring = next;
        }
    }

    /// Gives the body's need, if it must share that.
    fn strike(&mut self, host: &Copied, place: usize, body: usize, by: usize) -> Option<u32> {
        let (status, is_carrier) = (self.status(body), has(self.bodies[by].edit, CARRIES));
        if !is_dynamic(status) || !(is_carrier || is_awake(self.status(by))) {
            return None;
        }
        let impact = self.class(body).impact;
        let velocity = |body| {
            or_zero(host.vector(Quantity::Velocity, body))
                .map(|c| from_float(c, scale(impact), FAR as i32))
        };
        let (theirs, own) = (velocity(by), if is_awake(status) { velocity(body) } else { [0; 3] });
        let relative = from_fn(|i| theirs[i] - own[i]);
        let mut closing = length_of(relative).min(length_of(theirs));
        let along = or_zero(host.vector(Quantity::Normal, place))
            .map(|c| from_float(c, ONE as f32, 2 * ONE));
        if (dot(along, along) - ONE).abs() < ONE / 8 {
            closing = closing.min(dot(relative, along).abs());
        }
        let speed = closing as u32 * 16 / threshold(impact) as u32;
        if is_carrier {
            self.floods.extend((speed > 16).then_some(body));
            return None;
        }
        let need = rescale(speed, self.bodies[by].mass, self.bodies[body].mass);
        if need.max(speed) > 16 {
            self.ask(body, ASKED_BY_IMPACT);
        }
        (need > 16).then_some(need)
    }

    fn joins(&self, link: &Link) -> bool {
        link.ends
            .iter()
            .all(|&end| is_dynamic(self.status(end)) && !has(self.bodies[end].edit, REPLACED))
    }

    /// Takes the floods, and tells whom they reach.
    pub(super) fn flooded(&mut self, old: &[Link]) -> impl Fn(usize) -> bool + use<> {
        let floods = std::mem::take(&mut self.floods);
        let pairs = old.iter().filter(|link| self.joins(link)).map(|link| link.ends);
        let labels = if floods.is_empty() { Vec::new() } else { self.components(pairs) };
        let flooded: FxHashSet<u32> = floods.into_iter().map(|body| labels[body]).collect();
        move |body| labels.get(body).is_some_and(|label| flooded.contains(label))
    }
}
