//! What the equilibrium kernel does for one link. The twin of `shaders/equilibrium_link.wgsl`.

use std::array::from_fn;

use super::body::{Frame, join, largest, unlocked};
use super::fixed::{
    ONE, RANGE, Three, basis, cross, dot, excess_bits, from_float, mul, reaches, shift_rounded,
    to_float,
};
use super::{LoadRecord, Six, Taken, WorkBody, WorkLink};
use crate::handle::NONE;
use crate::numbers::is_sane;
use crate::rest::exact::signed_gap;

/// Lever arms reach 64 length units, and Jacobians 256.
pub(super) const LONGEST_ARM: i32 = 64 * ONE;
/// A point on a body is within one length unit of its centre. This leaves room for a radius that is too small.
const OFF_THE_BODY: i32 = 4 * ONE;
const LARGEST_ROW: i32 = 256 * ONE;
/// A row that would weigh this much takes up nothing.
const HEAVIEST: u32 = 1 << 30;

/// A joint's breaking force and torque, each cut to the upper half of its bits. That lowers them by under 1%.
pub(crate) fn packed_strengths(strengths: [f32; 2]) -> f32 {
    let [force, torque] =
        strengths.map(|it| if it >= f32::MIN_POSITIVE { it.to_bits() >> 16 } else { 0 });
    f32::from_bits(force << 16 | torque)
}

pub(crate) fn unpacked_strengths(packed: u32) -> [f32; 2] {
    [packed >> 16 << 16, packed << 16].map(f32::from_bits)
}

