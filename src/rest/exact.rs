//! Arithmetic that gives the same bits on every processor. The twin of `shaders/exact.wgsl`.
//!
//! A GPU may fuse, reorder and round floats as it likes. So a float is only ever multiplied by a
//! power of two, truncated and clamped, all of which are exact, and the rest is done in integers.
//! The power of two puts the limit between 2^13 and 2^14.

/// Larger than any limit, and small enough that four squares fit an `i32`.
pub(crate) const NEAR: i32 = 1 << 14;
/// Measurements saturate here, 512 to 1,024 times the limit. Floats this small are exact integers.
pub(crate) const FAR: f32 = ((1 << 23) - 1) as f32;

/// The power of two that scales `limit` to its [`threshold`].
pub(crate) fn scale(limit: f32) -> f32 {
    f32::from_bits((267 << 23) - (limit.to_bits() & 0x7f80_0000))
}

pub(crate) fn threshold(limit: f32) -> i32 {
    (limit.to_bits() >> 10 & 0x1fff | 0x2000) as i32
}

/// The size of `a - b`, scaled.
///
/// Both terms are whole numbers. If their difference is within `FAR` it is a float too, so no
/// rounding mode changes it; if not, it is clamped however it was rounded.
pub(crate) fn gap(a: f32, b: f32, scale: f32) -> i32 {
    signed_gap(a, b, scale).abs()
}

#[inline]
pub(crate) fn signed_gap(a: f32, b: f32, scale: f32) -> i32 {
    // `f32::trunc` is a library call on a plain x86-64 build.
    let whole = |x: f32| if x.abs() < FAR + 1.0 { x as i32 as f32 } else { x };
    (whole(a * scale) - whole(b * scale)).clamp(-FAR, FAR) as i32
}

fn length_squared(sizes: [i32; 4]) -> i32 {
    sizes.iter().map(|&size| size.min(NEAR).pow(2)).sum()
}

pub(crate) fn exceeds(sizes: [i32; 4], limit: f32) -> bool {
    length_squared(sizes) >= threshold(limit).pow(2)
}

/// A velocity component in the filter's unit.
pub(crate) fn for_filter(velocity: f32, limit: f32) -> i32 {
    let range = super::FILTER_RANGE as f32;
    let scale = f32::from_bits(scale(limit).to_bits() + (super::FILTER_BITS << 23));
    (velocity * scale).clamp(-range, range) as i32
}

/// The part of `lag` that the filter closes in one step, rounded.
pub(crate) fn leak(lag: i32, step: &super::Step) -> i32 {
    let product = (lag >> 10) * step.leak + (((lag & 1023) * step.leak) >> 10);
    (product + ((1 << step.leak_shift) >> 1)) >> step.leak_shift
}

/// Packs a failed test (3 bits) with the squared length that it measured, as a shift (4 bits)
/// and the sum of the shifted squares (24 bits). It leaves the bit of `UNTRACKED` clear.
pub(crate) fn pack_failure(test: u32, sizes: [i32; 4]) -> u32 {
    let largest = sizes.iter().fold(1024, |all, size| all | size);
    let shift = largest.ilog2() - 10;
    let sum: i32 = sizes.iter().map(|size| (size >> shift).pow(2)).sum();
    test << 29 | shift << 24 | sum as u32
}

/// The length in a packed failure, in the unit of `limit`, and whether it may have saturated.
pub(crate) fn measured_length(packed: u32, limit: f32) -> (f64, bool) {
    let shift = packed >> 24 & 15;
    let length = f64::from(packed & 0xff_ffff).sqrt() * f64::from(1u32 << shift);
    (length / f64::from(scale(limit)), length >= f64::from(FAR) * 0.999)
}
