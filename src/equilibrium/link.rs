//! What the equilibrium kernel does for one link. The twin of `shaders/equilibrium_link.wgsl`.

use std::array::from_fn;

use super::body::{Frame, join, unlocked};
use super::fixed::{
    ONE, RANGE, basis, cross, dot, excess_bits, from_float, mul, shift_rounded, to_float,
};
use super::{LoadRecord, Six, Taken, WorkBody, WorkLink};
use crate::handle::NONE;
use crate::numbers::is_sane;
use crate::rest::exact::signed_gap;

/// Lever arms reach 64 length units, and Jacobians 256.
const LONGEST_ARM: i32 = 64 * ONE;
const LARGEST_ROW: i32 = 256 * ONE;
/// A row that would weigh this much takes up nothing.
const HEAVIEST: u32 = 1 << 30;

/// How a link's six rows act on its two bodies. It is fixed for a step.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Coupling {
    /// For each end and row, the change of the net for a unit of force, before the end's gain.
    rows: [[Six; 6]; 2],
    /// For each end and row, a bound on how much a sweep can overshoot, in Q12.
    weights: [[u32; 6]; 2],
    /// The host's load along the rows.
    base: Six,
    /// The most that a row may carry.
    cap: i32,
    friction: i32,
    /// For each end, what the force at the start of the step adds to its net.
    pub opening: [Six; 2],
    strides: [i32; 2],
    /// The rows that can take up load.
    pub holds: u32,
    /// The load is not finite, or too large.
    invalid: bool,
}

/// A link's force during the sweeps.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Effort {
    /// The last force that the link can really exert.
    pub force: Six,
    /// That force carried further by momentum. This is what the bodies feel.
    pub ahead: Six,
}

impl Effort {
    pub fn at(force: Six) -> Self {
        Self { force, ahead: force }
    }
}

impl Coupling {
    /// Returns the coupling, and the force that the link starts the step with.
    pub fn new(
        link: &WorkLink,
        load: &LoadRecord,
        taken: &Taken,
        bodies: &[WorkBody],
        frames: &[Frame],
    ) -> (Self, Six) {
        if !is_sane(bytemuck::cast_ref::<_, [f32; 16]>(load)) {
            return (Self { invalid: true, ..Self::default() }, [0; 6]);
        }
        let mut this = Self { holds: link.flags & 63, ..Self::default() };
        this.friction = from_float(load.friction, ONE as f32, 16 * ONE).max(0);

        let mut directions = [[0; 3]; 6];
        for (part, vector) in [load.force, load.torque].into_iter().enumerate() {
            let (axes, known) = basis(load.axes[part]);
            let all_alike = this.holds >> (3 * part) & 7 == 7 && !link.is(WorkLink::CONTACT);
            if !known && !all_alike {
                this.holds &= !(7 << (3 * part));
            }
            let vector = vector.map(|c| from_float(c, link.scales[part], RANGE));
            this.invalid |= vector.iter().any(|c| c.abs() == RANGE);
            for (i, axis) in axes.into_iter().enumerate() {
                directions[3 * part + i] = axis;
                this.base[3 * part + i] = dot(vector, axis);
            }
        }

        let mut spread = 1;
        for (side, end) in link.ends.iter().enumerate().filter(|(_, end)| end.body != NONE) {
            let (body, frame) = (&bodies[end.body as usize], &frames[end.body as usize]);
            this.strides[side] = body.stride;
            let mut arm = [0; 3];
            if link.is(WorkLink::HAS_POINT) {
                arm = from_fn(|i| signed_gap(load.point[i], frame.position[i], body.arm_scale));
                this.invalid |= arm.iter().any(|c| c.abs() > LONGEST_ARM);
                arm = arm.map(|c| c.clamp(-LONGEST_ARM, LONGEST_ARM));
            }
            let mut end_spread = 0;
            for (r, &direction) in directions.iter().enumerate() {
                if this.holds >> r & 1 == 0 && this.base[r] == 0 {
                    continue;
                }
                let row = if r < 3 {
                    join(unlocked(body, direction), frame.turn(cross(arm, direction)))
                } else {
                    join([0; 3], frame.turn(direction).map(|c| shift_rounded(c, end.length_shift)))
                };
                let largest = row.iter().fold(0, |largest, c| c.abs().max(largest));
                this.invalid |= largest > LARGEST_ROW;
                end_spread += (largest.min(LARGEST_ROW) >> 16) + 1;
                let sign = 1 - 2 * side as i32;
                this.rows[side][r] = row.map(|c| sign * c.clamp(-LARGEST_ROW, LARGEST_ROW));
            }
            spread = spread.max(end_spread);
            this.weigh(side, end.share);
        }
        this.cap = RANGE / spread;

        this.invalid |= this.base.iter().any(|c| c.abs() > this.cap);
        this.base = this.base.map(|c| c.clamp(-this.cap, this.cap));
        let force = from_fn(|r| {
            let kept = this.holds >> r & 1 == 1 && !link.is(WorkLink::FRESH);
            let taken = if kept { from_float(taken[r], link.scales[r / 3], RANGE) } else { 0 };
            (this.base[r] + taken).clamp(-this.cap, this.cap)
        });
        this.opening = [0, 1].map(|side| this.full_push(link, side, &force));
        (this, force)
    }

