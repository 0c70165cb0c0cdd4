//! The rule for rest, one body at a time. `shaders/rest.wgsl` reads the same, line by line.

use std::array::from_fn;

use crate::Motion;
use crate::numbers::{coarse, is_sane, is_unit};
use crate::rest::exact::{FAR, exceeds, for_filter, gap, leak, pack_failure, scale};
use crate::rest::{
    FILTER_BITS, FILTER_LAG, FILTER_RANGE, READY, RestReset, RestState, RestThresholds,
    SWING_TICKS, Step, TREMBLE, UNTRACKED, test, verdict,
};

/// Judges one step of a body's motion, and advances what is remembered of it.
pub(crate) fn rest(
    motion: &Motion,
    thresholds: &RestThresholds,
    step: &Step,
    state: &mut RestState,
) -> u8 {
    if !is_sane(motion.words()) || !is_unit(motion.rotation) {
        state.timer = 0;
        state.failed_test = test::INVALID << 29 | UNTRACKED;
        return verdict::INVALID | verdict::FAST;
    }
    let (velocity, spin) = (&motion.velocity, &motion.angular_velocity);
    let passes = |vector, limit| exceeds(size(vector, limit), limit);
    let fast = passes(velocity, thresholds.fast_speed) || passes(spin, thresholds.fast_spin);
    let fast_bit = if fast && step.frontier != 0 { verdict::FAST } else { 0 };
    if passes(velocity, thresholds.speed) && passes(velocity, thresholds.fast_speed) {
        state.timer = 0;
        state.failed_test = pack_failure(test::SPEED, size(velocity, thresholds.speed)) | UNTRACKED;
        return verdict::SPEEDING | fast_bit;
    }
    let has_slowed = state.failed_test & UNTRACKED != 0;
    if has_slowed {
        let failed_test = state.failed_test & !UNTRACKED;
        *state =
            RestState { failed_test, ..state.after_reset(RestReset::Restart, motion, thresholds) };
    }

    // q and -q are one orientation: measure to the one on the same side.
    let dot: i32 = (0..4).map(|i| coarse(motion.rotation[i]) * coarse(state.anchor[3 + i])).sum();
    let anchor_rotation: [f32; 4] = from_fn(|i| state.anchor[3 + i]);
    let nearer = if dot < 0 { anchor_rotation.map(|c| -c) } else { anchor_rotation };

    let measures = [
        (test::SPEED, size(velocity, thresholds.speed), thresholds.speed),
        (test::SPIN, size(spin, thresholds.spin), thresholds.spin),
        (test::DRIFT, apart(&motion.position, &state.anchor, thresholds.drift), thresholds.drift),
        (test::TURN, apart(&motion.rotation, &nearer, thresholds.turn), thresholds.turn),
    ];
    let fails = |&(_, sizes, limit): &(u32, [i32; 4], f32)| exceeds(sizes, limit);
    let mut failure = measures.into_iter().find(fails);

    let (linear, angular) = state.filter.split_at_mut(3);
    let limits = [thresholds.acceleration, thresholds.spin_acceleration];
    let lags = [lag(velocity, linear, limits[0], step), lag(spin, angular, limits[1], step)];
    state.swings = if failure.is_none() { swing(state.swings, lags, thresholds, step) } else { 0 };
    let measure = |part: usize| (test::ACCELERATION + part as u32, sizes(lags[part]), limits[part]);
    let accelerating =
        (0..2).map(measure).find(fails).filter(|_| state.swings >> 20 & 15 < TREMBLE);
    // A body that is slowing down, or was only jolted, is not ready meanwhile. Its timer goes on.
    let is_sustained = state.swings & 0xf_ffff == 0;
    let speeds_up =
        |i: usize| lags[i / 3][i % 3] * for_filter(motion.words()[7 + i], limits[i / 3]).signum();
    if is_sustained && (0..6).map(speeds_up).sum::<i32>() > 0 {
        failure = failure.or(accelerating);
    }

    // A step that showed neither drift nor acceleration is never the whole delay.
    let is_unproven = has_slowed && step.ticks >= thresholds.delay & !RestThresholds::NEVER;
    let ticks = if is_unproven { 0 } else { step.ticks };
    let elapsed = (state.timer & !READY) + ticks;
    let completed = ticks > 0 && elapsed >= thresholds.delay & !RestThresholds::NEVER;
    if failure.is_some() || completed {
        state.anchor = from_fn(|i| motion.words()[i]);
    }
    let code = if let Some((failed, sizes, _)) = failure {
        state.timer = 0;
        state.failed_test = pack_failure(failed, sizes);
        (failed as u8 + 1).min(verdict::ACCELERATING)
    } else {
        state.timer = if completed { READY } else { state.timer & READY | elapsed };
        let ready = state.timer & READY != 0 && thresholds.delay & RestThresholds::NEVER == 0;
        if ready && accelerating.is_none() { verdict::READY } else { verdict::RESTING }
    };
    code | fast_bit
}

fn apart(now: &[f32], anchor: &[f32], limit: f32) -> [i32; 4] {
    from_fn(|i| now.get(i).map_or(0, |&c| gap(c, anchor[i], scale(limit))))
}

fn size(vector: &[f32; 3], limit: f32) -> [i32; 4] {
    apart(vector, &[0.0; 3], limit)
}

fn sizes([x, y, z]: [i32; 3]) -> [i32; 4] {
    [x, y, z, 0].map(i32::abs)
}

/// Advances a filter, and measures how far it then lags the velocity.
fn lag(velocity: &[f32; 3], filter: &mut [i32], limit: f32, step: &Step) -> [i32; 3] {
    from_fn(|i| {
        let now = for_filter(velocity[i], limit);
        let before = now - filter[i];
        let after = before - leak(before, step);
        filter[i] = now - after.clamp(-FILTER_LAG, FILTER_LAG);
        let lag = if now.abs() == FILTER_RANGE { now } else { after };
        (lag >> FILTER_BITS).clamp(-FAR as i32, FAR as i32)
    })
}

/// Advances [`RestState::swings`]. They count from half the limit, so that a tremble which is
/// near the limit has been recognised before it passes it.
fn swing(swings: u32, lags: [[i32; 3]; 2], thresholds: &RestThresholds, step: &Step) -> u32 {
    let counts = exceeds(sizes(lags[0].map(|c| 2 * c)), thresholds.acceleration)
        || exceeds(sizes(lags[1].map(|c| 2 * c)), thresholds.spin_acceleration);
    let onward = |(bit, &lag): (u32, &i32)| if swings >> bit & 1 == 1 { -lag } else { lag };
    let is_reversal = swings == 0 || (24..).zip(lags.as_flattened()).map(onward).sum::<i32>() < 0;
    let is_overdue = swings & 0xf_ffff <= step.ticks;
    if counts && is_reversal {
        let signs = (24..).zip(lags.as_flattened()).map(|(bit, &lag)| u32::from(lag < 0) << bit);
        let number = if is_overdue { 1 } else { TREMBLE.min((swings >> 20 & 15) + 1) };
        number << 20
            | signs.sum::<u32>()
            | SWING_TICKS.min(thresholds.delay & !RestThresholds::NEVER)
    } else if !is_overdue {
        swings - step.ticks
    } else if counts {
        1 << 20 | swings & 0x3f00_0000
    } else {
        0
    }
}
