//! `frontier`: the margin, and the loads on sleepers.

use std::array::from_fn;

use super::{Reference, Six, Strain, bit_if, or_zero};
use crate::device::inputs::{Copied, Quantity};
use crate::device::layout::*;
use crate::equilibrium::fixed::{ONE, RANGE, Three, cross, dot, from_float, mul, reaches};
use crate::numbers::is_sane;
use crate::rest::exact::signed_gap;

pub(super) fn mantissa(mass: u32) -> i32 {
    (mass >> 16 & 127 | 128) as i32
}

fn largest(vector: Three) -> i32 {
    vector.iter().fold(0, |most, c| c.abs().max(most))
}

pub(super) fn length_of(vector: Three) -> i32 {
    largest(vector) + (vector.iter().map(|c| c.abs()).sum::<i32>() - largest(vector)) / 8 * 3
}

impl Reference {
    pub(super) fn add_load(&mut self, body: usize, load: Six, grip: i32) {
        let strain = &mut self.strains[body];
        strain.change = from_fn(|i| strain.change[i].wrapping_add(load[i]));
        strain.grip = strain.grip.wrapping_add(grip);
        self.bodies[body].status |= TOUCHED;
    }

    pub(super) fn leans(&self, load: Six, body: usize) -> bool {
        dot([load[0], load[1], load[2]], self.rules.up)
            > (self.rules.leaning * mantissa(self.bodies[body].mass)) >> 7
    }

    pub(super) fn heed_neighbours(&mut self, marks: &mut [u32]) {
        let restless = IS_FAST | bit_if(UNTIMED, self.is_on(MARGIN));
        let live = self.links.iter().filter(|link| link.place.is_some());
        for (_, body, other) in live.flat_map(super::Link::sides).collect::<Vec<_>>() {
            let (own, theirs) = (self.status(body), self.status(other));
            if is_awake(own) && has(own, IN_ROUND) {
                if is_sleeper(theirs) && has(theirs, STRAINED)
                    || is_awake(theirs) && has(theirs, restless)
                {
                    self.bodies[body].status |= HELD;
                    marks[self.bodies[body].label as usize] |= WAITS;
                }
            } else if is_awake(theirs) && has(theirs, IS_FAST) {
                self.ask(body, ASKED_BY_SPEED);
            }
        }
    }

    pub(super) fn weigh_links(&mut self, host: &Copied) {
        let mut links = std::mem::take(&mut self.links);
        for link in &mut links {
            for (side, body, other) in link.sides() {
                let Some(place) = link.place.filter(|_| is_sleeper(self.status(body))) else {
                    continue;
                };
                let load = if link.is_joint {
                    [0; 6]
                } else {
                    self.weigh(host, place as usize, body, 1 - 2 * side as i32)
                };
                link.loads.get_or_insert_default()[side] = load;
                let change = if has(self.status(body), JUST_FROZE) { [0; 6] } else { load };
                self.add_load(body, change, length_of([load[0], load[1], load[2]]));
                self.bodies[body].status |= bit_if(BESIDE_AWAKE, is_awake(self.status(other)));
            }
        }
        self.links = links;
    }

    fn weigh(&mut self, host: &Copied, place: usize, body: usize, sense: i32) -> Six {
        let exponent = self.bodies[body].mass & f32::INFINITY.to_bits();
        let scale = f32::from_bits(((254 << 23) - exponent).wrapping_sub(self.rules.unit));
        let given = host.vector(Quantity::Force, place);
        let force = or_zero(given).map(|c| sense * from_float(c, scale, MOST_FORCE));
        let (mut torque, mut is_valid) = ([0; 3], is_sane(&given) && largest(force) < MOST_FORCE);
        if self.layout.load_words == 6 {
            let (point, centre) = (
                host.vector(Quantity::Point, place),
                or_zero(host.vector(Quantity::Position, body)),
            );
            let arm =
                from_fn(|i| signed_gap(or_zero(point)[i], centre[i], self.class(body).arm_scale));
            is_valid &= is_sane(&point) && largest(arm) <= 4 * ONE;
            torque = cross(arm.map(|c| c.clamp(-4 * ONE, 4 * ONE)), force);
        }
        if !is_valid {
            self.ask(body, ASKED_BY_VALUE);
        }
        from_fn(|i| [force, torque][i / 3][i % 3])
    }

    pub(super) fn watch(&mut self, body: usize) {
        let status = self.status(body);
        if !has(status, TOUCHED | JUST_FROZE | WATCHED_BIT) {
            return;
        }
        let own =
            self.class(body).wake.map(|limit| (limit * mantissa(self.bodies[body].mass)) >> 7);
        let Strain { change, mean, grip } = &mut self.strains[body];
        let (change, leak) = (change.map(|c| c.clamp(-RANGE, RANGE)), self.rules.mean_leak);
        for (mean, change) in mean.iter_mut().zip(change) {
            *mean +=
                mul((change - *mean).abs(), leak).max(leak.signum()) * (change - *mean).signum();
        }
        let grip = mul((*grip).clamp(0, RANGE), self.rules.grip);
        let passes = |load: Six| {
            (0..2).any(|part| reaches(from_fn(|i| load[3 * part + i]), own[part].max(grip)))
        };
        let (is_strained, must_wake) = (passes(change), passes(*mean));
        let state =
            if is_strained || has(status, BESIDE_AWAKE) { CHECKING | WATCHED_BIT } else { ASLEEP };
        let cleared = STATE | TOUCHED | JUST_FROZE | BESIDE_AWAKE | STRAINED | WATCHED_BIT;
        self.bodies[body].status = status & !cleared | state | bit_if(STRAINED, is_strained);
        if must_wake {
            self.ask(body, ASKED_BY_LOAD);
        }
    }
}