    /// Bounds each row by the sum of its couplings to the link's rows (Gershgorin), and splits the
    /// body's mass among its links, so that all may move at once and stay stable.
    fn weigh(&mut self, side: usize, share: u32) {
        if share == 0 {
            return;
        }
        let rows = &self.rows[side];
        for r in self.bearing_rows() {
            let coupling = |other: usize| -> i32 {
                (0..6).map(|k| mul(rows[r][k] >> 4, rows[other][k] >> 4)).sum()
            };
            let sum: u32 = self.bearing_rows().map(|other| coupling(other).unsigned_abs()).sum();
            self.weights[side][r] = ((sum >> 4) + 1).min(HEAVIEST / share + 1) * share;
        }
    }

    fn bearing_rows(&self) -> impl Iterator<Item = usize> + use<> {
        let holds = self.holds;
        (0..6).filter(move |r| holds >> r & 1 == 1)
    }

    /// What `force` adds to the net of one end.
    #[inline]
    pub fn push(&self, link: &WorkLink, side: usize, force: &Six) -> Six {
        let (opening, stride) = (&self.opening[side], self.strides[side]);
        let full = self.full_push(link, side, force);
        from_fn(|k| full[k].clamp(opening[k] - stride, opening[k] + stride))
    }

    #[inline]
    fn full_push(&self, link: &WorkLink, side: usize, force: &Six) -> Six {
        let mut sum = [0; 6];
        for (row, &force) in self.rows[side].iter().zip(force).filter(|(_, force)| **force != 0) {
            for (sum, &c) in sum.iter_mut().zip(row) {
                *sum += mul(force, c);
            }
        }
        let end = &link.ends[side];
        sum.map(|c| shift_rounded(mul(c, end.gain), end.shift).clamp(-RANGE, RANGE))
    }

    /// This link's part of one end's *burden*. A body can be judged while that is under [`RANGE`],
    /// however many links share it.
    pub fn burden(&self, side: usize) -> i32 {
        let largest = self.opening[side].iter().fold(0, |largest, c| c.abs().max(largest));
        if self.invalid { RANGE } else { largest }
    }

    /// One sweep, against the nets that the ends feel. An end that feels `None` is immovable.
    /// Returns whether the effort was updated.
    #[inline]
    pub fn sweep(
        &self,
        link: &WorkLink,
        felt: [Option<&Six>; 2],
        round: u32,
        rounds: u32,
        effort: &mut Effort,
    ) -> bool {
        let still =
            felt.iter().flatten().all(|net| **net == [0; 6]) && effort.ahead == effort.force;
        if self.holds == 0 || still && round > 0 {
            return false;
        }
        let felt = felt.map(|net| net.map(|net| net.map(|c| c.clamp(-self.cap / 4, self.cap / 4))));
        let mut force = effort.force;
        for r in self.bearing_rows() {
            let (mut slip, mut weight) = (0, 0);
            for (side, net) in felt.iter().enumerate() {
                let Some(net) = net else { continue };
                slip +=
                    net.iter().zip(self.rows[side][r]).map(|(&c, row)| mul(c, row)).sum::<i32>()
                        >> 1;
                weight += self.weights[side][r];
            }
            let size = (slip.unsigned_abs().min(1 << 24) << 5) / ((weight >> 8) + 1);
            let change = if weight < HEAVIEST { size as i32 * slip.signum() } else { 0 };
            force[r] = (effort.ahead[r] - change).clamp(-self.cap, self.cap);
        }
        if link.is(WorkLink::CONTACT) {
            self.keep_in_cone(&mut force);
        }
        // Nesterov's momentum of 7/8. The last sweep has none, and so ends on a real force.
        let ahead = from_fn(|r| {
            let moved = if round + 1 == rounds { 0 } else { force[r] - effort.force[r] };
            (force[r] + mul(moved, ONE / 8 * 7)).clamp(-self.cap, self.cap)
        });
        *effort = Effort { force, ahead };
        true
    }

    fn keep_in_cone(&self, force: &mut Six) {
        force[0] = force[0].max(0);
        let hold = mul(force[0].min(RANGE / ((self.friction >> 16) + 1)), self.friction);
        let (u, v) = (force[1].abs(), force[2].abs());
        if u + v <= hold {
            return;
        }
        let shift = excess_bits(u | v);
        let length = ((u >> shift).pow(2) + (v >> shift).pow(2)).isqrt();
        if hold >> shift < length {
            let share = ((hold >> shift) << 16) / length;
            force[1] = mul(force[1], share);
            force[2] = mul(force[2], share);
        }
    }

    /// What to remember of a link that ends the sweeps with `force`.
    pub fn taken(&self, link: &WorkLink, force: &Six) -> Taken {
        from_fn(|r| to_float(force[r] - self.base[r], link.scales[r / 3]))
    }
}
