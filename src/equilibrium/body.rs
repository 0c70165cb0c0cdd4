//! What the equilibrium kernel does for one body. The twin of `shaders/equilibrium_body.wgsl`.

use std::array::from_fn;

use super::fixed::{ONE, RANGE, Three, cross, dot, from_float, mul, reaches};
use super::{BalanceState, Pace, Six, WorkBody, balance};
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

    pub fn turn(&self, torque: Three) -> Three {
        self.turning.map(|row| dot(row, torque))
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
pub(crate) fn recall(body: &WorkBody, balance_state: &BalanceState) -> BalanceState {
    match (body.is(WorkBody::FRESH), body.is(WorkBody::ENTERING)) {
        (true, _) => BalanceState::default(),
        (false, true) => BalanceState { integral: [0; 6], ..*balance_state },
        (false, false) => *balance_state,
    }
}

/// The net before any link is added. The boundary's links add only their changes.
pub(crate) fn opening_net(body: &WorkBody, frame: &Frame, balance_state: &BalanceState) -> Six {
    if body.is(WorkBody::CHECKING) {
        join(unlocked(body, body.push), frame.turn(body.twist))
    } else {
        balance_state.net
    }
}

/// Whether the net accelerates the centre, or a point on the bounding sphere, by `limits` or more.
pub(crate) fn passes(body: &WorkBody, net: &Six, limits: [i32; 2]) -> bool {
    let on_sphere = from_fn(|k| mul(net[3 + k].clamp(-(1 << 22), 1 << 22), body.reach[k]));
    reaches([net[0], net[1], net[2]], limits[0]) || reaches(on_sphere, limits[1])
}

/// The net as the links see it in a sweep. A small one counts as none, so that a pile comes to an
/// exact standstill and costs little.
pub(crate) fn felt(body: &WorkBody, net: &Six) -> Six {
    let worth_moving = passes(body, net, body.rest.map(|limit| (limit >> 2).max(1)));
    if body.is(WorkBody::CHECKING) && worth_moving { *net } else { [0; 6] }
}

/// What the sweeps found for one body.
pub(crate) struct Outcome {
    /// Whether it held load before the sweeps.
    pub was_holding: bool,
    /// The net after the sweeps.
    pub net: Six,
    /// The net after the trials: what its links cannot take up.
    pub left: Six,
    pub invalid: bool,
}

pub(crate) fn judge(
    body: &WorkBody,
    outcome: &Outcome,
    pace: &Pace,
    balance_state: &mut BalanceState,
) -> u8 {
    balance_state.net = outcome.net.map(|c| c.clamp(-RANGE, RANGE));
    let holding = passes(body, &outcome.net, body.rest);
    if !body.is(WorkBody::CHECKING) {
        return u8::from(pace.improved != 0 && (holding || outcome.invalid));
    }
    if outcome.invalid {
        return balance::INVALID;
    }
    let strained = passes(body, &outcome.net, body.wake);
    if pace.improved == 0 {
        return if strained { balance::UNBALANCED } else { balance::IDLE };
    }

    for (integral, left) in balance_state.integral.iter_mut().zip(outcome.left) {
        *integral += mul(left.clamp(-(1 << 25), 1 << 25) * 16 - *integral, pace.leak);
    }
    balance_state.strain = if strained {
        (balance_state.strain.max(0) + pace.ticks).min(body.delay)
    } else {
        (balance_state.strain - pace.ticks).max(-body.delay)
    };

    if passes(body, &balance_state.integral.map(|c| c >> 4), body.wake) {
        balance::UNBALANCED
    } else if strained && pace.ticks > 0 && balance_state.strain >= body.delay {
        balance::STRANDED
    } else if !holding && !outcome.was_holding {
        // A body that has just passed its load on stays checking for one more step. Otherwise two
        // bodies could hand a load back and forth, each taking the other for the ground.
        balance::IDLE
    } else if !strained && balance_state.strain <= -body.delay {
        balance::CALM
    } else {
        balance::HOLDING
    }
}
