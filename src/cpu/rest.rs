//! The rest kernel over columns, as many bodies at a time as the processor's vectors hold.
//! The twin of `reference/rest.rs` and `shaders/rest.wgsl`.
//!
//! Everything is inlined into one function for each instruction set; a closure or a call that is
//! left out of line would be compiled without those instructions. wasm has one set of instructions,
//! and allows a function only 50,000 locals, which a debug build would pass if all were inlined.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd::{i32x16, u32x16};

use crate::numbers::{HUGE, UNIT_RANGE};
use crate::rest::exact::{FAR, NEAR};
use crate::rest::{
    FILTER_BITS, FILTER_LAG, FILTER_RANGE, RestState, RestThresholds, SWING_TICKS, Step, TREMBLE,
    UNTRACKED, test, verdict,
};
use crate::world::rows::{LANES, MotionBlock};

type Column = [i32; LANES];

/// The [`RestState`]s of one block of rows, a column for each word.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct RestBlock([Column; 16]);

const FILTER: usize = 7;
const TIMER: usize = 13;
const FAILED_TEST: usize = 14;
const SWINGS: usize = 15;

impl RestBlock {
    pub fn get(&self, lane: usize) -> RestState {
        let mut words = [0; 16];
        for (word, column) in words.iter_mut().zip(&self.0) {
            *word = column[lane];
        }
        bytemuck::cast(words)
    }

    pub fn set(&mut self, lane: usize, state: RestState) {
        for (column, word) in self.0.iter_mut().zip(bytemuck::cast::<_, [i32; 16]>(state)) {
            column[lane] = word;
        }
    }
}

/// The [`RestThresholds`] of one block of rows, a column for each word.
#[repr(C, align(64))]
struct ThresholdBlock {
    columns: [Column; 9],
    indices: [u32; LANES],
}

impl ThresholdBlock {
    fn new(threshold_table: &[RestThresholds]) -> Self {
        let first: [i32; 9] = bytemuck::cast(threshold_table[0]);
        Self { columns: first.map(|word| [word; LANES]), indices: [0; LANES] }
    }

    /// Replaces the lanes whose thresholds differ from the last block's: the first few sets for
    /// all their lanes at once, and any more a lane at a time.
    #[inline(always)]
    fn fetch<S: Simd>(
        &mut self,
        simd: S,
        indices: &[u32; LANES],
        threshold_table: &[RestThresholds],
    ) {
        let wanted = u32x16::from_slice(simd, indices);
        let mut stale = wanted.simd_ne(u32x16::from_slice(simd, &self.indices)).to_bitmask();
        self.indices = *indices;
        for round in 0.. {
            let lane = stale.trailing_zeros() as usize;
            let Some(&index) = indices.get(lane) else { break };
            let words: &[i32; 9] = bytemuck::cast_ref(&threshold_table[index as usize]);
            if round < 3 {
                let alike = wanted.simd_eq(index);
                for (column, &word) in self.columns.iter_mut().zip(words) {
                    alike
                        .select(i32x16::splat(simd, word), i32x16::from_slice(simd, column))
                        .store_slice(column);
                }
                stale &= !alike.to_bitmask();
            } else {
                for (column, &word) in self.columns.iter_mut().zip(words) {
                    column[lane] = word;
                }
                stale &= stale - 1;
            }
        }
    }
}

/// A run of whole blocks. Lanes past the last awake row hold other bodies, and are judged in vain.
pub(super) struct Run<'a> {
    pub motions: &'a [MotionBlock],
    pub threshold_ids: &'a [[u32; LANES]],
    pub states: &'a mut [RestBlock],
    pub verdicts: &'a mut [[u8; LANES]],
}

