//! What the equilibrium kernel does for one body. The twin of `shaders/equilibrium_body.wgsl`.

use std::array::from_fn;

use super::fixed::{ONE, RANGE, Three, cross, dot, from_float, mul, reaches};
use super::{BalanceState, Pace, Six, WorkBody, balance};

/// A body's limits are at least the grip of its sleeping links over this. One that is pressed by what
/// it carries cannot move without moving that too. With nothing on it, a body under ordinary gravity
/// stays under the default wake limits.
pub(crate) const GRIP_PER_LIMIT: i32 = 12;
use crate::Motion;
use crate::numbers::{is_sane, is_unit};

/// Where a body is, and how it answers torque.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Frame {
    pub position: [f32; 3],
    /// From a torque in world space to the angular part of the net.
    pub turning: [Three; 3],
    /// Its pose or a load on it is not finite, or too large.
    pub invalid: bool,
}

impl Frame {
    pub fn new(body: &WorkBody, motion: &Motion) -> Self {
        if !is_sane(&motion.words()[..7]) || !is_unit(motion.rotation) {
            return Self { invalid: true, ..Self::default() };
        }
        let rotation = motion.rotation.map(|c| from_float(c, ONE as f32, 2 * ONE));
        let turning = from_fn(|k| {
            let axis = rotate(rotation, rotate(body.frame, from_fn(|i| i32::from(i == k) * ONE)));
            from_fn(|i| if body.is(8 << i) { 0 } else { mul(axis[i], body.lever[k]) })
        });
        Self { position: motion.position, turning, invalid: body.is(WorkBody::OVERLOADED) }
    }

    #[inline]
    pub fn turn(&self, torque: Three) -> Three {
        from_fn(|k| dot(self.turning[k], torque))
    }
}

fn rotate(q: [i32; 4], v: Three) -> Three {
    let axis = [q[0], q[1], q[2]];
    let once = cross(axis, v);
    let twice = cross(axis, once);
    from_fn(|i| v[i] + 2 * (mul(once[i], q[3]) + twice[i]))
}

pub(crate) fn join(linear: Three, angular: Three) -> Six {
    [linear[0], linear[1], linear[2], angular[0], angular[1], angular[2]]
}

pub(crate) fn unlocked(body: &WorkBody, linear: Three) -> Three {
    from_fn(|i| if body.is(1 << i) { 0 } else { linear[i] })
}

/// What is remembered of the body that still holds.
pub(crate) fn recall(body: &WorkBody, state: &BalanceState) -> BalanceState {
    if body.is(WorkBody::FRESH) { BalanceState::default() } else { *state }
}

/// The net before any link adds what it has taken up. The boundary's links add only their changes.
pub(crate) fn opening_net(body: &WorkBody, state: &BalanceState) -> Six {
    if body.is(WorkBody::RELAXING) { state.mean } else { state.net }
}

#[inline]
pub(crate) fn largest(vector: &[i32]) -> i32 {
    vector.iter().fold(0, |largest, c| c.abs().max(largest))
}

/// Whether the net accelerates the centre, or a point on the bounding sphere, by `limits` or more.
#[inline]
pub(crate) fn passes(body: &WorkBody, net: &Six, limits: [i32; 2]) -> bool {
    let on_sphere = from_fn(|k| mul(net[3 + k].clamp(-(1 << 22), 1 << 22), body.reach[k]));
    reaches([net[0], net[1], net[2]], limits[0]) || reaches(on_sphere, limits[1])
}

/// The net as the links see it in a sweep. A small one counts as none, so that a pile comes to an
/// exact standstill and costs little.
pub(crate) fn felt(body: &WorkBody, net: &Six) -> Six {
    let limits = if body.is(WorkBody::PILED) { body.wake } else { body.rest };
    let limits = [limits[0] >> 2, limits[1] >> 2];
    if body.is(WorkBody::RELAXING) && passes(body, net, limits) { *net } else { [0; 6] }
}

/// Whether the net differs from the accepted one by the rest limits.
#[inline]
pub(crate) fn has_news(body: &WorkBody, state: &BalanceState) -> bool {
    passes(body, &from_fn(|k| state.net[k] - state.accepted[k]), body.rest)
}

/// The verdict for a body that [`has_news`] under its wake limits.
pub(crate) fn verdict_on_news(body: &WorkBody) -> u8 {
    if body.is(WorkBody::PILED) { balance::CHANGING } else { balance::HOLDING }
}

/// Whether the sweeps left a body over its wake limits, and with half of its net or more. Only such a
/// body is tried alone.
pub(crate) fn is_stuck(body: &WorkBody, opening: &Six, net: &Six) -> bool {
    body.is(WorkBody::RELAXING)
        && passes(body, net, body.wake)
        && largest(net) >= largest(opening) >> 1
}

/// What the sweeps found for one body.
pub(crate) struct Outcome {
    /// The net before the sweeps.
    pub opening: Six,
    /// The net after the sweeps.
    pub net: Six,
    /// The net after the trials: what its links cannot take up.
    pub left: Six,
    /// The grip that its contacts have lost since the host gave their loads.
    pub eased: i32,
    /// One of its joints [nears breaking](super::link::Coupling::nears_breaking).
    pub may_break: bool,
    pub invalid: bool,
}

/// A relaxing body is watched afterwards, which says whether it still holds load.
pub(crate) fn judge(
    body: &WorkBody,
    outcome: &Outcome,
    pace: &Pace,
    state: &mut BalanceState,
) -> u8 {
    state.net = outcome.net.map(|c| c.clamp(-RANGE, RANGE));
    if !passes(body, &state.net, body.rest) {
        state.accepted = [0; 6];
    }
    if !body.is(WorkBody::RELAXING) {
        let is_strained = outcome.invalid || passes(body, &state.net, body.wake);
        return match (is_strained, has_news(body, state)) {
            (true, _) => balance::HOLDING,
            (false, true) => verdict_on_news(body),
            (false, false) => balance::IDLE,
        };
    }
    // Trials that were still making headway would prove nothing.
    let [left, net] = [outcome.left, outcome.net].map(|net| largest(&net) >> 2);
    if outcome.invalid {
        balance::INVALID
    } else if outcome.may_break {
        balance::UNBALANCED
    } else if body.is(WorkBody::GRIPPED)
        && outcome.eased / (GRIP_PER_LIMIT / 2) > body.wake[0].min(body.wake[1])
    {
        // Its limits count on twice the grip that it has left, so it needs fresh forces.
        balance::UNBALANCED
    } else if !is_stuck(body, &outcome.opening, &outcome.net) {
        state.strain = state.strain.min(0);
        balance::IDLE
    } else if passes(body, &outcome.left, body.wake) && 4 * left >= 3 * net {
        balance::UNBALANCED
    } else {
        state.strain = (state.strain.max(0) + body.turn.max(pace.ticks)).min(body.delay);
        if state.strain == body.delay { balance::STRANDED } else { balance::IDLE }
    }
}