/// Whether a contact is an unused place of a manifold: it has no force, and its point was zeroed or is nowhere near
/// the body. Taking up load there would prop the body up where nothing is.
#[inline(always)]
fn is_padding(link: &WorkLink, load: &LoadRecord, arm: &Three) -> bool {
    let is_zero = |vector: [f32; 3]| vector.iter().all(|c| c.to_bits() << 1 == 0);
    link.is(WorkLink::CONTACT)
        && is_zero(load.force)
        && (is_zero(load.point) || largest(arm) > OFF_THE_BODY)
}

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
    strengths: u32,
    /// For each end, what it had taken up before this step adds to its net.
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
    #[inline(always)]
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
        this.strengths = if link.is(WorkLink::CONTACT) { 0 } else { load.friction.to_bits() };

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
                if is_padding(link, load, &arm) {
                    return (Self::default(), [0; 6]);
                }
                this.invalid |= arm.iter().any(|c| c.abs() > LONGEST_ARM);
                arm = arm.map(|c| c.clamp(-LONGEST_ARM, LONGEST_ARM));
            }
            let mut end_spread = 0;
            for (r, &direction) in directions.iter().enumerate() {
                if this.holds >> r & 1 == 0 {
                    continue;
                }
                let row = if r < 3 {
                    join(unlocked(body, direction), frame.turn(cross(arm, direction)))
                } else {
                    join([0; 3], frame.turn(direction).map(|c| shift_rounded(c, end.length_shift)))
                };
                let largest = largest(&row);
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
    #[inline(always)]
    fn weigh(&mut self, side: usize, share: u32) {
        if share == 0 {
            return;
        }
        let (rows, mut sums) = (&self.rows[side], [0; 6]);
        for r in self.bearing_rows() {
            for other in self.bearing_rows().take_while(|&other| other <= r) {
                let mut coupling = 0;
                for (a, b) in rows[r].iter().zip(&rows[other]) {
                    coupling += mul(a >> 4, b >> 4);
                }
                sums[r] += coupling.unsigned_abs();
                sums[other] += if other < r { coupling.unsigned_abs() } else { 0 };
            }
        }
        for r in self.bearing_rows() {
            self.weights[side][r] = ((sums[r] >> 4) + 1).min(HEAVIEST / share + 1) * share;
        }
    }

    #[inline(always)]
    fn bearing_rows(&self) -> impl Iterator<Item = usize> + use<> {
        let mut left = self.holds;
        std::iter::from_fn(move || {
            let row = left.trailing_zeros() as usize;
            left &= left.wrapping_sub(1);
            (row < 6).then_some(row)
        })
    }

    /// What `force`, less the host's load, adds to the net of one end.
    #[inline(always)]
    pub fn push(&self, link: &WorkLink, side: usize, force: &Six) -> Six {
        let (opening, stride) = (&self.opening[side], self.strides[side]);
        let full = self.full_push(link, side, force);
        from_fn(|k| full[k].clamp(opening[k] - stride, opening[k] + stride))
    }

    #[inline(always)]
    fn full_push(&self, link: &WorkLink, side: usize, force: &Six) -> Six {
        let mut sum = [0; 6];
        for r in self.bearing_rows().filter(|&r| force[r] != self.base[r]) {
            for (sum, &c) in sum.iter_mut().zip(&self.rows[side][r]) {
                *sum += mul(force[r] - self.base[r], c);
            }
        }
        let end = &link.ends[side];
        from_fn(|k| shift_rounded(mul(sum[k], end.gain), end.shift).clamp(-RANGE, RANGE))
    }

    /// This link's part of one end's *burden*. A body can be judged while that is under [`RANGE`],
    /// however many links share it.
    pub fn burden(&self, side: usize) -> i32 {
        if self.invalid { RANGE } else { largest(&self.opening[side]) }
    }

    /// One sweep, against the nets that the ends feel. An end that feels `None` is immovable.
    /// Returns whether the effort was updated.
    #[inline(always)]
    pub fn sweep(
        &self,
        link: &WorkLink,
        felt: [Option<&Six>; 2],
        round: u32,
        rounds: u32,
        effort: &mut Effort,
    ) -> bool {
        let is_felt =
            |side: usize| felt[side].is_some_and(|net| net.iter().fold(0, |all, c| all | c) != 0);
        let is_felt = [is_felt(0), is_felt(1)];
        if self.holds == 0 || round > 0 && is_felt == [false; 2] && effort.ahead == effort.force {
            return false;
        }
        let (mut slips, mut weights) = ([0; 6], [0; 6]);
        for side in 0..2 {
            let Some(net) = felt[side] else { continue };
            weights = from_fn(|r| weights[r] + self.weights[side][r]);
            if is_felt[side] {
                let net: Six = from_fn(|k| net[k].max(-self.cap / 4).min(self.cap / 4));
                for r in self.bearing_rows() {
                    let mut slip = 0;
                    for (&c, &row) in net.iter().zip(&self.rows[side][r]) {
                        slip += mul(c, row);
                    }
                    slips[r] += slip >> 1;
                }
            }
        }
        let mut force = effort.force;
        for r in self.bearing_rows() {
            let (slip, weight) = (slips[r], weights[r]);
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

    #[inline(always)]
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

    /// How much less grip `force` gives one end than the host's load does, in the unit of its net.
    #[inline(always)]
    pub fn eased(&self, link: &WorkLink, side: usize, force: &Six) -> i32 {
        if !link.is(WorkLink::CONTACT) || self.holds == 0 {
            return 0;
        }
        let (end, stride) = (&link.ends[side], self.strides[side]);
        let eased = mul(self.base[0] - force[0], self.friction.min(ONE));
        shift_rounded(mul(eased, end.gain), end.shift).clamp(-stride, stride)
    }

    /// Whether a joint would break under twice what it has taken up. The sweeps only estimate how a structure
    /// shares a load, so the host's solver must look again each time that half of the reserve is used.
    #[inline(always)]
    pub fn nears_breaking(&self, link: &WorkLink, force: &Six) -> bool {
        let nears = |(part, strength): (usize, f32)| {
            let limit = from_float(strength, link.scales[part], RANGE);
            strength.to_bits() != 0
                && reaches(from_fn(|i| 2 * force[3 * part + i] - self.base[3 * part + i]), limit)
        };
        unpacked_strengths(self.strengths).into_iter().enumerate().any(nears)
    }

    /// What to remember of a link that ends the sweeps with `force`.
    pub fn taken(&self, link: &WorkLink, force: &Six) -> Taken {
        from_fn(|r| to_float(force[r] - self.base[r], link.scales[r / 3]))
    }
}