#[inline(always)]
pub(super) fn rest<S: Simd>(
    simd: S,
    run: Run<'_>,
    threshold_table: &[RestThresholds],
    step: &Step,
) {
    let mut thresholds = ThresholdBlock::new(threshold_table);
    let inputs = run.motions.iter().zip(run.threshold_ids);
    for ((motion, indices), (state, verdicts)) in
        inputs.zip(run.states.iter_mut().zip(run.verdicts))
    {
        thresholds.fetch(simd, indices, threshold_table);
        let mut wide = [0; LANES];
        for at in (0..LANES).step_by(S::i32s::LEN) {
            let lanes = Lanes { simd, at };
            lanes.store(&mut wide, lanes.judge(motion, &thresholds.columns, step, state));
        }
        for (verdict, wide) in verdicts.iter_mut().zip(wide) {
            *verdict = wide as u8;
        }
    }
}

/// Starts a whole block again, as [`RestState::after_reset`] does one body.
#[inline(always)]
pub(super) fn restart<S: Simd>(
    simd: S,
    motion: &MotionBlock,
    thresholds: &RestThresholds,
    state: &mut RestBlock,
) {
    let limits = [thresholds.acceleration, thresholds.spin_acceleration];
    for at in (0..LANES).step_by(S::i32s::LEN) {
        let lanes = Lanes { simd, at };
        for word in 0..13 {
            let bits = lanes.load(bytemuck::cast_ref(&motion.0[word]));
            let sane = (bits & i32::MAX).simd_lt(HUGE.to_bits() as i32);
            let mut value = sane.select(bits, lanes.splat(0));
            if word >= FILTER {
                let limit = lanes.splat(limits[(word - FILTER) / 3].to_bits() as i32);
                value = lanes.for_filter(value.bitcast(), limit);
            }
            lanes.store(&mut state.0[word], value);
        }
    }
    state.0[TIMER..].fill([0; LANES]);
}

/// One vector's worth of a block.
#[derive(Clone, Copy)]
struct Lanes<S> {
    simd: S,
    at: usize,
}

