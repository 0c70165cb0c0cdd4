//! Watches the forces on one checking body. The twin of `shaders/watch.wgsl`.

use std::array::from_fn;

use super::body::{Frame, has_news, join, largest, passes, recall, unlocked, verdict_on_news};
use super::fixed::{RANGE, Three, cross, from_float, mul, to_float};
use super::link::LONGEST_ARM;
use super::{BalanceState, Pace, Six, WorkBody, balance};
use crate::rest::exact::signed_gap;
use crate::world::World;

/// A link's *burden* bounds what it adds to any sum, in units of 256. A body can be judged while its
/// links' burdens come to less than this.
const MOST_BURDEN: i32 = 1 << 22;

/// The loads of some of a body's links, as a force and a torque about its centre.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sum {
    frame: Frame,
    wrench: Six,
    burden: i32,
}

impl Sum {
    pub fn new(world: &World, body: &WorkBody) -> Self {
        Self { frame: Frame::new(body, &world.motion(body.slot)), wrench: [0; 6], burden: 0 }
    }

    #[inline]
    pub fn add(&mut self, world: &World, body: &WorkBody, link: u32) {
        let (load, centre) = (world.links.load(link), &self.frame.position);
        let given = load.force.unwrap_or_default();
        let force: Three = from_fn(|i| from_float(given[i], body.scales[0], RANGE));
        let torque: Three = from_fn(|i| from_float(load.torque[i], body.scales[1], RANGE));
        // Without a force the point does not matter, and a host may have left anything there.
        let arm: Three = match load.point.filter(|_| force != [0; 3]) {
            Some(point) => from_fn(|i| signed_gap(point[i], centre[i], body.arm_scale)),
            None => [0; 3],
        };
        let burden =
            ((largest(&force) >> 8) + 1) * ((largest(&arm) >> 16) + 1) + (largest(&torque) >> 8);
        self.burden += 2 * burden;
        if self.burden >= MOST_BURDEN || largest(&arm) > LONGEST_ARM {
            self.burden = MOST_BURDEN;
            return;
        }
        let (sign, turning) = (world.links.sign_for(link, body.slot) as i32, cross(arm, force));
        for i in 0..3 {
            self.wrench[i] += sign * force[i];
            self.wrench[3 + i] += sign * (torque[i] + turning[i]);
        }
    }

    /// The force and the torque in the host's units, if they fit the integers.
    pub fn wrench(&self, body: &WorkBody) -> Option<[[f32; 3]; 2]> {
        let part =
            |part: usize| from_fn(|i| to_float(self.wrench[3 * part + i], body.scales[part]));
        (self.burden < MOST_BURDEN).then(|| [part(0), part(1)])
    }

    /// Call it once every link is added.
    #[inline]
    pub fn judge(&self, body: &WorkBody, pace: &Pace, state: &mut BalanceState) -> u8 {
        *state = recall(body, state);
        let own = |k: usize| mul(self.wrench[k], body.gain);
        let force: Three = from_fn(|i| body.push[i] + own(i));
        let torque: Three =
            from_fn(|i| if body.is(8 << i) { 0 } else { body.twist[i] + own(3 + i) });
        if self.frame.invalid
            || self.burden == MOST_BURDEN
            || largest(&torque) > twist_range(&body.lever)
        {
            return balance::INVALID;
        }
        let raw = join(unlocked(body, force), self.frame.turn(torque));
        integrate(body, &from_fn(|k| raw[k].clamp(-RANGE, RANGE)), pace, state)
    }
}

/// The largest torque that leaves room for the lever, and for a rotation that is not quite unit.
pub(super) fn twist_range(lever: &Three) -> i32 {
    RANGE / 4 / ((largest(lever) >> 16) + 1)
}

fn integrate(body: &WorkBody, raw: &Six, pace: &Pace, state: &mut BalanceState) -> u8 {
    if pace.improved == 0 {
        return if passes(body, raw, body.wake) { balance::UNBALANCED } else { balance::IDLE };
    }
    let mut gap: Six = from_fn(|k| raw[k] - state.mean[k]);
    for (k, gap) in gap.iter_mut().enumerate() {
        // At least one unit, or short steps would stall far from the input.
        let change = mul(gap.abs(), pace.leak).max(pace.leak.signum()) * gap.signum();
        *gap -= change;
        state.mean[k] += change;
        state.net[k] = (state.net[k] + change).clamp(-RANGE, RANGE);
    }
    let shifted = if passes(body, &state.mean, body.rest) { balance::SHIFTED } else { 0 };
    shifted | weigh_net(body, &gap, pace, state)
}

/// `gap` is how far the mean lags.
fn weigh_net(body: &WorkBody, gap: &Six, pace: &Pace, state: &mut BalanceState) -> u8 {
    if passes(body, &state.net, body.wake) {
        state.strain = state.strain.max(0);
        balance::HOLDING
    } else if has_news(body, state) {
        state.strain -= pace.ticks;
        if state.strain < -body.delay {
            (state.accepted, state.strain) = (state.net, 0);
        }
        verdict_on_news(body)
    } else {
        state.strain = 0;
        if passes(body, gap, body.rest) { balance::CHANGING } else { balance::IDLE }
    }
}