/// The first failed test of each lane so far, and what it measured.
struct Failure<S: Simd> {
    test: S::i32s,
    sizes: [S::i32s; 4],
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    fn judge(
        self,
        motion: &MotionBlock,
        thresholds: &[Column; 9],
        step: &Step,
        state: &mut RestBlock,
    ) -> S::i32s {
        let zero = self.splat(0);
        let mut now = [S::f32s::splat(self.simd, 0.0); 13];
        let mut largest = zero;
        for (now, column) in now.iter_mut().zip(&motion.0) {
            let bits = self.load(bytemuck::cast_ref(column));
            largest = largest.max(bits & i32::MAX);
            *now = bits.bitcast();
        }
        let mut rotation = [zero; 4];
        let mut norm = zero;
        for (coarse, &now) in rotation.iter_mut().zip(&now[3..7]) {
            *coarse = self.whole(now * 8192.0, NEAR as f32);
            norm += *coarse * *coarse;
        }
        // Invalid lanes compute nonsense from here on, and none of it is kept.
        let valid = largest.simd_lt(HUGE.to_bits() as i32)
            & norm.simd_ge(UNIT_RANGE[0])
            & norm.simd_le(UNIT_RANGE[1]);
        let (velocity, spin) = (&now[7..10], &now[10..13]);

        let test = valid.select(zero, self.splat(test::INVALID as i32));
        let mut failure = Failure { test, sizes: [zero; 4] };
        for (test, vector, limit) in
            [(test::SPEED, velocity, &thresholds[0]), (test::SPIN, spin, &thresholds[1])]
        {
            let limit = self.load(limit);
            if !self.is_well_under(vector, limit) {
                self.note(&mut failure, test, self.size(vector, limit), limit);
            }
        }

        let (is_speeding, mut is_tracked) = (failure.test.simd_eq(test::SPEED as i32), valid);
        if is_speeding.any_true() {
            let limit = self.load(&thresholds[6]);
            is_tracked &= !(is_speeding & self.exceeds(self.size(velocity, limit), limit));
        }
        let limits = [self.load(&thresholds[4]), self.load(&thresholds[5])];
        let has_slowed =
            is_tracked & (self.load(&state.0[FAILED_TEST]) & UNTRACKED as i32).simd_gt(0);
        if has_slowed.any_true() {
            self.track(has_slowed, &now, limits, state);
        }

        // Moving bodies never read their anchors.
        let any_slow = failure.test.simd_eq(0).any_true();
        if any_slow {
            let (mut anchor, mut apart) = ([now[0]; 7], [now[0]; 7]);
            for i in 0..7 {
                anchor[i] = self.load(&state.0[i]).bitcast();
                apart[i] = now[i] - anchor[i];
            }
            let limit = self.load(&thresholds[2]);
            let mut sizes = [zero; 4];
            if !self.is_well_under(&apart[..3], limit) {
                for i in 0..3 {
                    sizes[i] = self.gap(now[i], anchor[i], limit);
                }
                self.note(&mut failure, test::DRIFT, sizes, limit);
            }
            let limit = self.load(&thresholds[3]);
            if !self.is_well_under(&apart[3..], limit) {
                let mut dot = zero;
                for i in 0..4 {
                    dot += rotation[i] * self.whole(anchor[3 + i] * 8192.0, NEAR as f32);
                }
                for i in 0..4 {
                    let nearer = anchor[3 + i].bitcast::<S::i32s>() ^ (dot & i32::MIN);
                    sizes[i] = self.gap(now[3 + i], nearer.bitcast(), limit);
                }
                self.note(&mut failure, test::TURN, sizes, limit);
            }
        }

        let (mut lags, mut sizes, mut largest) = ([zero; 6], [[zero; 4]; 2], zero);
        for (i, lag) in lags.iter_mut().enumerate() {
            *lag = self.lag(
                now[FILTER + i],
                &mut state.0[FILTER + i],
                limits[i / 3],
                is_tracked,
                step,
            );
            sizes[i / 3][i % 3] = lag.abs();
            largest |= lag.abs();
        }
        let (is_slow, old) = (failure.test.simd_eq(0), self.load(&state.0[SWINGS]));
        let goes_on = is_slow & (old & 0xf_ffff).simd_gt(step.ticks as i32);
        let (mut swings, mut accelerating) = (goes_on.select(old - step.ticks as i32, zero), zero);
        // No threshold is under half of `NEAR`, and swings count from half of that.
        if (is_slow & largest.simd_ge(NEAR / 8)).any_true() {
            let mut doubled = sizes;
            for size in doubled.as_flattened_mut() {
                *size += *size;
            }
            let counts = self.exceeds(doubled[0], limits[0]) | self.exceeds(doubled[1], limits[1]);
            let ticks = (self.load(&thresholds[8]) & i32::MAX).min(SWING_TICKS as i32);
            swings = (is_slow & counts).select(self.swing([old, swings], &lags, ticks), swings);
            let mut speeding_up = zero;
            for (i, &lag) in lags.iter().enumerate() {
                speeding_up += lag * self.for_filter(now[FILTER + i], limits[i / 3]).max(-1).min(1);
            }
            let is_steady = ((swings >> 20) & 15).simd_lt(TREMBLE as i32);
            let fails = is_steady & (swings & 0xf_ffff).simd_eq(0) & speeding_up.simd_gt(0);
            for (part, mut sizes) in sizes.into_iter().enumerate() {
                accelerating |=
                    (is_steady & self.exceeds(sizes, limits[part])).select(self.splat(-1), zero);
                for size in &mut sizes {
                    *size = fails.select(*size, zero);
                }
                self.note(&mut failure, test::ACCELERATION + part as u32, sizes, limits[part]);
            }
        }
        self.store(&mut state.0[SWINGS], is_tracked.select(swings, old));

        let passed = failure.test.simd_eq(0);
        let (timer, delay) = (self.load(&state.0[TIMER]), self.load(&thresholds[8]));
        let ticks = self.splat(step.ticks as i32);
        let ticks = (has_slowed & ticks.simd_ge(delay & i32::MAX)).select(zero, ticks);
        let elapsed = (timer & i32::MAX) + ticks;
        let completed = elapsed.simd_ge(delay & i32::MAX) & ticks.simd_gt(0);
        let timer = completed.select(self.splat(i32::MIN), (timer & i32::MIN) | elapsed);
        self.store(&mut state.0[TIMER], passed.select(timer, zero));

        let renew = is_tracked & (completed | !passed);
        if renew.any_true() {
            for (column, &now) in state.0[..7].iter_mut().zip(&now) {
                self.store(column, renew.select(now.bitcast(), self.load(column)));
            }
        }
        if passed.any_false() {
            let packed =
                self.pack_failure(&failure) | is_tracked.select(zero, self.splat(UNTRACKED as i32));
            let failed_test = passed.select(self.load(&state.0[FAILED_TEST]), packed);
            self.store(&mut state.0[FAILED_TEST], failed_test);
        }

        let ready = ((timer & !delay & !accelerating) >> 31) & i32::from(verdict::READY);
        let mut code =
            passed.select(ready, (failure.test + 1).min(i32::from(verdict::ACCELERATING)));
        let (linear, angular) = (self.load(&thresholds[6]), self.load(&thresholds[7]));
        if step.frontier != 0
            && !(self.is_well_under(velocity, linear) && self.is_well_under(spin, angular))
        {
            let fast = self.exceeds(self.size(velocity, linear), linear)
                | self.exceeds(self.size(spin, angular), angular);
            code = fast.select(code | i32::from(verdict::FAST), code);
        }
        valid.select(code, self.splat(i32::from(verdict::INVALID | verdict::FAST)))
    }

    /// Starts the anchor, the filter and the swings of the lanes that have slowed.
    #[inline(always)]
    fn track(
        self,
        has_slowed: S::mask32s,
        now: &[S::f32s; 13],
        limits: [S::i32s; 2],
        state: &mut RestBlock,
    ) {
        for (word, column) in state.0.iter_mut().enumerate() {
            let fresh = match word {
                0..FILTER => now[word].bitcast(),
                FILTER..TIMER => self.for_filter(now[word], limits[(word - FILTER) / 3]),
                TIMER | SWINGS => self.splat(0),
                _ => self.load(column) & !UNTRACKED as i32,
            };
            self.store(column, has_slowed.select(fresh, self.load(column)));
        }
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn lag(
        self,
        velocity: S::f32s,
        filter: &mut Column,
        limit: S::i32s,
        is_tracked: S::mask32s,
        step: &Step,
    ) -> S::i32s {
        let (now, old) = (self.for_filter(velocity, limit), self.load(filter));
        let before = now - old;
        let product = (before >> 10) * step.leak + (((before & 1023) * step.leak) >> 10);
        let after = before - ((product + ((1 << step.leak_shift) >> 1)) >> step.leak_shift);
        self.store(filter, is_tracked.select(now - after.max(-FILTER_LAG).min(FILTER_LAG), old));
        let lag = now.abs().simd_eq(FILTER_RANGE).select(now, after);
        (lag >> FILTER_BITS).max(-FAR as i32).min(FAR as i32)
    }

    /// The swings of a lane whose lag counts. `aged` is `old` a step later, or zero if that is overdue.
    #[inline(always)]
    fn swing(self, [old, aged]: [S::i32s; 2], lags: &[S::i32s; 6], ticks: S::i32s) -> S::i32s {
        let (mut onward, mut signs) = (self.splat(0), self.splat(0));
        for (i, &lag) in lags.iter().enumerate() {
            let bit = 1 << (24 + i);
            onward += (old & bit).simd_eq(0).select(lag, self.splat(0) - lag);
            signs |= (lag >> 31) & bit;
        }
        let next = (((aged >> 20) & 15) + 1).min(TREMBLE as i32) << 20 | signs | ticks;
        let same = aged.simd_eq(0).select((old & 0x3f00_0000) | 1 << 20, aged);
        (old.simd_eq(0) | onward.simd_lt(0)).select(next, same)
    }

    /// Whether every component in every lane is under three eighths of the limit. The exact test
    /// would then pass by a wide margin, so it is skipped, as it is for most resting bodies.
    #[inline(always)]
    fn is_well_under(self, vector: &[S::f32s], limit: S::i32s) -> bool {
        let mut largest = self.splat(0);
        for component in vector {
            largest = largest.max(component.bitcast::<S::i32s>() & i32::MAX);
        }
        largest.simd_lt((limit.bitcast::<S::f32s>() * 0.375).bitcast::<S::i32s>()).all_true()
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn note(self, failure: &mut Failure<S>, test: u32, sizes: [S::i32s; 4], limit: S::i32s) {
        let first = self.exceeds(sizes, limit) & failure.test.simd_eq(0);
        if first.any_true() {
            failure.test = first.select(self.splat(test as i32), failure.test);
            for (kept, size) in failure.sizes.iter_mut().zip(sizes) {
                *kept = first.select(size, *kept);
            }
        }
    }

    #[inline(always)]
    fn pack_failure(self, failure: &Failure<S>) -> S::i32s {
        let [x, y, z, w] = failure.sizes;
        let largest: S::f32s = (x | y | z | w | 1024).to_float();
        let shift = (largest.bitcast::<S::i32s>() >> 23) - (127 + 10);
        let mut sum = self.splat(0);
        for size in failure.sizes {
            sum += (size >> shift) * (size >> shift);
        }
        (failure.test << 29) | (shift << 24) | sum
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn exceeds(self, sizes: [S::i32s; 4], limit: S::i32s) -> S::mask32s {
        let threshold = ((limit >> 10) & 0x1fff) | 0x2000;
        let mut sum = self.splat(0);
        for size in sizes {
            sum += size.min(NEAR) * size.min(NEAR);
        }
        sum.simd_ge(threshold * threshold)
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn size(self, vector: &[S::f32s], limit: S::i32s) -> [S::i32s; 4] {
        let mut sizes = [self.splat(0); 4];
        for (size, &c) in sizes.iter_mut().zip(vector) {
            *size = (c * self.scale(limit, 0)).abs().min(FAR).to_int();
        }
        sizes
    }

    #[inline(always)]
    fn gap(self, a: S::f32s, b: S::f32s, limit: S::i32s) -> S::i32s {
        let scale = self.scale(limit, 0);
        ((a * scale).trunc() - (b * scale).trunc()).abs().min(FAR).to_int()
    }

    #[inline(always)]
    fn for_filter(self, velocity: S::f32s, limit: S::i32s) -> S::i32s {
        self.whole(velocity * self.scale(limit, FILTER_BITS), FILTER_RANGE as f32)
    }

    #[inline(always)]
    fn scale(self, limit: S::i32s, more_bits: u32) -> S::f32s {
        (self.splat(((267 + more_bits) << 23) as i32) - (limit & 0x7f80_0000)).bitcast()
    }

    #[inline(always)]
    fn whole(self, value: S::f32s, range: f32) -> S::i32s {
        value.max(-range).min(range).to_int()
    }

    #[inline(always)]
    fn splat(self, value: i32) -> S::i32s {
        S::i32s::splat(self.simd, value)
    }

    #[inline(always)]
    fn load(self, column: &Column) -> S::i32s {
        S::i32s::from_slice(self.simd, &column[self.at..self.at + S::i32s::LEN])
    }

    #[inline(always)]
    fn store(self, column: &mut Column, value: S::i32s) {
        value.store_slice(&mut column[self.at..self.at + S::i32s::LEN]);
    }
}
